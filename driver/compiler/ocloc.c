#include "driver/compiler/ocloc.h"

#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/child.h"
#include "base/file.h"
#include "base/igc2.h"
#include "base/text.h"
#include "driver/compiler/cache.h"
#include "driver/compiler/dumps.h"
#include "driver/host/handover.h"
#include "runtime/protocol/protocol.h"

/* The loader adds the id of each process. */
#define TRACE_NAME "loaded"

/* The SYCL runtime of oneAPI 2025, the first release to come with IGC 2. */
#define NEW_SYCL_VERSION 8
#define FIRST_GENERATION_OF_IGC2 120

#define MAX_ATTEMPTS 4

static int is_new_sycl(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size, (void)data;
    static const char name[] = "/libsycl.so.";
    const char *found = strstr(library->dlpi_name, name);
    return found && strtoul(found + strlen(name), NULL, 10) >= NEW_SYCL_VERSION;
}

bool ocloc_prefers_igc2(const struct gpu *gpu)
{
    return gpu->needs_igc2 ||
           (gpu->generation >= FIRST_GENERATION_OF_IGC2 && dl_iterate_phdr(is_new_sycl, NULL));
}

const char *ocloc_program(bool needs_igc2, struct arena *arena)
{
    const char *program = getenv("IGCDBG_OCLOC");
    if (program && *program)
        return program;
    return needs_igc2 ? igc2_program("ocloc", arena) : "ocloc";
}

bool ocloc_is_as_installed(void)
{
    for (char *const *variable = environ; *variable; variable++)
        if (text_starts_with(*variable, "IGC_") || text_starts_with(*variable, "IGCDBG_OCLOC="))
            return false;
    return true;
}

static char **make_environment(struct arena *arena, const struct ocloc_call *call)
{
    /* The SYCL runtime's folder has its own versions of libraries that IGC loads. */
    const char *libraries = getenv(PROTOCOL_LIBRARIES_VARIABLE);
    size_t count = 0;
    while (environ[count])
        count++;
    size_t room = count + 6;
    for (const char *const *setting = call->settings; setting && *setting; setting++)
        room++;
    char **list = arena_alloc(arena, room, sizeof *list), **end = list;
    if (!list)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!text_starts_with(environ[i], "IGC_ShaderDumpEnable=") &&
            !text_starts_with(environ[i], "IGC_DumpTo") &&
            !(libraries && text_starts_with(environ[i], "LD_LIBRARY_PATH=")))
            *end++ = environ[i];
    if (libraries && *libraries)
        *end++ = arena_printf(arena, "LD_LIBRARY_PATH=%s", libraries);
    /* Of two variables with one name, the first counts. */
    for (const char *const *setting = call->settings; setting && *setting; setting++)
        *end++ = arena_strdup(arena, *setting);
    if (call->trace_folder) {
        *end++ = arena_strdup(arena, "LD_DEBUG=files");
        *end++ = arena_printf(arena, "LD_DEBUG_OUTPUT=%s/" TRACE_NAME, call->trace_folder);
    }
    if (call->dump_folder) {
        *end++ = arena_strdup(arena, "IGC_ShaderDumpEnable=1");
        /* IGC would replace a colon or another odd character in the folder's own path. */
        *end = arena_printf(arena, "IGC_DumpToCustomDir=/proc/self/fd/%d", CHILD_FOLDER_DESCRIPTOR);
    }
    return arena->failed ? NULL : list;
}

/* PyOpenCL warns of any log that is not empty, so these are left out. */
static bool is_status_line(const char *line)
{
    static const char *const beginnings[] = {
        "\n",
        "Build succeeded",
        "Build failed with error code",
        "Command was:",
        "Compilation from IR",
        "Linker execution has succeeded",
        "ShaderDumpEnable Warning!",
        "To make sure your program runs correctly you can use StackOverflowDetection",
        "https://github.com/intel/intel-graphics-compiler/tree/master/documentation/igc/StackOver",
    };
    /* IGC 2 warns of the stack's size at every call that it does not inline, as in the default
     * build. The device reports an overflow itself. */
    static const char stack_call[] = "': Stack call has been detected";
    if (text_starts_with(line, "warning: in kernel '") &&
        memmem(line, strcspn(line, "\n"), stack_call, strlen(stack_call)))
        return true;
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (text_starts_with(line, beginnings[i]))
            return true;
    return false;
}

static void filter_log(const char *output, struct buffer *log)
{
    for (const char *line = output, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end == '\n';
        if (!is_status_line(line))
            buffer_append(log, line, (size_t)(end - line));
    }
}

/* If the program ignores SIGCHLD the status is 0. A failure then shows as missing output. */
static enum ocloc_outcome outcome_of(const char *program, int status, struct buffer *log)
{
    if (WIFSIGNALED(status)) {
        buffer_printf(log, "IGC crashed: %s was ended by a signal: %s\n", program,
                      strsignal(WTERMSIG(status)));
        return OCLOC_BROKE;
    }
    if (WEXITSTATUS(status) != 0 && log->size == 0) {
        buffer_printf(log, "%s failed with status %d and gave no reason\n", program,
                      WEXITSTATUS(status));
        return OCLOC_BROKE;
    }
    return WEXITSTATUS(status) == 0 ? OCLOC_DONE : OCLOC_REJECTED;
}

/* numba-dpex goes from a build to the launch without coming back to Python, and crashes if the
 * build fails. So a Ctrl-C that the program handles must be noted, and must not cost the build,
 * although it reaches ocloc too. A second one does. */
static bool run_to_its_end(const struct child_command *command, struct buffer *output, int *status,
                           struct error *error)
{
    struct signal_watch watch = handover_begin_wait();
    bool ran = child_run(command, output, status, error);
    if (ran && WIFSIGNALED(*status) && signals_have_arrived(&watch)) {
        buffer_deinit(output);
        ran = child_run(command, output, status, error);
    }
    handover_end_wait(&watch);
    return ran;
}

/* IGC 2's vector compiler links debug information with lld's thread pool, which llvm_shutdown then
 * stops after it has been deleted. Its `Stop` flag is by then a byte of malloc's random tcache key,
 * so one process in 256 aborts in exit(), and loses the log that it has not yet flushed. */
static bool has_aborted_by_chance(int status, const struct buffer *output)
{
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT &&
           strstr(buffer_text(output), "pure virtual method called");
}

static bool run_past_chance_aborts(const struct child_command *command, struct buffer *output,
                                   int *status, struct error *error)
{
    for (int attempt = 1; run_to_its_end(command, output, status, error); attempt++) {
        if (attempt == MAX_ATTEMPTS || !has_aborted_by_chance(*status, output))
            return true;
        buffer_deinit(output);
    }
    return false;
}

enum ocloc_outcome ocloc_run(const struct ocloc_call *call, struct buffer *log)
{
    SCOPED(arena) arena = {0};
    struct child_command command = {call->arguments, make_environment(&arena, call),
                                    .merges_errors = true, .folder = call->dump_folder};
    SCOPED(buffer) output = {0};
    struct error error;
    int status;
    bool ran = command.environment ? run_past_chance_aborts(&command, &output, &status, &error)
                                   : error_no_memory(&error);
    filter_log(buffer_text(&output), log);
    if (ran)
        return outcome_of(call->arguments[0], status, log);
    buffer_printf(log,
                  "%s; install it (Debian: intel-opencl-icd or intel-ocloc), or name it in "
                  "IGCDBG_OCLOC\n",
                  error.message);
    return OCLOC_BROKE;
}

/* Runs a call that only succeeds or fails. In the cache, an output of one byte says which. */
static bool ask(struct ocloc_call *call, const char *cached, struct cache_entry entry)
{
    struct error error;
    char *traces = cached ? file_make_private_folder(&error) : NULL;
    call->trace_folder = traces;
    enum ocloc_outcome outcome = ocloc_run(call, entry.log);
    buffer_uint(entry.output, outcome == OCLOC_DONE, 1);
    SCOPED(buffer) libraries = {0};
    ocloc_list_libraries(call, &libraries);
    if (outcome != OCLOC_BROKE && libraries.size && !libraries.failed &&
        dumps_check_room(traces, &error))
        cache_store(cached, entry, buffer_text(&libraries));
    if (traces)
        file_remove_tree(traces);
    free(traces);
    return outcome == OCLOC_DONE;
}

/* ocloc does not tell its IGC's version, but only IGC 2 knows Xe2. */
bool ocloc_is_igc2(const char *program)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) key = {0}, log = {0}, answer = {0};
    const char *const arguments[] = {program, "ids", "bmg", NULL};
    struct ocloc_call call = {.arguments = arguments};
    buffer_printf(&key, "is IGC 2%c", 0);
    const char *folder = ocloc_describe(&call, &key) ? cache_path(&key, &arena) : NULL;
    const char *cached = folder && file_make_folders(folder, 0700)
                             ? arena_printf(&arena, "%s/is-igc-2", folder)
                             : NULL;
    struct cache_entry entry = {&log, &answer, NULL};
    return cached && cache_load(cached, entry) ? *buffer_text(&answer) : ask(&call, cached, entry);
}

bool ocloc_has_igc2(void)
{
    SCOPED(arena) arena = {0};
    const char *program = ocloc_program(true, &arena);
    return strcmp(program, "ocloc") != 0 || ocloc_is_igc2(program);
}

static bool describe_program(const char *program, struct arena *arena, struct buffer *description)
{
    const char *path = file_find_program(program, arena);
    char *real = path ? canonicalize_file_name(path) : NULL;
    if (real)
        cache_describe_file(real, description);
    free(real);
    return real;
}

/* A copy of IGC that is installed later may hide the one that was loaded before. */
static void describe_installed_libraries(struct buffer *description)
{
    SCOPED(buffer) index = {0};
    struct error ignored;
    file_read("/etc/ld.so.cache", &index, &ignored);
    const char *text = buffer_text(&index);
    for (const char *at = text; at < text + index.size; at += strlen(at) + 1)
        if (strstr(at, "/libigc.so") || strstr(at, "/libocloc.so"))
            buffer_printf(description, "%s\n", at);
}

bool ocloc_describe(const struct ocloc_call *call, struct buffer *description)
{
    static const char *const relevant[] = {"IGC_", "NEO", "LD_LIBRARY_PATH=", "LD_PRELOAD="};
    SCOPED(arena) arena = {0};
    char **environment = make_environment(&arena, call);
    /* With the first, IGC takes its input from files; the second would hide the libraries. */
    bool ok = environment && !getenv("IGC_ShaderOverride") && !getenv("LD_DEBUG") &&
              !getenv("LD_DEBUG_OUTPUT") &&
              describe_program(call->arguments[0], &arena, description);
    for (; ok && *environment; environment++)
        for (size_t i = 0; i < COUNT_OF(relevant); i++)
            if (text_starts_with(*environment, relevant[i]))
                buffer_append(description, *environment, strlen(*environment) + 1);
    describe_installed_libraries(description);
    return ok;
}

static void read_trace(const char *path, struct buffer *libraries)
{
    static const char mark[] = "calling init: ";
    SCOPED(buffer) trace = {0};
    struct error ignored;
    libraries->failed |= !file_read(path, &trace, &ignored);
    for (const char *at = buffer_text(&trace); (at = strstr(at, mark));) {
        at += strlen(mark);
        buffer_printf(libraries, "%.*s\n", (int)strcspn(at, "\n"), at);
    }
}

void ocloc_list_libraries(const struct ocloc_call *call, struct buffer *libraries)
{
    SCOPED(arena) arena = {0};
    struct file_paths traces = file_list(call->trace_folder, TRACE_NAME ".*", &arena);
    FOR_EACH (path, &traces)
        read_trace(*path, libraries);
    libraries->failed |= arena.failed;
}
