#include "driver/compiler/compiler.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/igc2.h"
#include "base/message.h"
#include "base/text.h"
#include "driver/compiler/cache.h"
#include "driver/compiler/dumps.h"
#include "driver/compiler/extensions.h"
#include "driver/compiler/includes.h"
#include "driver/compiler/known-bugs.h"
#include "driver/compiler/ocloc.h"
#include "driver/compiler/spirv-cells.h"
#include "driver/compiler/spirv-patch.h"
#include "driver/compiler/traps/traps.h"
#include "driver/source/line-directives.h"
#include "runtime/protocol/kept-text.h"

/* One run of ocloc. */
struct job {
    struct compilation *compilation;
    struct arena *arena;
    /* For ocloc's input and output. It is removed afterwards. */
    const char *scratch;
    ARRAY(const char *) arguments;
    struct ocloc_call call;
    const char *settings[KNOWN_BUG_LIMIT + 1];
    struct buffer options;
    /* The bytes of all input files, and the input itself if it is OpenCL C. */
    struct buffer inputs;
    const char *source;
    struct keeper keeper;
    bool has_lost_write;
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
            job->has_lost_write = true;
            return NULL;
        }
    }
}

static const char *make_dump_folder(struct job *job)
{
    const char *kept = getenv(PROTOCOL_DUMPS_VARIABLE);
    return make_folder(job, kept ? kept : getenv(PROTOCOL_SESSION_VARIABLE), "build");
}

const char *compiler_make_dump_folder(struct arena *arena)
{
    return make_dump_folder(&(struct job){.arena = arena});
}

static bool begin(struct job *job, struct compilation *compilation, const char *command)
{
    *job = (struct job){.compilation = compilation, .arena = &compilation->arena};
    job->keeper = (struct keeper){NULL, job->arena, &job->error, &job->has_lost_write};
    if (compilation->has_lost_write)
        return false;
    bool is_tritons = compiler_is_tritons(compilation);
    bool prefers_igc2 = is_tritons || ocloc_prefers_igc2(connection_gpu());
    add_pair(job, ocloc_program(prefers_igc2, job->arena), command);
    if (is_tritons && !ocloc_has_igc2())
        return error_set(&job->error, "Triton's kernels need IGC 2; install it with " IGC2_INSTALLER
                                      ", or name its ocloc in IGCDBG_OCLOC");
    if (compilation->options)
        buffer_puts(&job->options,
                    compilation->options + (is_tritons ? strlen(COMPILER_TRITON_OPTION) : 0));
    job->scratch = make_folder(job, getenv(PROTOCOL_SESSION_VARIABLE), "scratch");
    return job->scratch;
}

bool compiler_lose_write(struct compilation *compilation, const struct error *error)
{
    buffer_printf(&compilation->log, "%s\n", error->message);
    message_print("%s", error->message);
    compilation->has_complained = compilation->has_lost_write = true;
    if (compilation->dump_folder)
        file_remove_tree(compilation->dump_folder);
    buffer_deinit(&compilation->output.bytes);
    return false;
}

static bool end(struct job *job, bool ok)
{
    if (job->has_lost_write) {
        if (job->keeper.dump_folder)
            job->compilation->dump_folder = job->keeper.dump_folder;
        ok = compiler_lose_write(job->compilation, &job->error);
    } else if (!ok && job->error.message[0] && !job->compilation->is_quiet) {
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

static bool add_input(struct job *job, const char *name, const struct buffer *bytes)
{
    if (bytes->failed)
        return error_no_memory(&job->error);
    const char *path = kept_text_write(&job->keeper, job->scratch, name, bytes->data, bytes->size);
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
    SCOPED(buffer) repaired = {0}, resolved = {0};
    if (job->compilation->keeps_spirv)
        buffer_append(&repaired, object->bytes.data, object->bytes.size);
    else
        spirv_repair(&object->bytes, &repaired);
    job->compilation->is_repaired =
        repaired.size != object->bytes.size ||
        (repaired.size && memcmp(repaired.data, object->bytes.data, repaired.size) != 0);
    if (!job->keeper.dump_folder || repaired.failed)
        return add_input(job, name, &repaired);
    spirv_cells_resolve(&repaired, &job->keeper, &resolved);
    return add_input(job, name, &resolved);
}

/* Their paths end up in the compiled program, so those must be the same on the next run if the
 * program is to be used again. */
static const char *folder_for_headers(struct job *job)
{
    const struct compilation *compilation = job->compilation;
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "headers%c", 0);
    for (size_t i = 0; i < compilation->header_count; i++)
        buffer_printf(&key, "%s%c%s%c", compilation->headers[i].name, 0,
                      compilation->headers[i].text, 0);
    return cache_path(&key, job->arena);
}

static bool add_headers(struct job *job)
{
    const struct compilation *compilation = job->compilation;
    const char *cached = compilation->header_count ? folder_for_headers(job) : NULL;
    const char *folder = cached;
    for (size_t i = 0; i < compilation->header_count; i++) {
        const struct compiler_header *header = &compilation->headers[i];
        if (strstr(header->name, "../"))
            return error_set(&job->error, "the name of header '%s' has '..' in it", header->name);
        if (!kept_text_write_cached(&job->keeper, &folder, header->name, header->text,
                                    strlen(header->text)))
            return false;
    }
    if (compilation->header_count && !folder)
        buffer_printf(&job->options, " -I \"%s\"", job->keeper.dump_folder);
    if (cached)
        buffer_printf(&job->options, " -I \"%s\"", cached);
    return true;
}

/* Debuggers show file names from the compilation unit's folder on. For a generated program that is
 * to be the folder above its own, whose name tells it from the others. */
static void name_unit(struct job *job, const struct source_origin *origin, const char *generated)
{
    const char *path = origin->pieces.count ? origin->pieces.items[0].name : generated;
    /* There is no way to escape a character in it. */
    if (strpbrk(path, "\"\\"))
        return;
    if (origin->pieces.count)
        buffer_printf(&job->options, " -s \"%s\"", path);
    else
        buffer_printf(&job->options, " -s \"%.*s" KEPT_TEXT_GENERATED "\"",
                      (int)(kept_text_name(path) - path), path);
}

#define UNSET_PRAGMA "#pragma clang diagnostic warning \"" UNSET_WARNING "\"\n"
#define IMAGE_MACROS 7

/* The compiler defines these for the real GPU, and the device does not report them. Its own header
 * needs some, so they go only after that. */
static void undefine_missing_features(const char *source, struct buffer *marked)
{
    static const char *const macros[] = {
        /* A GPU with images has the first IMAGE_MACROS. */
        "__IMAGE_SUPPORT__",
        "__opencl_c_images",
        "__opencl_c_read_write_images",
        "__opencl_c_3d_image_writes",
        "cl_khr_3d_image_writes",
        "cl_khr_depth_images",
        "cl_khr_image2d_from_buffer",
        "__opencl_c_pipes",
        "__opencl_c_device_enqueue",
        "cl_khr_mipmap_image",
        "cl_khr_mipmap_image_writes",
        "cl_intel_media_block_io",
        "cl_intel_split_work_group_barrier",
        "cl_ext_float_atomics",
        "cl_khr_integer_dot_product",
        "cl_khr_extended_bit_ops",
    };
    bool has_headers = strstr(source, "include");
    for (size_t i = connection_gpu()->has_images ? IMAGE_MACROS : 0; i < COUNT_OF(macros); i++)
        if ((has_headers || strstr(source, macros[i])) &&
            !extensions_include(connection_gpu(), macros[i]))
            buffer_printf(marked, "#undef %s\n", macros[i]);
    if (marked->size)
        buffer_puts(marked, "#line 1\n");
}

static bool add_marked_source(struct job *job, const char *source)
{
    SCOPED(buffer) marked = {0};
    job->source = source;
    if (job->compilation->looks_for_unset)
        buffer_puts(&marked, UNSET_PRAGMA);
    buffer_puts(&marked, source);
    return add_input(job, "input.cl", &marked);
}

static bool add_source(struct job *job, const char *source)
{
    if (job->compilation->has_all_options)
        return add_marked_source(job, source);
    SCOPED(source_origin) origin = {0};
    source_origin_find(&origin, source);
    if (origin.doubt)
        message_print("%s", origin.doubt);
    FOR_EACH (piece, &origin.pieces)
        if (piece->cell_text &&
            !(piece->name = kept_text_of_cell(&job->keeper, piece->name, piece->cell_text)))
            return false;
    const char *generated = origin.is_generated ? kept_text_of_program(&job->keeper, source) : "";
    if (!generated || !add_headers(job))
        return false;
    struct buffer *templates = &job->compilation->templates;
    buffer_deinit(templates);
    for (size_t i = 0; i < origin.line_count; i++) {
        const char *place = origin.written_in[i];
        buffer_printf(templates, "%s\n", place && !strpbrk(place, "\r\n") ? place : "");
    }
    job->source = source;
    buffer_puts(&job->options, " -cl-kernel-arg-info");
    name_unit(job, &origin, generated);
    SCOPED(buffer) marked = {0};
    undefine_missing_features(source, &marked);
    if (job->compilation->looks_for_unset)
        buffer_puts(&marked, UNSET_PRAGMA);
    line_directives_add(source, &origin, generated, &marked);
    return add_input(job, "input.cl", &marked);
}

/* A statement that only jumps leaves no instruction, so a breakpoint on it would move to the next
 * line. These macros put a store before each. C++ cannot assign to a compound literal. */
static void give_jumps_code(struct job *job)
{
    const char *options = buffer_text(&job->options);
    if (!getenv(PROTOCOL_DEBUG_BUILD_VARIABLE) || !strstr(options, "-cl-opt-disable") ||
        strstr(options, "++"))
        return;
    job->compilation->has_marked_jumps = true;
    const char *const jumps[] = {"continue", "goto", "return"};
    for (size_t i = 0; i < COUNT_OF(jumps); i++)
        buffer_printf(&job->options, " -D%s=switch((char){0}=1)default:%s", jumps[i], jumps[i]);
    buffer_puts(&job->options, " -Dbreak=({(char){0}=1;break;})");
}

/* Libraries such as dpnp bring kernels without debug information, where only speed and the result
 * matter. */
static void choose_optimisations(struct job *job, const struct code *input)
{
    struct compilation *compilation = job->compilation;
    const char *options = getenv("IGCDBG_BUILD_OPTIONS");
    compilation->is_library = input->form != CODE_SOURCE && !compilation->is_debuggable &&
                              !(input->form == CODE_SPIRV && spirv_debug_set(&input->bytes));
    if (compiler_is_tritons(compilation)) {
        /* It has no variables for -cl-opt-disable to keep. */
        options = "-g";
        compilation->is_library = false;
    }
    if (!compilation->has_all_options && !compilation->is_library)
        buffer_printf(&job->options, " %s", options ? options : "");
    if (compilation->must_not_optimise)
        buffer_puts(&job->options, " -cl-opt-disable");
    if (input->form == CODE_SOURCE && compiler_may_change_code())
        give_jumps_code(job);
    if (compilation->is_library && compiler_may_change_code())
        compilation->cures |= known_bugs_of_libraries();
    known_bugs_cure(compilation->cures, job->settings);
    job->call.settings = job->settings;
    compilation->is_unoptimised = strstr(buffer_text(&job->options), "-cl-opt-disable");
}

/* Fails if what it wrote may be incomplete. The dumps of a build that failed are kept too. */
static bool run_ocloc(struct job *job, enum ocloc_outcome *outcome)
{
    struct ocloc_call call = job->call;
    const char *target = call.dump_folder;
    if (target && !(call.dump_folder = make_folder(job, job->scratch, "dumps")))
        return false;
    *outcome = ocloc_run(&call, &job->compilation->log);
    job->has_lost_write =
        !dumps_check_room(job->scratch, &job->error) ||
        (*outcome == OCLOC_DONE && !dumps_check_whole(call.dump_folder, &job->error)) ||
        !dumps_move(call.dump_folder, target, &job->error);
    return !job->has_lost_write;
}

static bool run_compiler(struct job *job, const char *output)
{
    struct compilation *compilation = job->compilation;
    enum ocloc_outcome outcome;
    if (job->has_lost_write || !run_ocloc(job, &outcome))
        return false;
    const char *log = buffer_text(&compilation->log);
    if (outcome == OCLOC_REJECTED && strstr(log, "Cannot get HW Info for device"))
        return error_set(
            &job->error,
            "%s cannot compile for %s, which needs %s; %sname the ocloc of such a "
            "version in IGCDBG_OCLOC, or choose another device with --device",
            job->call.arguments[0], connection_gpu()->name, connection_gpu()->compilers,
            connection_gpu()->needs_igc2 ? "install it with " IGC2_INSTALLER ", or " : "");
    compilation->has_complained = outcome == OCLOC_BROKE && !compilation->is_quiet;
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

/* Whether the result is fit for the cache, which older versions filled without asking. */
static bool is_whole(const struct job *job)
{
    const struct code *output = &job->compilation->output;
    struct error ignored;
    if (output->form != CODE_ZEBIN)
        return output->bytes.size;
    struct zebin *zebin = zebin_parse(output->bytes.data, output->bytes.size, &ignored);
    bool ok = zebin && dumps_check_whole(job->call.dump_folder, &ignored);
    zebin_destroy(zebin);
    return ok;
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
    if (cached && cache_load(cached, entry)) {
        if (is_whole(job))
            return true;
        buffer_deinit(entry.log);
        buffer_deinit(entry.output);
    }
    job->call.trace_folder = cached ? job->scratch : NULL;
    bool ok = run_compiler(job, output);
    if (ok && cached && is_whole(job))
        store_in_cache(job, cached, entry);
    return ok;
}

static void add_internal_options(struct job *job)
{
    SCOPED(buffer) options = {0};
    /* Without these, IGC 1's own header is not valid OpenCL C 3.0 for a GPU that has no images. */
    if (strstr(buffer_text(&job->options), "-cl-std=CL3"))
        buffer_puts(&options, "-cl-ext=+__opencl_c_images,+__opencl_c_read_write_images");
    if (connection_emulates_double())
        buffer_puts(&options, " -cl-ext=+cl_khr_fp64,+__opencl_c_fp64");
    if (job->source)
        extensions_define(connection_gpu(), &options);
    job->options.failed |= options.failed;
    if (options.size)
        add_pair(job, "-internal_options", arena_strdup(job->arena, buffer_text(&options)));
}

static bool compile(struct job *job, const struct code *input, enum code_form form)
{
    const char *folder = job->compilation->dump_folder;
    if (!folder)
        folder = make_dump_folder(job);
    job->keeper.dump_folder = folder;
    job->compilation->is_repaired = false;
    if (!folder || !(input->form == CODE_SOURCE ? add_source(job, buffer_text(&input->bytes))
                                                : add_object(job, input, 1)))
        return false;
    choose_optimisations(job, input);
    if (input->form != CODE_SOURCE)
        ARRAY_APPEND(job->arena, &job->arguments,
                     input->form == CODE_SPIRV ? "-spirv_input" : "-llvm_input");
    add_pair(job, "-device", connection_gpu()->name);
    add_pair(job, "-options", buffer_text(&job->options));
    add_internal_options(job);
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

/* Where the log names the options, as the front end or the vector compiler puts it; or NULL. */
static const char *find_refused_options(const struct buffer *log)
{
    static const char *const marks[] = {"Unrecognized build options: ", "invalid api option: "};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(buffer_text(log), marks[i]);
        if (mark)
            return mark + strlen(marks[i]);
    }
    return NULL;
}

/* Libraries pass Intel's hints on registers and scheduling without asking whether IGC is new enough
 * to know them. Takes one that was refused out of the options, and says whether there was one. */
static bool drop_refused_hint(struct compilation *compilation)
{
    const char *refused = find_refused_options(&compilation->log);
    if (!refused || !compilation->options ||
        !(text_starts_with(refused, "-cl-intel-") || text_starts_with(refused, "-ze-") ||
          text_starts_with(refused, "-ftarget-")))
        return false;
    struct arena *arena = &compilation->arena;
    const char *hint = arena_printf(arena, " %.*s ", (int)strcspn(refused, " \n"), refused);
    char *options = arena_printf(arena, " %s ", compilation->options);
    char *found = hint && options ? strstr(options, hint) : NULL;
    if (!found)
        return false;
    memmove(found + 1, found + strlen(hint), strlen(found + strlen(hint)) + 1);
    compilation->options = options + 1;
    if (!compilation->is_quiet)
        message_print("this IGC does not know the option%sso a program is built without it", hint);
    buffer_deinit(&compilation->log);
    return true;
}

static bool compile_to(struct compilation *compilation, const struct code *input,
                       enum code_form form)
{
    for (;;) {
        struct job job;
        if (end(&job, begin(&job, compilation, "compile") && compile(&job, input, form)))
            return true;
        if (!drop_refused_hint(compilation))
            return false;
    }
}

bool compiler_refused_an_option(const struct buffer *log)
{
    return find_refused_options(log);
}

bool compiler_allows_uneven_groups(const char *options)
{
    return options && (strstr(options, "-cl-std=CL2") || strstr(options, "-cl-std=CL3")) &&
           !strstr(options, "-cl-uniform-work-group-size");
}

bool compiler_is_tritons(const struct compilation *compilation)
{
    return compilation->options && text_starts_with(compilation->options, COMPILER_TRITON_OPTION);
}

bool compiler_may_change_code(void)
{
    const char *setting = getenv(TRAPS_VARIABLE);
    return !setting || strcmp(setting, "0") != 0;
}

uint32_t compiler_settings_hash(void)
{
    const char *options = getenv("IGCDBG_BUILD_OPTIONS"), *traps = getenv(TRAPS_VARIABLE);
    bool checks_races = getenv(PROTOCOL_RACES_VARIABLE);
    if (options && strcmp(options, "-g") == 0 && !traps && !checks_races && ocloc_is_as_installed())
        return 0;
    SCOPED(arena) arena = {0};
    SCOPED(buffer) compiler = {0};
    const char *const arguments[] = {ocloc_program(ocloc_prefers_igc2(connection_gpu()), &arena),
                                     NULL};
    ocloc_describe(&(struct ocloc_call){.arguments = arguments}, &compiler);
    uint64_t hash = hash_text(hash_text(HASH_START, options), traps) + checks_races;
    return (uint32_t)hash_bytes(hash, compiler.data, compiler.size);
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
    return compile_to(compilation, input, CODE_SPIRV);
}

bool compiler_link(struct compilation *compilation, const struct code *const *objects, size_t count,
                   bool is_library)
{
    for (size_t i = 0; i < count; i++)
        compilation->is_debuggable |=
            objects[i]->form != CODE_SPIRV || spirv_debug_set(&objects[i]->bytes);
    if (count == 1 && !is_library)
        return compiler_make_object(compilation, objects[0]);
    struct job job;
    bool ok = begin(&job, compilation, "link");
    for (size_t i = 0; ok && i < count; i++)
        ok = add_object(&job, objects[i], i + 1);
    add_pair(&job, "-out", ok ? arena_printf(job.arena, "%s/output", job.scratch) : NULL);
    add_pair(&job, "-out_format", "LLVM_BC");
    /* IGC takes this option from metadata that it adds when it reads SPIR-V, which is now. */
    const char *added = compilation->is_debuggable ? getenv("IGCDBG_BUILD_OPTIONS") : NULL;
    buffer_printf(&job.options, " %s", added ? added : "");
    if (strstr(buffer_text(&job.options), "-cl-opt-disable"))
        add_pair(&job, "-options", "-cl-opt-disable");
    return end(&job, ok && run(&job, "output", CODE_BITCODE));
}

bool compiler_make_plain_zebin(struct compilation *compilation, const struct code *input)
{
    return compile_to(compilation, input, CODE_ZEBIN);
}

void compilation_deinit(struct compilation *compilation)
{
    buffer_deinit(&compilation->output.bytes);
    buffer_deinit(&compilation->log);
    buffer_deinit(&compilation->templates);
    buffer_deinit(&compilation->wrong_sizes);
    arena_deinit(&compilation->arena);
}
