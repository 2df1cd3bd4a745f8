/* Triton's blocks of pointers. To an expression, one is an array of offsets with a `base`. */
#ifndef DEBUGGER_CORE_EXPRESSION_POINTER_BLOCK_H
#define DEBUGGER_CORE_EXPRESSION_POINTER_BLOCK_H

#include "base/buffer.h"
#include "debugger/core/expression/object.h"

struct pointer_base {
    /* Of the kernel's argument, and where that pointed at the launch. With no such argument these
     * are NULL and 0, and the offsets count bytes. */
    const char *name;
    uint64_t address;
    /* Of what the pointers point to. */
    enum dtype dtype;
};

/* `addresses` is an array of int64. They are counted from the argument that they are nearest to.
 */
const struct object *pointer_block_new(struct evaluation *evaluation,
                                       const struct object *addresses, enum dtype dtype);

/* Whether the operands are a block of pointers and anything, or a pointer and an array. */
bool pointer_block_applies(enum ufunc ufunc, const struct object *a, const struct object *b);
/* Adds or subtracts offsets, or subtracts pointers. */
const struct object *pointer_block_apply(struct evaluation *evaluation, enum ufunc ufunc,
                                         const struct object *a, const struct object *b);

/* As tl.load, of a pointer or a block of them. `mask` and `other` may be NULL. */
const struct object *pointer_block_load(struct evaluation *evaluation,
                                        const struct object *pointers, const struct object *mask,
                                        const struct object *other);

/* Appends " (offsets into x_ptr)" for a block of pointers, and the like for a pointer of Triton's.
 */
void pointer_block_explain(struct evaluation *evaluation, const struct object *object,
                           struct buffer *text);

#endif
