/* Where the elements of an array of several dimensions are. */
#ifndef DEBUGGER_CORE_ARRAY_LAYOUT_H
#define DEBUGGER_CORE_ARRAY_LAYOUT_H

#include "debugger/core/value.h"

enum {
    ARRAY_RANK_LIMIT = 8
};

struct array_layout {
    unsigned rank;
    int64_t item_size;
    /* Strides are in bytes. */
    int64_t shape[ARRAY_RANK_LIMIT], strides[ARRAY_RANK_LIMIT];
};

/* From a Numba array, which is a struct with `data`, `shape` and `strides`. False if the value is
 * none, or those are not known here. */
bool array_layout_of(const struct value *array, struct array_layout *layout);

/* Gives the number of elements, and puts the array in C order if its strides say nothing: in
 * numba-dpex's local arrays, each is that of one element. False if the layout is impossible. */
bool array_layout_finish(struct array_layout *layout, int64_t *element_count);

#endif
