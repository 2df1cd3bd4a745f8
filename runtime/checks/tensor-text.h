/* Says where an access of a Triton kernel lies, as an index into one of its tensors. */
#ifndef RUNTIME_CHECKS_TENSOR_TEXT_H
#define RUNTIME_CHECKS_TENSOR_TEXT_H

#include "runtime/launch.h"

/* The tensor that an access was meant for. */
struct tensor_place {
    const struct launch_argument *argument; /* NULL if there is none to name */
    uint64_t address; /* of the access, or of its first byte that is no element */
    bool is_element;
    bool is_guess; /* the argument is only the nearest */
};

/* For global memory. A tensor that has the address as an element comes first, then the `origin`
 * from which the address derives, unless that is NULL, and then the nearest. */
struct tensor_place tensor_place_of(const struct launch *launch, uint64_t address, uint64_t size,
                                    const struct launch_argument *origin);

/* Appends two lines, the second without its end: the element, and the tensor's shape. */
void tensor_place_put(const struct launch *launch, const struct tensor_place *place,
                      struct buffer *text);

/* Appends which of the pointers are null, and why. */
void tensor_put_null_arguments(const struct launch *launch, struct buffer *text);

#endif
