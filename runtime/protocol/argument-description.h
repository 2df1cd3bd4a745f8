/* What the program knows of a kernel's argument, and the machine code does not. Only Triton's
 * launches have these. */
#ifndef RUNTIME_PROTOCOL_ARGUMENT_DESCRIPTION_H
#define RUNTIME_PROTOCOL_ARGUMENT_DESCRIPTION_H

#include <stdint.h>

#include "base/array.h"

/* NumPy's. */
#define TENSOR_AXIS_LIMIT 64

struct tensor_axis {
    uint64_t size;
    /* In bytes; it may be 0 or negative. */
    int64_t stride;
};

/* The texts are outside text. */
struct argument_description {
    /* As the kernel would write it, such as `x` or `pair[0]`. NULL if there is no description. */
    const char *name;
    /* Triton's, such as "i32" or "*fp16". */
    const char *type;
    /* Of an element; 0 unless it is a tensor. The argument's address is that of its first. */
    uint64_t item_size;
    ARRAY(struct tensor_axis) axes;
    /* Of the storage that it is a view of: its size, and where in it the first element is. */
    uint64_t storage_size, storage_offset;
};

#endif
