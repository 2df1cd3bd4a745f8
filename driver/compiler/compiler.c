#include "driver/compiler/compiler.h"

#include <errno.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/igc2.h"
#include "base/message.h"
#include "base/text.h"
#include "driver/compiler/cache.h"
#include "driver/compiler/includes.h"
#include "driver/compiler/ocloc.h"
#include "driver/compiler/source-origin.h"
#include "driver/compiler/spirv-patch.h"

/* One run of ocloc. */
struct job {
    struct compilation *compilation;
    struct arena *arena;
    /* For ocloc's input and output. It is removed afterwards. */
    const char *scratch;
    ARRAY(const char *) arguments;
    struct ocloc_call call;
    struct buffer options;
    /* The bytes of all input files, and the input itself if it is OpenCL C. */
    struct buffer inputs;
    const char *source;
    struct error error;
};

static void add_pair(struct job *job, const char *name, const char *value)
{
    ARRAY_APPEND(job->arena, &job->arguments, name);
    ARRAY_APPEND(job->arena, &job->arguments, value);
}

/* Makes the first of PARENT/NAME-001, PARENT/NAME-002 ... that is not there yet. */
static const char *make_folder(struct job *job, const char *parent, const char *name)
{
    if (!parent) {
        error_set(&job->error, "the compiler works only under 'igcdbg run' or 'igcdbg gdb'");
        return NULL;
    }
    static atomic_uint builds;
    for (unsigned number = strcmp(name, "build") == 0 ? ++builds : 1;; number++) {
        const char *path = arena_printf(job->arena, "%s/%s-%03u", parent, name, number);
        if (path && mkdir(path, 0777) == 0)
            return path;
        if (!path || errno != EEXIST) {
            error_errno(&job->error, "cannot make a folder in %s", parent);
            return NULL;
        }
    }
}

static bool begin(struct job *job, struct compilation *compilation, const char *command)
{
    *job = (struct job){.compilation = compilation, .arena = &compilation->arena};
    add_pair(job, ocloc_program(connection_gpu(), job->arena), command);
    buffer_puts(&job->options, compilation->options ? compilation->options : "");
    job->scratch = make_folder(job, getenv(PROTOCOL_SESSION_VARIABLE), "scratch");
    return job->scratch;
}

static bool end(struct job *job, bool ok)
{
    if (!ok && job->error.message[0]) {
        buffer_printf(&job->compilation->log, "%s\n", job->error.message);
        message_print("%s", job->error.message);
        job->compilation->has_complained = true;
    }
    if (job->scratch)
        file_remove_tree(job->scratch);
    buffer_deinit(&job->options);
    buffer_deinit(&job->inputs);
    return ok;
}

/* The name may have folders in it. Returns the path, or NULL. */
static const char *put_file(struct job *job, const char *folder, const char *name,
                            const void *bytes, size_t size)
{
    char *path = arena_printf(job->arena, "%s/%s", folder, name);
    if (!path) {
        error_no_memory(&job->error);
        return NULL;
    }
    file_make_folders(dirname(arena_strdup(job->arena, path)), 0777);
    return file_write(path, bytes, size, &job->error) ? path : NULL;
}

static bool add_input(struct job *job, const char *name, const struct buffer *bytes)
{
    if (bytes->failed)
        return error_no_memory(&job->error);
    const char *path = put_file(job, job->scratch, name, bytes->data, bytes->size);
    add_pair(job, "-file", path);
    buffer_uint(&job->inputs, bytes->size, sizeof(uint64_t));
    buffer_append(&job->inputs, bytes->data, bytes->size);
    return path;
}

static bool add_object(struct job *job, const struct code *object, size_t number)
{
    const char *name = arena_printf(job->arena, "input-%zu", number);
    if (object->form != CODE_SPIRV)
        return add_input(job, name, &object->bytes);
    SCOPED(buffer) repaired = {0};
    spirv_repair(&object->bytes, &repaired);
    return add_input(job, name, &repaired);
}

static bool add_headers(struct job *job, const char *folder)
{
    const struct compilation *compilation = job->compilation;
    for (size_t i = 0; i < compilation->header_count; i++) {
        const struct compiler_header *header = &compilation->headers[i];
        if (strstr(header->name, "../"))
            return error_set(&job->error, "the name of header '%s' has '..' in it", header->name);
        if (!put_file(job, folder, header->name, header->text, strlen(header->text)))
            return false;
    }
    if (compilation->header_count)
        buffer_printf(&job->options, " -I \"%s\"", folder);
    return true;
}

/* Text that is in no file of the user's goes where a debugger can list it. Its path ends up in the
 * compiled program, so that must be the same on the next run if the program is to be used again. */
static const char *folder_for_text(struct job *job, const char *source, const char *dump_folder)
{
    const struct compilation *compilation = job->compilation;
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "text%c%s%c", 0, source, 0);
    for (size_t i = 0; i < compilation->header_count; i++)
        buffer_printf(&key, "%s%c%s%c", compilation->headers[i].name, 0,
                      compilation->headers[i].text, 0);
    const char *folder = cache_path(&key, job->arena);
    return folder ? folder : dump_folder;
}

static bool add_source(struct job *job, const char *source, const char *dump_folder)
{
    const char *folder = folder_for_text(job, source, dump_folder);
    struct source_origin origin = source_origin_find(source, job->arena);
    /* The copy beside the dumps stays with them when they are moved. */
    if (!origin.path && put_file(job, dump_folder, "source.cl", source, strlen(source)))
        origin = (struct source_origin){put_file(job, folder, "source.cl", source, strlen(source)),
                                        .line = 1};
    if (!origin.path || !add_headers(job, folder))
        return false;
    job->source = source;
    buffer_puts(&job->options, " -cl-kernel-arg-info");
    /* This names the compilation unit. There is no way to escape a character in it. */
    if (!strpbrk(origin.path, "\"\\"))
        buffer_printf(&job->options, " -s \"%s\"", origin.path);
    SCOPED(buffer) marked = {0};
    /* The compiler defines this for the real GPU. */
    if (strstr(source, "__IMAGE_SUPPORT__"))
        buffer_puts(&marked, "#undef __IMAGE_SUPPORT__\n#line 1\n");
    source_origin_mark(source, &origin, &marked);
    return add_input(job, "input.cl", &marked);
}

/* The size may be a macro. */
static bool may_require_32_lanes(const char *source)
{
    static const char attribute[] = "reqd_sub_group_size";
    for (const char *at = source; (at = strstr(at, attribute));) {
        at += strlen(attribute);
        if (!text_starts_with(at, "(8)") && !text_starts_with(at, "(16)"))
            return true;
    }
    return false;
}

/* Libraries such as dpnp bring kernels without debug information, where only speed and the result
 * matter. IGC 1.0.12504 miscompiles a 64-bit division unless -noflagopt is given, which turns off
 * the flag optimisations of vISA's optimizeLogicOperation. */
static void choose_optimisations(struct job *job, const struct code *input)
{
    const char *options = getenv("IGCDBG_BUILD_OPTIONS");
    if (input->form == CODE_SOURCE || job->compilation->is_debuggable ||
        (input->form == CODE_SPIRV && spirv_debug_set(&input->bytes)))
        buffer_printf(&job->options, " %s", options ? options : "");
    else
        job->call.setting = "IGC_VISAOptions=-noflagopt";
    /* IGC 1 refuses SIMD32 for a kernel with calls (OpenCLKernelCodeGen.cpp), and takes 16 lanes
     * with no message. FunctionControl=1 makes it inline the calls. */
    if (job->source && may_require_32_lanes(job->source) &&
        strstr(buffer_text(&job->options), "-cl-opt-disable"))
        job->call.setting = "IGC_FunctionControl=1";
}

static bool run_compiler(struct job *job, const char *output)
{
    struct compilation *compilation = job->compilation;
    enum ocloc_outcome outcome = ocloc_run(&job->call, &compilation->log);
    const char *log = buffer_text(&compilation->log);
    if (outcome == OCLOC_REJECTED && strstr(log, "Cannot get HW Info for device"))
        return error_set(
            &job->error,
            "%s cannot compile for %s, which needs %s; %sname the ocloc of such a "
            "version in IGCDBG_OCLOC, or choose another device with --device",
            job->call.arguments[0], connection_gpu()->name, connection_gpu()->compilers,
            connection_gpu()->needs_igc2 ? "install it with " IGC2_INSTALLER ", or " : "");
    compilation->has_complained = outcome == OCLOC_BROKE;
    if (compilation->has_complained)
        message_print("%.*s", (int)compilation->log.size - 1, log);
    const char *path = arena_printf(job->arena, "%s/%s", job->scratch, output);
    /* Newer versions add a suffix in spite of -output_no_suffix. */
    if (path && access(path, F_OK) != 0)
        path = arena_printf(job->arena, "%s.bin", path);
    return outcome == OCLOC_DONE && path &&
           file_read(path, &compilation->output.bytes, &job->error);
}

/* Where the job's result is cached, or NULL if it cannot be. */
static const char *find_in_cache(struct job *job)
{
    SCOPED(buffer) key = {.failed = job->inputs.failed};
    for (const char *const *word = job->call.arguments + 1; *word; word++)
        buffer_printf(&key, "%s%c",
                      *word + (text_starts_with(*word, job->scratch) ? strlen(job->scratch) : 0),
                      0);
    buffer_append(&key, job->inputs.data, job->inputs.size);
    bool is_known =
        ocloc_describe(&job->call, &key) &&
        (!job->source || includes_describe(job->source, buffer_text(&job->options), &key));
    return is_known ? cache_path(&key, job->arena) : NULL;
}

static void store_in_cache(struct job *job, const char *path, struct cache_entry entry)
{
    /* A header may have changed while the compiler ran. */
    const char *path_now = find_in_cache(job);
    SCOPED(buffer) libraries = {0};
    ocloc_list_libraries(&job->call, &libraries);
    if (path_now && strcmp(path, path_now) == 0 && libraries.size && !libraries.failed)
        cache_store(path, entry, buffer_text(&libraries));
}

static bool run(struct job *job, const char *output, enum code_form form)
{
    struct compilation *compilation = job->compilation;
    ARRAY_APPEND(job->arena, &job->arguments, NULL);
    if (job->arena->failed || job->options.failed)
        return error_no_memory(&job->error);
    job->call.arguments = job->arguments.items;
    compilation->output.form = form;
    struct cache_entry entry = {&compilation->log, &compilation->output.bytes,
                                job->call.dump_folder};
    const char *cached = find_in_cache(job);
    if (cached && cache_load(cached, entry))
        return true;
    job->call.trace_folder = cached ? job->scratch : NULL;
    bool ok = run_compiler(job, output);
    if (ok && cached)
        store_in_cache(job, cached, entry);
    return ok;
}

static bool compile(struct job *job, const struct code *input, enum code_form form)
{
    const char *kept = getenv(PROTOCOL_DUMPS_VARIABLE);
    const char *folder = job->compilation->dump_folder;
    if (!folder)
        folder = make_folder(job, kept ? kept : getenv(PROTOCOL_SESSION_VARIABLE), "build");
    if (!folder ||
        !(input->form == CODE_SOURCE ? add_source(job, buffer_text(&input->bytes), folder)
                                     : add_object(job, input, 1)))
        return false;
    choose_optimisations(job, input);
    if (input->form != CODE_SOURCE)
        ARRAY_APPEND(job->arena, &job->arguments,
                     input->form == CODE_SPIRV ? "-spirv_input" : "-llvm_input");
    add_pair(job, "-device", connection_gpu()->name);
    add_pair(job, "-options", buffer_text(&job->options));
    /* Without these, IGC 1's own header is not valid OpenCL C 3.0 for a GPU that has no images. */
    if (strstr(buffer_text(&job->options), "-cl-std=CL3"))
        add_pair(job, "-internal_options",
                 "-cl-ext=+__opencl_c_images,+__opencl_c_read_write_images");
    add_pair(job, "-out_dir", job->scratch);
    add_pair(job, "-output", "output");
    /* Not -q, which hides the errors of IGC's back end too. */
    ARRAY_APPEND(job->arena, &job->arguments, "-output_no_suffix");
    if (form == CODE_SPIRV) {
        ARRAY_APPEND(job->arena, &job->arguments, "-spv_only");
        return run(job, "output.spv", form);
    }
    add_pair(job, "--format", "zebin");
    job->compilation->dump_folder = job->call.dump_folder = folder;
    return run(job, "output", form);
}

enum code_form compiler_form_of(const struct buffer *bytes)
{
    if (spirv_is_module(bytes))
        return CODE_SPIRV;
    return text_starts_with(buffer_text(bytes), "BC\xc0\xde") ? CODE_BITCODE : CODE_ZEBIN;
}

bool compiler_make_object(struct compilation *compilation, const struct code *input)
{
    if (input->form != CODE_SOURCE) {
        compilation->output.form = input->form;
        buffer_append(&compilation->output.bytes, input->bytes.data, input->bytes.size);
        return !compilation->output.bytes.failed;
    }
    struct job job;
    return end(&job, begin(&job, compilation, "compile") && compile(&job, input, CODE_SPIRV));
}

bool compiler_link(struct compilation *compilation, const struct code *const *objects, size_t count)
{
    for (size_t i = 0; i < count; i++)
        compilation->is_debuggable |=
            objects[i]->form != CODE_SPIRV || spirv_debug_set(&objects[i]->bytes);
    if (count == 1)
        return compiler_make_object(compilation, objects[0]);
    struct job job;
    bool ok = begin(&job, compilation, "link");
    for (size_t i = 0; ok && i < count; i++)
        ok = add_object(&job, objects[i], i + 1);
    add_pair(&job, "-out", ok ? arena_printf(job.arena, "%s/output", job.scratch) : NULL);
    add_pair(&job, "-out_format", "LLVM_BC");
    return end(&job, ok && run(&job, "output", CODE_BITCODE));
}

bool compiler_make_plain_zebin(struct compilation *compilation, const struct code *input)
{
    struct job job;
    return end(&job, begin(&job, compilation, "compile") && compile(&job, input, CODE_ZEBIN));
}

void compilation_deinit(struct compilation *compilation)
{
    buffer_deinit(&compilation->output.bytes);
    buffer_deinit(&compilation->log);
    arena_deinit(&compilation->arena);
}
