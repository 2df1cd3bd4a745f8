#include "debugger/core/expression/ndarray.h"

#include <inttypes.h>
#include <stdio.h>

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/expression.h"
#include "debugger/core/expression/stored.h"

int64_t layout_count(const struct array_layout *layout)
{
    const int64_t limit = INT64_C(1) << 56;
    int64_t count = 1;
    bool is_empty = false;
    for (unsigned i = 0; i < layout->rank; i++) {
        int64_t size = layout->shape[i];
        if (size < 0 || __builtin_mul_overflow(count, size ? size : 1, &count) || count > limit)
            return -1;
        is_empty |= size == 0;
    }
    return is_empty ? 0 : count;
}

bool layout_is_packed(const struct array_layout *layout)
{
    struct array_layout packed = *layout;
    array_layout_pack(&packed, ARRAY_ORDER_C);
    for (unsigned i = 0; i < layout->rank; i++)
        if (layout->shape[i] > 1 && layout->strides[i] != packed.strides[i])
            return false;
    return true;
}

bool layout_has_shape(const struct array_layout *layout, const struct array_layout *shape)
{
    return layout->rank == shape->rank &&
           memcmp(layout->shape, shape->shape, shape->rank * sizeof *shape->shape) == 0;
}

void layout_add_axis(struct array_layout *layout, int64_t size, int64_t stride)
{
    layout->shape[layout->rank] = size;
    layout->strides[layout->rank++] = stride;
}

struct shape_text layout_text(const struct array_layout *layout)
{
    struct shape_text shape = {"("};
    size_t used = 1;
    for (unsigned i = 0; i < layout->rank; i++)
        used +=
            snprintf(shape.text + used, sizeof shape.text - used, "%" PRId64 ",", layout->shape[i]);
    memcpy(shape.text + used - (layout->rank > 1), ")", sizeof ")");
    return shape;
}

bool layout_broadcast(struct array_layout *shape, const struct array_layout *other)
{
    struct array_layout wide = {.rank = shape->rank > other->rank ? shape->rank : other->rank};
    for (unsigned back = 1; back <= wide.rank; back++) {
        int64_t a = back <= shape->rank ? shape->shape[shape->rank - back] : 1;
        int64_t b = back <= other->rank ? other->shape[other->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        wide.shape[wide.rank - back] = a == 1 ? b : a;
    }
    *shape = wide;
    return true;
}

struct array_layout layout_stretch(const struct array_layout *layout,
                                   const struct array_layout *shape)
{
    struct array_layout stretched = *shape;
    for (unsigned back = 1; back <= shape->rank; back++) {
        bool repeats = back > layout->rank || layout->shape[layout->rank - back] == 1;
        stretched.strides[shape->rank - back] = repeats ? 0 : layout->strides[layout->rank - back];
    }
    return stretched;
}

int64_t walk_next(struct walk *walk)
{
    uint64_t offset = walk->offset;
    for (unsigned i = walk->layout.rank; i-- > 0;) {
        walk->offset += (uint64_t)walk->layout.strides[i];
        if (++walk->index[i] < walk->layout.shape[i])
            break;
        walk->offset -= (uint64_t)walk->index[i] * (uint64_t)walk->layout.strides[i];
        walk->index[i] = 0;
    }
    return (int64_t)offset;
}

const struct array_layout *ndarray_layout(const struct object *array)
{
    static const struct array_layout scalar;
    return array->kind == OBJECT_NUMBER ? &scalar : &array->layout;
}

bool ndarray_read(struct evaluation *evaluation, const struct object *array, int64_t offset,
                  struct number *number)
{
    uint8_t bytes[2 * sizeof(double)];
    if (array->kind == OBJECT_NUMBER) {
        *number = array->number;
        return true;
    }
    if (array->kind == OBJECT_SELECTION)
        offset = array->offsets[offset / array->layout.item_size];
    if (!origin_read(evaluation, &array->origin, offset, bytes, dtypes[array->dtype].size))
        return false;
    *number = number_load(bytes, array->dtype);
    return true;
}

const struct object *ndarray_new(struct evaluation *evaluation, enum dtype dtype,
                                 const struct array_layout *shape)
{
    int64_t count = layout_count(shape), size = dtypes[dtype].size;
    if (count < 0 || count > EXPRESSION_ELEMENT_LIMIT)
        return RAISE(evaluation, "MemoryError: an array of shape %s is too large to compute here",
                     layout_text(shape).text);
    if (!evaluation_spend(evaluation, count * ((size + 3) / 4)))
        return NULL;
    struct object array = {OBJECT_ARRAY, .dtype = dtype, .layout = *shape};
    array.origin =
        (struct origin){ORIGIN_COMPUTED, .bytes = evaluation_alloc(evaluation, count, size)};
    array.layout.item_size = size;
    array_layout_pack(&array.layout, ARRAY_ORDER_C);
    return array.origin.bytes ? object_new(evaluation, array) : NULL;
}

void ndarray_put(const struct object *array, int64_t index, struct number number)
{
    number_store(number_cast(number, array->dtype),
                 array->origin.bytes + index * array->layout.item_size);
}

const struct object *ndarray_finish(struct evaluation *evaluation, const struct object *array)
{
    return array && !array->layout.rank
               ? object_of_number(evaluation, number_load(array->origin.bytes, array->dtype))
               : array;
}

const struct object *ndarray_view(struct evaluation *evaluation, const struct object *array,
                                  uint64_t offset, const struct array_layout *layout,
                                  const struct model_type *type)
{
    struct object view = {layout->rank ? OBJECT_ARRAY : OBJECT_STORED,
                          origin_at(array->origin, offset), array->dtype, type, .layout = *layout};
    view.layout.item_size = dtypes[array->dtype].size;
    view.base = layout->rank ? array->base : NULL;
    return object_new(evaluation, view);
}

/* Finds the shape of nested sequences from their first items. */
static bool measure(struct evaluation *evaluation, const struct object *object,
                    struct array_layout *shape)
{
    for (; object && object_is_sequence(object); object = object->count ? object->items[0] : NULL) {
        if (shape->rank == ARRAY_RANK_LIMIT)
            break;
        layout_add_axis(shape, (int64_t)object->count, 0);
    }
    unsigned rank = object && object->kind == OBJECT_ARRAY ? object->layout.rank : 0;
    if (shape->rank + rank > ARRAY_RANK_LIMIT || (object && object_is_sequence(object)))
        return error_set(evaluation->error, "ValueError: an array has at most %d dimensions here",
                         ARRAY_RANK_LIMIT);
    for (unsigned i = 0; i < rank; i++)
        layout_add_axis(shape, object->layout.shape[i], 0);
    return true;
}

static bool promote_to_hold(struct evaluation *evaluation, const struct object *item,
                            enum dtype *dtype)
{
    enum dtype own = item->kind == OBJECT_ARRAY ? item->dtype : number_dtype(item->number);
    if (own == DTYPE_NONE)
        return error_set(evaluation->error,
                         "OverflowError: Python int too large to convert to C long");
    *dtype = *dtype == DTYPE_NONE ? own : dtype_promote(*dtype, own);
    return true;
}

/* Checks that an item fits the shape from `axis` on, and promotes `dtype`, if any, to hold it. */
static bool survey(struct evaluation *evaluation, const struct object *item,
                   const struct array_layout *shape, unsigned axis, enum dtype *dtype)
{
    bool fits = false;
    if (object_is_sequence(item)) {
        fits = axis < shape->rank && shape->shape[axis] == (int64_t)item->count;
        for (size_t i = 0; fits && i < item->count; i++)
            if (!evaluation_spend(evaluation, 1) ||
                !survey(evaluation, item->items[i], shape, axis + 1, dtype))
                return false;
    } else if (object_is_numeric(item)) {
        const struct array_layout *own = ndarray_layout(item);
        if (dtype && !promote_to_hold(evaluation, item, dtype))
            return false;
        fits = axis + own->rank == shape->rank &&
               memcmp(own->shape, shape->shape + axis, own->rank * sizeof *own->shape) == 0;
    } else {
        return error_set(evaluation->error, "TypeError: must be a number or an array, not '%s'",
                         object_type_name(item));
    }
    return fits || error_set(evaluation->error,
                             "ValueError: setting an array element with a sequence. The requested "
                             "array has an inhomogeneous shape");
}

static bool copy_into(struct evaluation *evaluation, const struct object *item,
                      const struct object *array, int64_t *index)
{
    if (object_is_sequence(item)) {
        for (size_t i = 0; i < item->count; i++)
            if (!copy_into(evaluation, item->items[i], array, index))
                return false;
        return true;
    }
    struct walk walk = {.layout = *ndarray_layout(item)};
    struct number number;
    for (int64_t left = layout_count(&walk.layout); left > 0; left--) {
        if (!ndarray_read(evaluation, item, walk_next(&walk), &number) ||
            (dtype_is_python(number.dtype) &&
             !number_convert(number, array->dtype, &number, evaluation->error)))
            return false;
        ndarray_put(array, (*index)++, number);
    }
    return true;
}

static const struct object *copy_as(struct evaluation *evaluation, const struct object *object,
                                    enum dtype dtype, const struct array_layout *shape)
{
    const struct object *array = ndarray_new(evaluation, dtype, shape);
    return array && copy_into(evaluation, object, array, &(int64_t){0})
               ? ndarray_finish(evaluation, array)
               : NULL;
}

const struct object *ndarray_convert(struct evaluation *evaluation, const struct object *object,
                                     enum dtype dtype)
{
    struct array_layout shape = {0};
    if (!object || !measure(evaluation, object, &shape) ||
        !survey(evaluation, object, &shape, 0, dtype == DTYPE_NONE ? &dtype : NULL))
        return NULL;
    return copy_as(evaluation, object, dtype == DTYPE_NONE ? DTYPE_FLOAT64 : dtype, &shape);
}

const struct object *ndarray_of(struct evaluation *evaluation, const struct object *object)
{
    if (!object || object->kind == OBJECT_ARRAY ||
        (object->kind == OBJECT_NUMBER && !dtype_is_python(object->dtype)))
        return object;
    return ndarray_convert(evaluation, object, DTYPE_NONE);
}

const struct object *ndarray_cast(struct evaluation *evaluation, const struct object *array,
                                  enum dtype dtype)
{
    return array ? copy_as(evaluation, array, dtype, ndarray_layout(array)) : NULL;
}

const struct object *ndarray_reshape(struct evaluation *evaluation, const struct object *array,
                                     const struct array_layout *shape)
{
    if (!array)
        return NULL;
    if (array->kind != OBJECT_ARRAY || !layout_is_packed(&array->layout))
        return copy_as(evaluation, array, array->dtype, shape);
    struct array_layout layout = *shape;
    layout.item_size = array->layout.item_size;
    array_layout_pack(&layout, ARRAY_ORDER_C);
    return object_load(evaluation, ndarray_view(evaluation, array, 0, &layout, NULL));
}

const struct object *ndarray_ravel(struct evaluation *evaluation, const struct object *array)
{
    if (!array || ndarray_layout(array)->rank == 1)
        return array;
    return ndarray_reshape(
        evaluation, array,
        &(struct array_layout){1, .shape = {layout_count(ndarray_layout(array))}});
}

const struct object *ndarray_transpose(struct evaluation *evaluation, const struct object *array)
{
    if (!array || array->kind == OBJECT_NUMBER)
        return array;
    struct array_layout layout = {0};
    for (unsigned i = array->layout.rank; i-- > 0;)
        layout_add_axis(&layout, array->layout.shape[i], array->layout.strides[i]);
    return ndarray_view(evaluation, array, 0, &layout, NULL);
}

const struct object *ndarray_part(struct evaluation *evaluation, const struct object *array,
                                  bool is_imaginary)
{
    if (!array)
        return NULL;
    struct object part = *array;
    part.dtype = array->dtype == DTYPE_PYTHON_BOOL ? DTYPE_PYTHON_INT : dtype_real(array->dtype);
    bool is_complex = dtype_is_complex(array->dtype);
    if (array->kind == OBJECT_NUMBER) {
        struct number imaginary = number_of_float(is_complex ? array->number.imag : 0);
        return object_of_number(evaluation,
                                number_cast(is_imaginary ? imaginary : array->number, part.dtype));
    }
    if (is_imaginary && !is_complex)
        return ndarray_new(evaluation, array->dtype, &array->layout);
    return ndarray_view(evaluation, &part, is_imaginary ? dtypes[part.dtype].size : 0,
                        &array->layout, NULL);
}

bool ndarray_axis(struct evaluation *evaluation, const struct object *axis, unsigned rank,
                  unsigned *result)
{
    int64_t index;
    if (!object_as_index(evaluation, axis, &index))
        return false;
    if (index < -(int64_t)rank || index >= rank)
        return error_set(evaluation->error,
                         "AxisError: axis %" PRId64 " is out of bounds for array of dimension %u",
                         index, rank);
    *result = (unsigned)(index < 0 ? index + rank : index);
    return true;
}

bool ndarray_fit(struct evaluation *evaluation, const struct array_layout *value,
                 const struct array_layout *target, struct array_layout *stretched)
{
    struct array_layout trimmed = {0}, wide = *target;
    for (unsigned i = 0; i < value->rank; i++)
        if (trimmed.rank || value->shape[i] != 1)
            layout_add_axis(&trimmed, value->shape[i], value->strides[i]);
    if (!layout_broadcast(&wide, &trimmed) || !layout_has_shape(&wide, target))
        return error_set(evaluation->error,
                         "ValueError: could not broadcast input array from shape %s into shape %s",
                         layout_text(value).text, layout_text(target).text);
    *stretched = layout_stretch(&trimmed, target);
    return true;
}

static enum dtype dtype_beside(const struct object *operand, const struct object *other,
                               bool prefers_signed)
{
    if (operand->kind != OBJECT_NUMBER || other->kind != OBJECT_ARRAY)
        return operand->dtype;
    enum dtype dtype = number_dtype_beside(operand->number, other->dtype);
    bool widens =
        dtypes[other->dtype].kind == KIND_INTEGER && dtypes[dtype].size > dtypes[other->dtype].size;
    return prefers_signed && widens ? number_dtype_beside(operand->number, DTYPE_INT8) : dtype;
}

static const struct object *operand_of(struct evaluation *evaluation, enum ufunc ufunc,
                                       const struct object *operand, const struct object *other)
{
    if (operand->kind != OBJECT_NUMBER || !object_is_numeric(other))
        return ndarray_of(evaluation, operand);
    struct number number = operand->number;
    return arithmetic_admit(ufunc, &number, other->dtype, evaluation->error)
               ? object_of_number(evaluation, number_cast(number, number_dtype(number)))
               : NULL;
}

/* Sets each walk to visit an operand in the shape that they all stretch to. */
static bool broadcast(struct evaluation *evaluation, const struct object *const *operands,
                      struct walk *walks, unsigned count)
{
    struct array_layout shape = {0};
    for (unsigned i = 0; i < count; i++)
        if (!layout_broadcast(&shape, ndarray_layout(operands[i])))
            return error_set(
                evaluation->error,
                "ValueError: operands could not be broadcast together with shapes %s %s",
                layout_text(&shape).text, layout_text(&operands[i]->layout).text);
    for (unsigned i = 0; i < count; i++)
        walks[i] = (struct walk){.layout = layout_stretch(ndarray_layout(operands[i]), &shape)};
    return true;
}

const struct object *ndarray_apply(struct evaluation *evaluation, enum ufunc ufunc,
                                   const struct object *a, const struct object *b)
{
    if (!a || !b || !(a = operand_of(evaluation, ufunc, a, b)) ||
        !(b = ufunc_is_unary(ufunc) ? a : operand_of(evaluation, ufunc, b, a)))
        return NULL;
    struct loop loop;
    struct walk walks[2];
    bool searches = ufunc_searches_loops(ufunc);
    if (!ufunc_find_loop(ufunc, dtype_beside(a, b, searches), dtype_beside(b, a, searches), &loop,
                         evaluation->error) ||
        !broadcast(evaluation, (const struct object *[]){a, b}, walks, 2))
        return NULL;
    const struct object *result = ndarray_new(evaluation, loop.result, &walks[0].layout);
    for (int64_t i = 0, count = result ? layout_count(&result->layout) : 0; i < count; i++) {
        struct number x, y;
        if (!ndarray_read(evaluation, a, walk_next(&walks[0]), &x) ||
            !ndarray_read(evaluation, b, walk_next(&walks[1]), &y) ||
            !loop_apply(&loop, x, y, &x, evaluation->error))
            return NULL;
        ndarray_put(result, i, x);
    }
    return ndarray_finish(evaluation, result);
}

const struct object *ndarray_where(struct evaluation *evaluation, const struct object *condition,
                                   const struct object *a, const struct object *b)
{
    struct walk walks[3];
    if (!(condition = ndarray_of(evaluation, condition)) || !(a = ndarray_of(evaluation, a)) ||
        !(b = ndarray_of(evaluation, b)) ||
        !broadcast(evaluation, (const struct object *[]){condition, a, b}, walks, 3))
        return NULL;
    enum dtype dtype = dtype_promote(dtype_beside(a, b, false), dtype_beside(b, a, false));
    const struct object *result = ndarray_new(evaluation, dtype, &walks[0].layout);
    for (int64_t i = 0, count = result ? layout_count(&result->layout) : 0; i < count; i++) {
        int64_t in_a = walk_next(&walks[1]), in_b = walk_next(&walks[2]);
        struct number number;
        if (!ndarray_read(evaluation, condition, walk_next(&walks[0]), &number) ||
            !(number_is_true(number) ? ndarray_read(evaluation, a, in_a, &number)
                                     : ndarray_read(evaluation, b, in_b, &number)))
            return NULL;
        ndarray_put(result, i, number);
    }
    return ndarray_finish(evaluation, result);
}
