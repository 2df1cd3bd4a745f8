/* Operations that fold an array's axes. They take what np.asarray does. */
#ifndef DEBUGGER_CORE_EXPRESSION_REDUCE_H
#define DEBUGGER_CORE_EXPRESSION_REDUCE_H

#include "debugger/core/expression/object.h"

enum reduction {
    REDUCE_SUM,
    REDUCE_PROD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_NANMIN,
    REDUCE_NANMAX,
    REDUCE_ALL,
    REDUCE_ANY,
    REDUCE_ARGMIN,
    REDUCE_ARGMAX,
    REDUCE_MEAN,
};

struct reduce_options {
    /* NULL or None for all; else an integer, or a tuple of them. */
    const struct object *axis;
    /* In which to add or multiply; DTYPE_NONE for NumPy's choice. */
    enum dtype dtype;
    bool keeps_dimensions;
};

#define REDUCE_WHOLE ((struct reduce_options){.dtype = DTYPE_NONE})

const struct object *reduce(struct evaluation *evaluation, enum reduction reduction,
                            const struct object *array, struct reduce_options options);

/* `a @ b`. */
const struct object *reduce_matmul(struct evaluation *evaluation, const struct object *a,
                                   const struct object *b);

/* The dtype in which NumPy adds up elements of that one. */
enum dtype reduce_sum_dtype(enum dtype dtype);

#endif
