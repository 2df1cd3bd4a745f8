#include "dwarf/read/kernel-unit.h"

#include <dwarf.h>
#include <string.h>

#include "base/cursor.h"
#include "dwarf/read/die-tree.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/symbol-name.h"

/* Either may be null. */
struct names {
    const char *linkage, *source;
};

/* The kernel is the first function with code, even where its range is falsely empty. */
static bool read_names(const struct elf_file *elf, struct arena *arena, struct names *names,
                       struct error *error)
{
    struct die_tree tree = {0};
    if (!die_tree_read(elf, arena, &tree, error))
        return false;
    const struct die *first = NULL;
    for (size_t i = 0; i < tree.dies.count; i++) {
        const struct die *die = tree.dies.items[i];
        if (die->tag == DW_TAG_subprogram && die_attribute(die, DW_AT_low_pc) &&
            (!first || die_number(die, DW_AT_low_pc) < die_number(first, DW_AT_low_pc)))
            first = die;
    }
    if (first)
        *names = (struct names){die_inherited_string(&tree, first, DW_AT_linkage_name),
                                die_inherited_string(&tree, first, DW_AT_name)};
    return true;
}

const char *kernel_unit_name(const struct elf_file *elf, struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    struct names names = {0};
    struct error ignored;
    read_names(elf, &scratch, &names, &ignored);
    const char *name = names.linkage ? names.linkage : names.source;
    return name ? arena_strdup(arena, name) : NULL;
}

/* Whether the one unit in `elf` has code for a function with the kernel's name. */
static bool describes(const struct elf_file *elf, const char *kernel, bool *found,
                      struct error *error)
{
    SCOPED(arena) scratch = {0};
    struct names names = {0};
    bool ok = read_names(elf, &scratch, &names, error);
    *found = (names.linkage && strcmp(names.linkage, kernel) == 0) ||
             (names.source && symbol_is_named(kernel, names.source));
    return ok;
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

bool kernel_unit_read(const struct dump_variant *variant, struct elf_file *elf, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_ELF];
    return dump_read_elf(file, elf, error) && (kernel_unit_select(elf, variant->name, error) ||
                                               error_context(error, "%s", file->path));
}
