/* What the source calls the bytes of an allocation or a variable, and their type. */
#ifndef DEBUGGER_CROSSCHECK_ELEMENTS_H
#define DEBUGGER_CROSSCHECK_ELEMENTS_H

#include "debugger/crosscheck/twin.h"

/* A number, with no parts. */
struct element {
    /* From the start of the whole. */
    uint64_t offset;
    unsigned size;
    /* TYPE_NONE for a pointer, and where it is not known. */
    enum isa_type type;
    /* It lies between members, or after the third component of a vector. */
    bool is_padding;
};

/* The element that has that byte of a type. `path`, which may be NULL, gets what follows the
 * whole's name, such as "[2].y". */
struct element element_of_type(const struct model_type *type, uint64_t offset, struct buffer *path);

#define NO_ARGUMENT SIZE_MAX

/* It is declared as a pointer to const. */
bool argument_is_read_only(const struct launch *launch, size_t argument);

/* An allocation, or the part of it that belongs to one argument, as an array. */
struct layout {
    /* It may be NO_ARGUMENT. */
    size_t argument;
    /* Of that argument's first item, and of the next argument's or the allocation's end. */
    uint64_t address, end;
    /* Of an item, from the debug information; or NULL. Otherwise, all elements have `type`. */
    const struct model_type *declared;
    enum isa_type type;
};

/* The one that holds the address. */
struct layout layout_find(const struct twin *twin, const struct allocation_copy *copy,
                          uint64_t address);
/* The element that has the byte at that address. Its `offset` is its own address. */
struct element layout_element(const struct layout *layout, const struct allocation_copy *copy,
                              uint64_t address);
/* Append "out[3].y", and "argument 'out'". */
void layout_put_element(const struct twin *twin, const struct layout *layout, uint64_t address,
                        struct buffer *text);
void layout_put_whole(const struct twin *twin, const struct layout *layout, struct buffer *text);

#endif
