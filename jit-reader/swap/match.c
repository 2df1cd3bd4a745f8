#include "jit-reader/swap/match.h"

#include <string.h>
#include <sys/stat.h>

#include "igc-dump/debug-elf.h"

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

const struct dump_variant *match_kernel(const struct dump_tree *tree, const struct elf_file *module,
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
