#include "jit-reader/swap/module.h"

#include <string.h>
#include <sys/stat.h>

#include "dwarf/model-build.h"
#include "dwarf/write/repair.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/symbol-name.h"

/* Whether `loaded` begins with the `size` bytes of `dumped`, outside the places that `section`
 * relocates. `dumped` is changed. */
static bool agrees(uint8_t *dumped, const uint8_t *loaded, size_t size,
                   const struct elf_section *section)
{
    FOR_EACH (relocation, &section->relocations) {
        /* The zebin types that only the driver knows have 32 bits. */
        size_t width = relocation->width ? relocation->width : 4;
        if (size >= width && relocation->offset <= size - width)
            memcpy(dumped + relocation->offset, loaded + relocation->offset, width);
    }
    return memcmp(dumped, loaded, size) == 0;
}

static bool has_code(const struct dump_variant *variant, const struct elf_section *code)
{
    SCOPED(buffer) dumped = {0};
    struct error ignored;
    return dump_read_code(variant, &dumped, &ignored) && code->data && dumped.size &&
           dumped.size <= code->size && agrees(dumped.data, code->data, dumped.size, code);
}

/* An edit that only moves lines leaves the code as it was. A module has the tables of all its
 * kernels, one after another. */
static bool has_lines(const struct dump_variant *variant, const struct elf_file *module)
{
    struct cursor loaded = elf_file_contents(module, ".debug_line");
    if (!loaded.size)
        return true;
    struct error ignored;
    SCOPED(elf_file) elf = {0};
    const struct elf_section *dumped = dump_read_elf(&variant->files[DUMP_ELF], &elf, &ignored)
                                           ? elf_file_section(&elf, ".debug_line")
                                           : NULL;
    bool found = !dumped || !dumped->data;
    for (size_t at = 0; !found && at + dumped->size <= loaded.size; at++)
        found = agrees(dumped->data, loaded.data + at, dumped->size, dumped);
    return found;
}

static double written_at(const struct dump_variant *variant)
{
    struct stat status;
    if (stat(dump_path(variant), &status) != 0)
        return 0;
    return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

/* `code` is a section of `module`, the ELF image that the driver made. The dump has the kernel's
 * name, its code and, if the image has one, its line table, all but for what the driver relocated.
 * Of several it is the newest. Null if there is none. */
static const struct dump_variant *match_kernel(const struct dump_tree *tree,
                                               const struct elf_file *module,
                                               const struct elf_section *code)
{
    const char *name = debug_elf_kernel_name(code);
    const struct dump_variant *found = NULL;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        if (variant->status != DUMP_COPY && (!name || strcmp(variant->name, name) == 0) &&
            (!found || written_at(variant) > written_at(found)) && has_code(variant, code) &&
            has_lines(variant, module))
            found = variant;
    }
    return found;
}

static const struct dump_tree *read_dumps(struct dump_source *dumps)
{
    struct dump_search search = {.path = dumps->path ? dumps->path : DUMP_DEFAULT_ROOT,
                                 .wants_all = true,
                                 .wants_shared = true,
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

/* A GPU's driver keeps shared functions in a section of their own, which is repaired like a
 * kernel. The emulator puts them after the kernel's code. */
static bool repair_kernel(const struct dump_tree *tree, const struct dump_variant *variant,
                          const struct elf_section *code, uint64_t shift,
                          struct repaired_module *repaired, struct error *error)
{
    struct repaired_kernel *kernel = ARRAY_PUSH(&repaired->arena, &repaired->kernels);
    if (!kernel)
        return error_no_memory(error);
    kernel->name = shared_code_is(variant) ? SHARED_CODE_TITLE : name_of(code, &repaired->arena);
    struct shared_code shared = shared_code_find(tree, variant, code->data, code->size);
    struct model *model =
        model_load_with_shared(variant, shared, shared.variant ? code->size : 0, error);
    struct oneapi_repair_options options = {.variant = variant,
                                            .shared = shared,
                                            .code = shared.variant ? code->data : NULL,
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
        bool is_dummy = strcmp(code->name, ".text." DUMMY_KERNEL_NAME) == 0;
        if (!debug_elf_is_code(code) && !is_dummy)
            continue;
        const struct dump_variant *variant = tree ? match_kernel(tree, module, code) : NULL;
        if (is_dummy && !variant)
            continue;
        if (!has_dwarf && !repaired->kernels.count && !(variant && variant->files[DUMP_DBG].path))
            return true;
        if (!variant)
            return explain_missing(dumps, name_of(code, &repaired->arena), error);
        if (!repair_kernel(tree, variant, code, shift, repaired, error))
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
