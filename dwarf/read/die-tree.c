#include "dwarf/read/die-tree.h"

#include <dwarf.h>
#include <stdlib.h>

/* A concrete instance, its abstract one and a declaration make three; more would be a cycle. */
enum {
    ORIGIN_LIMIT = 8
};

const struct die_attribute *die_attribute(const struct die *die, uint16_t name)
{
    for (size_t i = 0; i < die->attribute_count; i++)
        if (die->attributes[i].name == name)
            return &die->attributes[i];
    return NULL;
}

static int compare_offset(const void *offset, const void *die)
{
    return COMPARE(*(const uint64_t *)offset, (*(const struct die *const *)die)->offset);
}

const struct die *die_reference(const struct die_tree *tree, const struct die *die, uint16_t name)
{
    const struct die_attribute *attribute = die_attribute(die, name);
    if (!attribute || attribute->class != DIE_REFERENCE)
        return NULL;
    struct die **found = bsearch(&attribute->value, tree->dies.items, tree->dies.count,
                                 sizeof *tree->dies.items, compare_offset);
    return found ? *found : NULL;
}

const char *die_string(const struct die *die, uint16_t name)
{
    const struct die_attribute *attribute = die_attribute(die, name);
    return attribute && attribute->class == DIE_STRING ? attribute->bytes : NULL;
}

uint64_t die_number(const struct die *die, uint16_t name)
{
    const struct die_attribute *attribute = die_attribute(die, name);
    return attribute && !attribute->bytes && attribute->class != DIE_REFERENCE ? attribute->value
                                                                               : 0;
}

const struct die *die_holder(const struct die_tree *tree, const struct die *die, uint16_t name)
{
    const struct die *holder = die;
    for (int i = 0; holder && i < ORIGIN_LIMIT; i++) {
        if (die_attribute(holder, name))
            return holder;
        const struct die *origin = die_reference(tree, holder, DW_AT_abstract_origin);
        holder = origin ? origin : die_reference(tree, holder, DW_AT_specification);
    }
    return die;
}
