/* An ELF file's DWARF as plain records. Nothing else in the project sees libdwarf. */
#ifndef DWARF_READ_DIE_TREE_H
#define DWARF_READ_DIE_TREE_H

#include "igc-dump/elf-file.h"

enum {
    DIE_DEPTH_LIMIT = 256
};

enum die_class {
    DIE_NUMBER, /* also a flag; signed forms are sign-extended */
    DIE_ADDRESS,
    DIE_REFERENCE,
    DIE_SECTION_OFFSET,
    DIE_LIST_INDEX, /* in the unit's table of range lists or of location lists */
    DIE_STRING,
    DIE_BLOCK,
};

struct die_attribute {
    uint16_t name;
    enum die_class class;
    uint64_t value;    /* for a block, its size */
    const void *bytes; /* of a string or a block */
};

struct die {
    uint64_t offset;
    size_t index; /* in the tree's `dies` */
    uint16_t tag;
    struct die_attribute *attributes;
    size_t attribute_count;
    const struct die_unit *unit;
    const struct die *children;
    const struct die *next;
};

struct die_line {
    uint64_t address;
    uint64_t file;
    uint32_t line, column;
    bool is_prologue_end, is_sequence_end;
};

struct die_unit {
    const struct die *root;
    uint16_t version, address_size;
    ARRAY(const char *) files; /* full paths, by DWARF's file number; null for an unused one */
    ARRAY(struct die_line) lines;
};

struct die_tree {
    ARRAY(struct die_unit *) units;
    ARRAY(struct die *) dies; /* ascending by offset */
};

/* Fills a zeroed `tree` with records in `arena`. `elf` must be relocated already; the tree keeps no
 * reference to it. */
bool die_tree_read(const struct elf_file *elf, struct arena *arena, struct die_tree *tree,
                   struct error *error);

/* GDB has elfutils' libdw loaded, many of whose functions have the same names as libdwarf's and
 * would take their place, even in libdwarf's calls to itself. Code that runs in such a process
 * calls the first of these before it reads a tree, to use a copy of libdwarf that is linked apart,
 * and the second before it is unloaded. Both may be repeated; neither is thread-safe. */
bool die_tree_isolate_library(struct error *error);
void die_tree_release_library(void);

/* Null if the entry itself has no attribute of that name. */
const struct die_attribute *die_attribute(const struct die *die, uint16_t name);
/* The entry that an attribute refers to; null if there is none. */
const struct die *die_reference(const struct die_tree *tree, const struct die *die, uint16_t name);
/* Null if absent or of another class. */
const char *die_string(const struct die *die, uint16_t name);
/* 0 if absent or not a number, address or offset. */
uint64_t die_number(const struct die *die, uint16_t name);
/* The entry that has the attribute: `die`, or the abstract or declaring one that it stands for.
 * If none has it, `die`. */
const struct die *die_holder(const struct die_tree *tree, const struct die *die, uint16_t name);
/* As die_string, from the entry that die_holder finds. */
static inline const char *die_inherited_string(const struct die_tree *tree, const struct die *die,
                                               uint16_t name)
{
    return die_string(die_holder(tree, die, name), name);
}

#endif
