/* Each command is a file that GDB sources, and a mark is printed before it and, from inside the
 * file, after it. So a command can have several lines, and one that fails loses its second mark. */
#include "cli/script/run.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/text.h"

#define BEGIN_MARK "\036begin\036"
#define END_MARK "\036end\036"
#define SOURCED_ERROR ": Error in sourced command file:"

enum {
    GRACE_MILLISECONDS = 3000
};

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void add_words(struct script_run *run, string_list *words, const char *const *more,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_APPEND(&run->arena, words, more[i]);
}

static bool add_step(struct script_run *run, string_list *words, size_t index, struct error *error)
{
    const char *path = arena_printf(&run->arena, "%s/%zu.gdb", run->folder, index);
    const char *text = arena_printf(&run->arena, "%s\necho " END_MARK "\n",
                                    run->script->steps.items[index].command);
    add_words(run, words, (const char *[]){"-ex", "echo " BEGIN_MARK, "-x", path}, 4);
    return run->arena.failed ? error_no_memory(error) : file_write(path, text, strlen(text), error);
}

static bool make_command_line(struct script_run *run, const struct script_run_options *options,
                              string_list *words, struct error *error)
{
    static const char *const first[] = {"igcdbg", "gdb", "-nx", "-batch"};
    const struct script *script = run->script;
    add_words(run, words, first, COUNT_OF(first));
    add_words(run, words, script->options.items, script->options.count);
    add_words(run, words, options->arguments.items, options->arguments.count);
    for (size_t i = 0; i < script->steps.count; i++)
        if (!add_step(run, words, i, error))
            return false;
    add_words(run, words, (const char *[]){"-ex", "echo " BEGIN_MARK}, 2);
    if (script->program.count)
        ARRAY_APPEND(&run->arena, words, "--args");
    add_words(run, words, script->program.items, script->program.count);
    ARRAY_APPEND(&run->arena, words, NULL);
    return !run->arena.failed || error_no_memory(error);
}

struct session {
    const struct script *script;
    char *path, **words;
    int output;
};

static int become_session(void *context)
{
    const struct session *session = context;
    const struct script *script = session->script;
    struct error ignored;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(session->output, STDOUT_FILENO);
    dup2(session->output, STDERR_FILENO);
    /* What the program prints must come out under the command during which it does. */
    setenv("PYTHONUNBUFFERED", "1", false);
    for (size_t i = 0; i < script->environment.count; i++)
        putenv((char *)script->environment.items[i]);
    if (chdir(dirname(session->path)) == 0)
        child_exec("/proc/self/exe", session->words, &ignored);
    perror("cannot start igcdbg gdb");
    return 127;
}

bool script_run_start(struct script_run *run, const struct script *script,
                      const struct script_run_options *options, struct error *error)
{
    unsigned timeout = options->timeout ? options->timeout : script->timeout;
    *run = (struct script_run){.script = script,
                               .timeout = timeout,
                               .descriptor = -1,
                               .deadline = milliseconds() + (int64_t)timeout * 1000};
    string_list words = {0};
    char *path = arena_strdup(&run->arena, run->script->path);
    run->outputs = arena_alloc(&run->arena, run->script->steps.count, sizeof *run->outputs);
    int ends[2];
    if (!(run->folder = file_make_private_folder(error)) ||
        !make_command_line(run, options, &words, error))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot make a pipe");
    run->descriptor = ends[0];
    fcntl(run->descriptor, F_SETFL, O_NONBLOCK);
    struct session session = {run->script, path, (char **)words.items, ends[1]};
    run->process = child_fork(become_session, &session, error);
    close(ends[1]);
    return run->process > 0;
}

/* The session cleans up after itself if it is asked to end, so it gets a moment to. */
static void end_session(struct script_run *run)
{
    if (run->descriptor >= 0)
        close(run->descriptor);
    run->descriptor = -1;
    if (run->process <= 0)
        return;
    if (run->end != SCRIPT_RUN_FINISHED)
        kill(run->process, SIGTERM);
    int64_t deadline = milliseconds() + GRACE_MILLISECONDS;
    while (child_poll(run->process, NULL) == 0) {
        if (milliseconds() > deadline)
            kill(-run->process, SIGKILL);
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    run->process = 0;
}

void script_run_deinit(struct script_run *run)
{
    run->end = SCRIPT_RUN_CANCELLED;
    end_session(run);
    if (run->folder)
        file_remove_tree(run->folder);
    free(run->folder);
    buffer_deinit(&run->transcript);
    arena_deinit(&run->arena);
}

static const char *find_mark(const char *text, const char *end, const char *mark)
{
    return memmem(text, (size_t)(end - text), mark, strlen(mark));
}

/* GDB cannot be made to fail with a message of ours, so Python's errors are only printed. */
static bool ends_in_python_error(const struct step_output *output)
{
    const char *last = output->lines.count ? *ARRAY_LAST(&output->lines) : "";
    const char *end = text_word_end(last);
    return end - last > (ptrdiff_t)strlen("Error:") &&
           text_starts_with(end - strlen("Error:"), "Error:");
}

static void take_output(struct script_run *run, struct step_output *output, const char *text,
                        const char *end)
{
    const char *mark = find_mark(text, end, END_MARK);
    match_add_text(output, &run->arena, text, (size_t)((mark ? mark : end) - text));
    if (mark) {
        mark += strlen(END_MARK);
        match_add_text(output, &run->arena, mark, (size_t)(end - mark));
    }
    output->is_error = !mark || ends_in_python_error(output);
    for (size_t i = output->lines.count; i-- > 0;)
        if (text_ends_with(output->lines.items[i], SOURCED_ERROR))
            ARRAY_REMOVE(&output->lines, i);
}

static void split_transcript(struct script_run *run)
{
    const char *text = buffer_text(&run->transcript), *end = text + run->transcript.size;
    for (size_t i = 0; i <= run->script->steps.count; i++) {
        struct step_output *output = i ? &run->outputs[i - 1] : &run->preamble;
        const char *next = find_mark(text, end, BEGIN_MARK);
        take_output(run, output, text, next ? next : end);
        output->is_complete = next;
        if (!next)
            break;
        text = next + strlen(BEGIN_MARK);
    }
}

void script_run_advance(struct script_run *run)
{
    if (run->descriptor < 0)
        return;
    char bytes[1 << 16];
    ssize_t size = read(run->descriptor, bytes, sizeof bytes);
    bool is_open = size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
    if (size > 0)
        buffer_append(&run->transcript, bytes, (size_t)size);
    if (run->transcript.size > SCRIPT_RUN_OUTPUT_LIMIT || run->transcript.failed)
        run->end = SCRIPT_RUN_TOO_MUCH_OUTPUT;
    else if (is_open && milliseconds() >= run->deadline)
        run->end = SCRIPT_RUN_TIMED_OUT;
    else if (is_open)
        return;
    end_session(run);
    split_transcript(run);
    if (run->arena.failed)
        run->end = SCRIPT_RUN_TOO_MUCH_OUTPUT;
}
