#include "debugger/crosscheck/reference-build.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/igc2.h"
#include "base/text.h"
#include "igc-dump/zebin.h"
#include "runtime/protocol/protocol.h"

#define FIRST_ZEINFO_OF_IGC2 50
#define FIRST_GENERATION_OF_IGC2 120

struct rebuild {
    /* Of the program's module, and of the kernel of it for which this was made. */
    uint64_t module_id, kernel_id;
    struct recipe recipe;
    struct machine machine;
    /* NULL after a failure. */
    struct module *module;
    struct error failure;
};

/* ---- Options ---- */

/* Those that say what is compiled, and not how well. */
static bool defines_program(const char *option)
{
    return text_starts_with_any(
        option, (const char *const[]){"-D", "-U", "-I", "-s ", "-g", "-w", "-x ", "-spir-std",
                                      "-cl-std", "-cl-kernel-arg-info", "-cl-single-precision",
                                      "-cl-uniform-work-group", "-vc-codegen", NULL});
}

/* Others, such as -igc_opts and -dump-opt-llvm, can make the compiler write files. IGC finds those
 * anywhere, even within a -D. */
static bool is_harmless(const char *option, size_t size)
{
    if (memmem(option, size, "igc_opts", 8) || memmem(option, size, "-dump", 5))
        return false;
    return defines_program(option) ||
           text_starts_with_any(option, (const char *const[]){"-cl-", "-ze-", "-ftarget-", NULL});
}

static const char *word_end(const char *text)
{
    for (bool is_quoted = false; *text && (is_quoted || !strchr(" \t\r\n", *text)); text++)
        is_quoted ^= *text == '"';
    return text;
}

/* An option ends where the next word with a dash begins. */
static const char *option_end(const char *text)
{
    do
        text = word_end(text), text += strspn(text, " \t\r\n");
    while (*text && *text != '-');
    return text;
}

void rebuild_read_options(const struct module *module, struct buffer *options)
{
    struct cursor stored = elf_file_contents(&module->zebin->elf, ".misc.buildOptions");
    if (stored.size)
        buffer_printf(options, "%.*s", (int)stored.size, (const char *)stored.data);
}

static void choose_options(const struct rebuilds *rebuilds, const struct module *module,
                           const struct recipe *recipe, struct buffer *options)
{
    SCOPED(buffer) own = {0};
    rebuild_read_options(module, &own);
    for (const char *at = text_skip_blanks(buffer_text(&own)), *end; *at; at = end) {
        end = option_end(at);
        if (recipe_is_unoptimised(recipe) && text_starts_with(at, "-gline-tables-only"))
            continue;
        if ((!recipe->options || defines_program(at)) &&
            (!rebuilds->is_untrusted || is_harmless(at, (size_t)(end - at))))
            buffer_append(options, at, (size_t)(end - at));
    }
    buffer_printf(options, " %s",
                  recipe_is_unoptimised(recipe) ? "-g -cl-opt-disable"
                  : recipe->options             ? recipe->options
                                                : "");
}

/* ---- Compiling ---- */

static const char *choose_ocloc(const struct module *module, const struct rebuild *rebuild,
                                struct arena *arena)
{
    const char *chosen = rebuild->recipe.ocloc ? rebuild->recipe.ocloc : getenv("IGCDBG_OCLOC");
    bool was_igc2 = module->zebin->info.minor_version >= FIRST_ZEINFO_OF_IGC2 &&
                    rebuild->machine.gpu->generation >= FIRST_GENERATION_OF_IGC2;
    return chosen && *chosen ? chosen : was_igc2 ? igc2_program("ocloc", arena) : "";
}

/* Of two variables with one name, the first counts. */
static char **make_environment(const struct rebuilds *rebuilds, const struct module *module,
                               const struct rebuild *rebuild, struct arena *arena)
{
    const struct recipe *recipe = &rebuild->recipe;
    ARRAY(char *) list = {0};
    ARRAY_APPEND(arena, &list,
                 arena_printf(arena, PROTOCOL_SESSION_VARIABLE "=%s", rebuilds->folder));
    ARRAY_APPEND(arena, &list,
                 arena_printf(arena, PROTOCOL_DEVICE_VARIABLE "=%s", rebuild->machine.gpu->name));
    ARRAY_APPEND(arena, &list,
                 arena_printf(arena, "IGCDBG_OCLOC=%s", choose_ocloc(module, rebuild, arena)));
    if (recipe->is_checked)
        ARRAY_APPEND(arena, &list, arena_strdup(arena, PROTOCOL_RACES_VARIABLE "=1"));
    if (!recipe_is_unoptimised(recipe))
        ARRAY_APPEND(arena, &list, arena_strdup(arena, "IGCDBG_TRAPS=0"));
    if (recipe->simd_width)
        ARRAY_APPEND(arena, &list,
                     arena_printf(arena, "IGC_ForceOCLSIMDWidth=%u", recipe->simd_width));
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, PROTOCOL_SESSION_VARIABLE) &&
            !text_starts_with(*variable, "IGCDBG_TRAPS="))
            ARRAY_APPEND(arena, &list, *variable);
    ARRAY_APPEND(arena, &list, NULL);
    return arena->failed ? NULL : list.items;
}

static bool explain_failure(const struct buffer *log, struct error *error)
{
    const char *text = buffer_text(log), *line = strstr(text, "error");
    while (line && line > text && line[-1] != '\n')
        line--;
    line = line ? line : text + strspn(text, "\n");
    return error_set(error, "the compiler failed: %.*s", (int)strcspn(line, "\n"), line);
}

static bool compile(struct rebuilds *rebuilds, const struct module *module, struct rebuild *rebuild,
                    const char *input)
{
    struct error *error = &rebuild->failure;
    SCOPED(arena) arena = {0};
    SCOPED(buffer) options = {0}, answer = {0}, zebin = {0};
    choose_options(rebuilds, module, &rebuild->recipe, &options);
    const char *output = arena_printf(&arena, "%s/zebin", rebuilds->folder);
    const struct child_command command = {
        (const char *const[]){rebuilds->compiler, input, buffer_text(&options), output, NULL},
        .environment = make_environment(rebuilds, module, rebuild, &arena)};
    int status;
    if (arena.failed || options.failed)
        return error_no_memory(error);
    if (!child_run(&command, &answer, &status, error))
        return false;
    if (status != 0)
        return explain_failure(&answer, error);
    if (file_read(output, &zebin, error))
        rebuild->module = module_create_like(module, &rebuild->machine, rebuilds->heap, &zebin,
                                             buffer_text(&answer), error);
    return rebuild->module;
}

/* The front end optimises too, so source is better than its SPIR-V. That is left for source whose
 * headers are gone. */
static bool build(struct rebuilds *rebuilds, const struct module *module, struct rebuild *rebuild)
{
    SCOPED(arena) arena = {0};
    error_format(&rebuild->failure, "it came as machine code, with no source or SPIR-V");
    static const char *const patterns[] = {"OCL_*.cl", "OCL_*.spv", "OCL_*.bc"};
    bool has_input = false;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct file_paths inputs = file_list(module->dump_folder, patterns[i], &arena);
        if (inputs.count && compile(rebuilds, module, rebuild, inputs.items[0]))
            return true;
        if (inputs.count && !strstr(rebuild->failure.message, "file not found"))
            return false;
        has_input |= inputs.count > 0;
    }
    struct cursor spirv = elf_file_contents(&module->zebin->elf, ".spv");
    const char *path = arena_printf(&arena, "%s/module.spv", rebuilds->folder);
    return !has_input && spirv.size && path &&
           file_write(path, spirv.data, spirv.size, &rebuild->failure) &&
           compile(rebuilds, module, rebuild, path);
}

/* ---- The builds ---- */

static bool prepare(struct rebuilds *rebuilds, struct error *error)
{
    if (!rebuilds->folder && !(rebuilds->folder = file_make_private_folder(error)))
        return false;
    if (rebuilds->heap)
        return true;
    int file = memfd_create("igcdbg reference memory", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, PROTOCOL_WINDOW_SIZE) == 0)
        rebuilds->heap = heap_create(file, RUNTIME_HEAP_BASE, error);
    else
        error_errno(error, "cannot make a file for its constants");
    if (file >= 0)
        close(file);
    return rebuilds->heap;
}

static struct rebuild *find_or_build(struct rebuilds *rebuilds, const struct loaded_kernel *kernel,
                                     const struct recipe *recipe)
{
    FOR_EACH (known, &rebuilds->all)
        if ((*known)->module_id == kernel->module->id &&
            (*known)->recipe.simd_width == recipe->simd_width &&
            (*known)->recipe.is_checked == recipe->is_checked)
            return *known;
    struct rebuild *rebuild = calloc(1, sizeof *rebuild);
    if (!rebuild || !ARRAY_APPEND(NULL, &rebuilds->all, rebuild)) {
        free(rebuild);
        return NULL;
    }
    *rebuild = (struct rebuild){kernel->module->id, kernel->id, .recipe = *recipe};
    if (machine_init(&rebuild->machine, recipe->device ? recipe->device : kernel->gpu->name,
                     &rebuild->failure) &&
        prepare(rebuilds, &rebuild->failure))
        build(rebuilds, kernel->module, rebuild);
    return rebuild;
}

const struct loaded_kernel *rebuilds_find(struct rebuilds *rebuilds,
                                          const struct loaded_kernel *kernel,
                                          const struct recipe *recipe, struct error *error)
{
    struct rebuild *rebuild = find_or_build(rebuilds, kernel, recipe);
    if (!rebuild || !rebuild->module) {
        error_format(error, "%s", rebuild ? rebuild->failure.message : "out of memory");
        return NULL;
    }
    const struct zebin *zebin = rebuild->module->zebin;
    size_t index = 0;
    while (index < zebin->kernel_count &&
           strcmp(zebin->kernels[index].info->name, kernel->name) != 0)
        index++;
    if (index == zebin->kernel_count) {
        error_format(error, "IGC has left it out of the reference");
        return NULL;
    }
    return module_kernel(rebuild->module, index, error);
}

static void destroy(struct rebuilds *rebuilds, struct rebuild *rebuild)
{
    if (rebuild->module)
        file_remove_tree(rebuild->module->dump_folder);
    module_destroy(rebuild->module);
    FOR_EACH (id, &rebuild->machine.unloaded)
        rebuilds->forget_kernel(rebuilds->context, *id);
    machine_deinit(&rebuild->machine);
    free(rebuild);
}

void rebuilds_forget(struct rebuilds *rebuilds, uint64_t kernel_id)
{
    for (size_t i = rebuilds->all.count; i-- > 0;)
        if (rebuilds->all.items[i]->kernel_id == kernel_id) {
            destroy(rebuilds, rebuilds->all.items[i]);
            ARRAY_REMOVE(&rebuilds->all, i);
        }
}

void rebuilds_deinit(struct rebuilds *rebuilds)
{
    FOR_EACH (rebuild, &rebuilds->all)
        destroy(rebuilds, *rebuild);
    free(rebuilds->all.items);
    heap_destroy(rebuilds->heap);
    if (rebuilds->folder)
        file_remove_tree(rebuilds->folder);
    free(rebuilds->folder);
}
