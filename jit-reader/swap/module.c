#include "jit-reader/swap/module.h"

#include "dwarf/model-build.h"
#include "dwarf/write/repair.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/symbol-name.h"
#include "jit-reader/swap/match.h"

static const struct dump_tree *read_dumps(struct dump_source *dumps)
{
    struct dump_search search = {.path = dumps->path ? dumps->path : DUMP_DEFAULT_ROOT,
                                 .wants_all = true,
                                 .may_be_empty = true};
    if (!dumps->tree && !dumps->error.message[0])
        dumps->tree = dump_tree_scan(&search, &dumps->error);
    return dumps->tree;
}

static const char *name_of(const struct elf_section *code, struct arena *arena)
{
    const char *name = debug_elf_kernel_name(code);
    name = name ? symbol_source_name(arena, name) : NULL;
    name = name ? arena_strdup(arena, name) : NULL;
    return name ? name : "a kernel";
}

static bool explain_missing(const struct dump_source *dumps, const char *name, struct error *error)
{
    static const char cure[] =
        "Run the program with IGC_ShaderDumpEnable=1 and its caches off, or name the dump folder";
    if (dumps->tree)
        return error_set(error, "%s has no dump of this build of %s. %s", dumps->tree->path, name,
                         cure);
    return error_set(error, "no dump of %s: %s. %s", name, dumps->error.message, cure);
}

static bool repair_kernel(const struct dump_variant *variant, const struct elf_section *code,
                          uint64_t shift, struct repaired_module *repaired, struct error *error)
{
    struct repaired_kernel *kernel = ARRAY_PUSH(&repaired->arena, &repaired->kernels);
    if (!kernel)
        return error_no_memory(error);
    kernel->name = name_of(code, &repaired->arena);
    struct model *model = model_load_variant(variant, error);
    struct oneapi_repair_options options = {.variant = variant,
                                            .load_address = code->address + shift};
    bool ok = model && oneapi_repair_write(model, &options, &kernel->elf, error);
    model_destroy(model);
    return ok;
}

/* `shift` is how far GDB has moved the image's addresses. */
static bool repair_kernels(const struct elf_file *module, uint64_t shift, struct dump_source *dumps,
                           struct repaired_module *repaired, struct error *error)
{
    /* IGC 1.0.12504 leaves the DWARF out of a module with several kernels, but dumps it. */
    bool has_dwarf = debug_elf_is_from_igc(module);
    const struct dump_tree *tree = read_dumps(dumps);
    FOR_EACH (code, &module->sections) {
        if (!debug_elf_is_code(code))
            continue;
        const struct dump_variant *variant = tree ? match_kernel(tree, module, code) : NULL;
        if (!has_dwarf && !repaired->kernels.count && !(variant && variant->files[DUMP_DBG].path))
            return true;
        if (!variant)
            return explain_missing(dumps, name_of(code, &repaired->arena), error);
        if (!repair_kernel(variant, code, shift, repaired, error))
            return false;
    }
    return true;
}

bool module_repair(const struct buffer *image, uint64_t address, struct dump_source *dumps,
                   struct repaired_module *repaired, struct error *error)
{
    uint64_t linked_at;
    SCOPED(elf_file) module = {0};
    return elf_file_parse(&module, buffer_text(image), image->size, error) &&
           (elf_file_first_segment(&module, &linked_at) || error_set(error, "it has no segment")) &&
           repair_kernels(&module, address - linked_at, dumps, repaired, error);
}

void repaired_module_deinit(struct repaired_module *repaired)
{
    FOR_EACH (kernel, &repaired->kernels)
        buffer_deinit(&kernel->elf);
    arena_deinit(&repaired->arena);
}
