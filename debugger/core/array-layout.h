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

enum array_order {
    ARRAY_ORDER_C,
    ARRAY_ORDER_FORTRAN,
    ARRAY_ORDER_STRIDED,
};

/* The type of a Numba array, which is a struct. */
struct array_type {
    const struct model_member *data, *shape, *strides;
    unsigned rank;
    /* Compiled code goes by this, and looks at the strides only in a strided array. It has to:
     * numba-dpex passes C's strides for an array in Fortran order, and none for a local one. */
    enum array_order order;
    int64_t item_size;
};

/* False if the type is no such struct. */
bool array_type_of(const struct model_type *type, struct array_type *array);

/* Gives the strides of an array with no gaps, in one of the two orders that have none. */
void array_layout_pack(struct array_layout *layout, enum array_order order);

/* As the kernel indexes a Numba array. False if the value is none, or it is not known here. */
bool array_layout_of(const struct value *array, struct array_layout *layout);

/* Gives the number of elements, and puts the array in C order if its strides say nothing: in
 * numba-dpex's local arrays, each is that of one element. False if the layout is impossible. */
bool array_layout_finish(struct array_layout *layout, int64_t *element_count);

#endif
