/* Walks a list of ranges or of locations, in DWARF 4's form or in DWARF 5's. */
#ifndef DWARF_READ_ADDRESS_LIST_H
#define DWARF_READ_ADDRESS_LIST_H

#include "dwarf/read/builder.h"

struct address_list {
    struct builder *builder;
    const struct die_unit *unit;
    const char *section;
    struct cursor cursor;
    bool has_locations, is_dwarf5;
    uint64_t base;
};

struct address_entry {
    struct model_range range;
    const uint8_t *expression; /* in a list of locations */
    size_t expression_size;
};

/* `name` is DW_AT_ranges or DW_AT_location, which the entry must have. */
struct address_list address_list_open(struct builder *builder, const struct die *die,
                                      uint16_t name);
/* False at the end of the list, and if it is damaged, which also fails the builder. */
bool address_list_next(struct address_list *list, struct address_entry *entry);

#endif
