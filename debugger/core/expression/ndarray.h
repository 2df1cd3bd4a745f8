/* Arrays of numbers. Where a function takes an array, a number counts as one of rank 0. */
#ifndef DEBUGGER_CORE_EXPRESSION_NDARRAY_H
#define DEBUGGER_CORE_EXPRESSION_NDARRAY_H

#include "debugger/core/expression/object.h"

/* -1 if a size is negative, or their product is more than any memory holds. */
int64_t layout_count(const struct array_layout *layout);
/* Whether the elements have no gaps, and are in C order. */
bool layout_is_packed(const struct array_layout *layout);
bool layout_has_shape(const struct array_layout *layout, const struct array_layout *shape);
void layout_add_axis(struct array_layout *layout, int64_t size, int64_t stride);

/* "(2,3)", as NumPy's errors have it. */
struct shape_text {
    char text[ARRAY_RANK_LIMIT * sizeof "-9223372036854775808," + sizeof "()"];
};
struct shape_text layout_text(const struct array_layout *layout);

/* Widens `shape` so that `other` can be stretched to it. False if the two do not go together. */
bool layout_broadcast(struct array_layout *shape, const struct array_layout *other);
/* The layout as one of that shape, in which it repeats. */
struct array_layout layout_stretch(const struct array_layout *layout,
                                   const struct array_layout *shape);

/* Visits the elements of a layout in C order. A struct with only its layout is at the first. */
struct walk {
    struct array_layout layout;
    int64_t index[ARRAY_RANK_LIMIT];
    /* In bytes, from the first element. */
    uint64_t offset;
};

/* Gives the offset of the element, and goes on to the next. */
int64_t walk_next(struct walk *walk);

const struct array_layout *ndarray_layout(const struct object *array);
/* The offset is one that its layout gives. This reads a selection too. */
bool ndarray_read(struct evaluation *evaluation, const struct object *array, int64_t offset,
                  struct number *number);

/* Zeros, in C order, to be filled by ndarray_put and then given to ndarray_finish. */
const struct object *ndarray_new(struct evaluation *evaluation, enum dtype dtype,
                                 const struct array_layout *shape);
void ndarray_put(const struct object *array, int64_t index, struct number number);
/* Makes a number of one that has rank 0. */
const struct object *ndarray_finish(struct evaluation *evaluation, const struct object *array);

/* Other elements of the same bytes. With rank 0 it is one element, unread. `type` may be NULL. */
const struct object *ndarray_view(struct evaluation *evaluation, const struct object *array,
                                  uint64_t offset, const struct array_layout *layout,
                                  const struct model_type *type);

/* As np.array: each number goes straight to the dtype, or with DTYPE_NONE to one that holds all. */
const struct object *ndarray_convert(struct evaluation *evaluation, const struct object *object,
                                     enum dtype dtype);
/* As np.asarray. */
const struct object *ndarray_of(struct evaluation *evaluation, const struct object *object);
/* As astype: a copy, in C order. */
const struct object *ndarray_cast(struct evaluation *evaluation, const struct object *array,
                                  enum dtype dtype);
/* The shape must have as many elements. It is a view if it can be. */
const struct object *ndarray_reshape(struct evaluation *evaluation, const struct object *array,
                                     const struct array_layout *shape);
const struct object *ndarray_ravel(struct evaluation *evaluation, const struct object *array);
const struct object *ndarray_transpose(struct evaluation *evaluation, const struct object *array);
/* The real or the imaginary parts. */
const struct object *ndarray_part(struct evaluation *evaluation, const struct object *array,
                                  bool is_imaginary);
/* The layout of a value that is stored in a target: NumPy drops leading axes of size 1, and then
 * stretches it. */
bool ndarray_fit(struct evaluation *evaluation, const struct array_layout *value,
                 const struct array_layout *target, struct array_layout *stretched);
/* Wraps a negative axis, and checks it. */
bool ndarray_axis(struct evaluation *evaluation, const struct object *axis, unsigned rank,
                  unsigned *result);

/* Applies a ufunc to what np.asarray makes of its operands. A unary one is given its own twice. */
const struct object *ndarray_apply(struct evaluation *evaluation, enum ufunc ufunc,
                                   const struct object *a, const struct object *b);
const struct object *ndarray_where(struct evaluation *evaluation, const struct object *condition,
                                   const struct object *a, const struct object *b);

#endif
