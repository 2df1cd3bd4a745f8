#include "dwarf/read/kernel-unit.h"

#include <dwarf.h>
#include <string.h>

#include "base/cursor.h"
#include "dwarf/read/die-tree.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/symbol-name.h"

/* The kernel is the first function with code, even where its range is falsely empty. */
static const struct die *first_function(const struct die_tree *tree)
{
    const struct die *first = NULL;
    for (size_t i = 0; i < tree->dies.count; i++) {
        const struct die *die = tree->dies.items[i];
        if (die->tag == DW_TAG_subprogram && die_attribute(die, DW_AT_low_pc) &&
            (!first || die_number(die, DW_AT_low_pc) < die_number(first, DW_AT_low_pc)))
            first = die;
    }
    return first;
}

const char *kernel_unit_name(const struct elf_file *elf, struct arena *arena)
{
    struct error ignored;
    struct die_tree *tree = die_tree_read(elf, &ignored);
    const struct die *kernel = tree ? first_function(tree) : NULL;
    const char *name = kernel ? die_inherited_string(tree, kernel, DW_AT_linkage_name) : NULL;
    if (kernel && !name)
        name = die_inherited_string(tree, kernel, DW_AT_name);
    name = name ? arena_strdup(arena, name) : NULL;
    die_tree_destroy(tree);
    return name;
}

/* Whether the one unit in `elf` has code for a function with the kernel's name. */
static bool describes(const struct elf_file *elf, const char *kernel, bool *found,
                      struct error *error)
{
    struct die_tree *tree = die_tree_read(elf, error);
    if (!tree)
        return false;
    const char *source_name = symbol_source_name(&tree->arena, kernel);
    const struct die *function = first_function(tree);
    const char *linkage_name =
        function ? die_inherited_string(tree, function, DW_AT_linkage_name) : NULL;
    const char *name = function ? die_inherited_string(tree, function, DW_AT_name) : NULL;
    *found = (linkage_name && strcmp(linkage_name, kernel) == 0) ||
             (name && source_name && (strcmp(name, source_name) == 0 || strcmp(name, kernel) == 0));
    die_tree_destroy(tree);
    return true;
}

static size_t position_of(const struct elf_file *elf, const char *kernel, size_t *kernel_count)
{
    size_t position = SIZE_MAX;
    FOR_EACH (section, &elf->sections) {
        const char *name = debug_elf_kernel_name(section);
        if (name && strcmp(name, kernel) == 0)
            position = *kernel_count;
        *kernel_count += name != NULL;
    }
    return position;
}

static bool next_unit(struct cursor *units, struct elf_section *info)
{
    size_t start = units->offset;
    if (!cursor_remaining(units) || !cursor_bytes(units, cursor_u32(units)))
        return false;
    info->data = (uint8_t *)units->data + start;
    info->size = units->offset - start;
    return true;
}

/* Units are in the order of the code sections. Where a kernel has none, names must tell. */
bool kernel_unit_select(struct elf_file *elf, const char *kernel, struct error *error)
{
    struct elf_section *info = elf_file_section(elf, ".debug_info");
    size_t kernel_count = 0, unit_count = 0, position = position_of(elf, kernel, &kernel_count);
    if (!info || !info->data || kernel_count < 2)
        return true;
    const struct cursor all = cursor_make(info->data, info->size);
    struct cursor units = all;
    while (next_unit(&units, info))
        unit_count++;
    if (units.failed)
        return error_set(error, ".debug_info, offset %#zx: a unit runs past the end of the section",
                         units.offset);
    units = all;
    for (size_t i = 0; next_unit(&units, info); i++) {
        bool found = i == position;
        if (unit_count != kernel_count && !describes(elf, kernel, &found, error))
            return false;
        if (found)
            return true;
    }
    info->data = NULL;
    info->size = 0;
    return true;
}

struct elf_file *kernel_unit_read(const struct dump_variant *variant, struct error *error)
{
    struct elf_file *elf = dump_read_elf(&variant->files[DUMP_ELF], error);
    if (!elf || kernel_unit_select(elf, variant->name, error))
        return elf;
    error_format_context(error, "%s", variant->files[DUMP_ELF].path);
    elf_file_destroy(elf);
    return NULL;
}
