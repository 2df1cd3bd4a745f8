/* IGC takes the DWARF version from its input. Since 2.32 it then writes DWARF 5's lists;
 * earlier versions say 5 and write those of DWARF 4. So the sections decide, not the version. */
#include "dwarf/read/address-list.h"

#include <dwarf.h>

/* The size of an offset in the table that starts a section of lists. IGC has no 64-bit DWARF there.
 */
enum {
    OFFSET_SIZE = 4
};

struct address_list address_list_open(struct builder *builder, const struct die *die, uint16_t name)
{
    const struct elf_file *elf = builder->sources->elf;
    const struct die_attribute *attribute = die_attribute(die, name);
    bool has_locations = name == DW_AT_location;
    struct address_list list = {.builder = builder,
                                .unit = die->unit,
                                .section = has_locations ? ".debug_loclists" : ".debug_rnglists",
                                .has_locations = has_locations,
                                .base = die_number(die->unit->root, DW_AT_low_pc)};
    list.is_dwarf5 = attribute->class == DIE_LIST_INDEX ||
                     (die->unit->version >= 5 && elf_file_contents(elf, list.section).size);
    if (!list.is_dwarf5)
        list.section = has_locations ? ".debug_loc" : ".debug_ranges";
    list.cursor = elf_file_contents(elf, list.section);
    uint64_t offset = attribute->value;
    if (attribute->class == DIE_LIST_INDEX) {
        uint64_t table =
            die_number(die->unit->root, has_locations ? DW_AT_loclists_base : DW_AT_rnglists_base);
        cursor_seek(&list.cursor, table + OFFSET_SIZE * offset);
        offset = table + cursor_uint(&list.cursor, OFFSET_SIZE);
    }
    cursor_seek(&list.cursor, offset);
    return list;
}

static uint64_t take_address(struct address_list *list)
{
    return cursor_uint(&list->cursor, list->unit->address_size);
}

static uint64_t take_indexed_address(struct address_list *list)
{
    struct cursor table = elf_file_contents(list->builder->sources->elf, ".debug_addr");
    uint64_t offset = die_number(list->unit->root, DW_AT_addr_base) +
                      cursor_uleb(&list->cursor) * list->unit->address_size;
    cursor_seek(&table, offset);
    uint64_t address = cursor_uint(&table, list->unit->address_size);
    if (table.failed)
        builder_fail(list->builder, ".debug_addr", offset, "an index is past the last address");
    return address;
}

static bool next_of_dwarf4(struct address_list *list, uint64_t *begin, uint64_t *end)
{
    uint64_t base_mark = list->unit->address_size == 4 ? UINT32_MAX : UINT64_MAX;
    while ((*begin = take_address(list)) == base_mark)
        list->base = take_address(list);
    *end = take_address(list);
    if (*begin == 0 && *end == 0)
        return false;
    *begin += list->base;
    *end += list->base;
    return true;
}

/* The kinds of entry in a list of ranges are those in one of locations, less the default. */
static uint8_t take_kind(struct address_list *list)
{
    uint8_t kind = cursor_u8(&list->cursor);
    return !list->has_locations && kind >= DW_RLE_base_address && kind < UINT8_MAX ? kind + 1
                                                                                   : kind;
}

static bool next_of_dwarf5(struct address_list *list, uint64_t *begin, uint64_t *end)
{
    uint8_t kind;
    while ((kind = take_kind(list)) == DW_LLE_base_addressx || kind == DW_LLE_base_address)
        list->base = kind == DW_LLE_base_address ? take_address(list) : take_indexed_address(list);
    switch (kind) {
    case DW_LLE_end_of_list:
        return false;
    case DW_LLE_offset_pair:
        *begin = list->base + cursor_uleb(&list->cursor);
        *end = list->base + cursor_uleb(&list->cursor);
        return true;
    case DW_LLE_startx_endx:
    case DW_LLE_startx_length:
        *begin = take_indexed_address(list);
        *end = kind == DW_LLE_startx_endx ? take_indexed_address(list)
                                          : *begin + cursor_uleb(&list->cursor);
        return true;
    case DW_LLE_start_end:
    case DW_LLE_start_length:
        *begin = take_address(list);
        *end = kind == DW_LLE_start_end ? take_address(list) : *begin + cursor_uleb(&list->cursor);
        return true;
    case DW_LLE_default_location: /* IGC writes none, and an empty range claims nothing */
        *begin = *end = 0;
        return true;
    default:
        builder_fail(list->builder, list->section, list->cursor.offset - 1,
                     "an entry is of no known kind");
        return false;
    }
}

bool address_list_next(struct address_list *list, struct address_entry *entry)
{
    uint64_t begin = 0, end = 0;
    bool has_next = (list->is_dwarf5 ? next_of_dwarf5 : next_of_dwarf4)(list, &begin, &end);
    *entry = (struct address_entry){
        .range = {builder_offset(list->builder, begin), builder_offset(list->builder, end)}};
    if (has_next && list->has_locations) {
        entry->expression_size =
            list->is_dwarf5 ? cursor_uleb(&list->cursor) : cursor_u16(&list->cursor);
        entry->expression = cursor_bytes(&list->cursor, entry->expression_size);
    }
    if (list->cursor.failed)
        builder_fail(list->builder, list->section, list->cursor.offset,
                     "a list runs past the end of the section");
    return has_next && !list->builder->failed;
}
