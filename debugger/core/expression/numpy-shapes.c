/* NumPy's functions and methods that make arrays, or rearrange them. */
#include <inttypes.h>
#include <math.h>

#include "base/array.h"
#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/names.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/reduce.h"
#include "debugger/core/expression/stored.h"
#include "debugger/core/expression/subscript.h"

/* ---- Shapes ---- */

static const struct object *attribute(const struct call *call)
{
    const struct object *value = call->arguments[0];
    return name_find_attribute(call->evaluation,
                               value->kind == OBJECT_NUMBER ? value : call_array(call, 0),
                               call->function->name);
}

/* From `2, 3` or from `(2, 3)`, as a tuple of the remaining arguments has them. */
static bool read_shape(struct evaluation *evaluation, const struct object *sizes,
                       struct array_layout *shape)
{
    if (object_is_sequence(sizes) && sizes->count == 1 && object_is_sequence(sizes->items[0]))
        sizes = sizes->items[0];
    size_t count = object_is_sequence(sizes) ? sizes->count : 1;
    if (count > ARRAY_RANK_LIMIT)
        return error_set(evaluation->error, "ValueError: an array has at most %d dimensions here",
                         ARRAY_RANK_LIMIT);
    *shape = (struct array_layout){.rank = (unsigned)count};
    for (size_t i = 0; i < count; i++)
        if (!object_as_index(evaluation, object_is_sequence(sizes) ? sizes->items[i] : sizes,
                             &shape->shape[i]))
            return false;
    return true;
}

/* Fortran's order is C's order of the transpose. The order is the argument at that index. */
static const struct object *reshape_in_order(const struct call *call, const struct object *array,
                                             const struct array_layout *shape, size_t index)
{
    struct evaluation *e = call->evaluation;
    const struct object *order = call->arguments[index];
    const char *letter = !call_has(call, index)         ? "C"
                         : order->kind == OBJECT_STRING ? order->text
                                                        : "";
    if (strcmp(letter, "C") == 0)
        return shape->rank == 1 ? ndarray_ravel(e, array) : ndarray_reshape(e, array, shape);
    if (strcmp(letter, "F") != 0)
        return RAISE(e, "ValueError: order must be 'C' or 'F' here");
    struct array_layout reversed = {0};
    for (unsigned i = shape->rank; i-- > 0;)
        layout_add_axis(&reversed, shape->shape[i], 0);
    return ndarray_transpose(e, ndarray_reshape(e, ndarray_transpose(e, array), &reversed));
}

static const struct object *reshape(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    struct array_layout wanted;
    if (!array || !read_shape(call->evaluation, call->arguments[1], &wanted))
        return NULL;
    struct array_layout shape = wanted;
    int64_t count = layout_count(ndarray_layout(array)), *unknown = shape.shape;
    while (unknown < shape.shape + shape.rank && *unknown >= 0)
        unknown++;
    if (unknown < shape.shape + shape.rank) {
        *unknown = 1;
        *unknown = layout_count(&shape) > 0 ? count / layout_count(&shape) : -1;
    }
    if (layout_count(&shape) != count)
        return RAISE(call->evaluation,
                     "ValueError: cannot reshape array of size %" PRId64 " into shape %s", count,
                     layout_text(&wanted).text);
    return reshape_in_order(call, array, &shape, 2);
}

static const struct object *transpose(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *array = call_array(call, 0);
    struct array_layout order, layout = {0};
    if (!array || !read_shape(evaluation, call->arguments[call_has(call, 2) ? 2 : 1], &order))
        return NULL;
    if (order.rank == 0)
        return ndarray_transpose(evaluation, array);
    if (order.rank != ndarray_layout(array)->rank)
        return RAISE(evaluation, "ValueError: axes don't match array");
    for (unsigned i = 0, axis, seen = 0; i < order.rank; i++, seen |= 1U << axis) {
        const struct object *index = object_of_int(evaluation, order.shape[i]);
        if (!index || !ndarray_axis(evaluation, index, order.rank, &axis))
            return NULL;
        if (seen >> axis & 1)
            return RAISE(evaluation, "ValueError: repeated axis in transpose");
        layout_add_axis(&layout, array->layout.shape[axis], array->layout.strides[axis]);
    }
    return ndarray_view(evaluation, array, 0, &layout, NULL);
}

static const struct object *ravel(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    struct array_layout line = {1, .shape = {array ? layout_count(ndarray_layout(array)) : 0}};
    return reshape_in_order(call, array, &line, 1);
}

static const struct object *flatten(const struct call *call)
{
    return ndarray_convert(call->evaluation, ravel(call), DTYPE_NONE);
}

static const struct object *squeeze(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    struct array_layout layout = {0};
    if (!array || array->kind == OBJECT_NUMBER)
        return array;
    for (unsigned i = 0; i < array->layout.rank; i++)
        if (array->layout.shape[i] != 1)
            layout_add_axis(&layout, array->layout.shape[i], array->layout.strides[i]);
    return ndarray_view(call->evaluation, array, 0, &layout, NULL);
}

static const struct object *flip(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    unsigned axis = 0;
    if (!array || !call_read_axis(call, 1, ndarray_layout(array)->rank, &axis))
        return NULL;
    if (array->kind == OBJECT_NUMBER)
        return array;
    struct array_layout layout = array->layout;
    uint64_t offset = 0;
    for (unsigned end = call_has(call, 1) ? axis + 1 : layout.rank; axis < end; axis++) {
        offset += (uint64_t)(layout.shape[axis] - 1) * (uint64_t)layout.strides[axis];
        layout.strides[axis] = (int64_t)(0 - (uint64_t)layout.strides[axis]);
    }
    return ndarray_view(call->evaluation, array, offset, &layout, NULL);
}

/* The one that is `offset` columns right of a matrix's main diagonal. */
static const struct object *diagonal_of(struct evaluation *evaluation, const struct object *matrix,
                                        int64_t offset)
{
    const struct array_layout *whole = &matrix->layout;
    int64_t rows = whole->shape[0] + (offset < 0 ? offset : 0),
            columns = whole->shape[1] - (offset > 0 ? offset : 0);
    int64_t size = rows < columns ? rows : columns;
    struct array_layout layout = {0};
    layout_add_axis(&layout, size < 0 ? 0 : size,
                    (int64_t)((uint64_t)whole->strides[0] + (uint64_t)whole->strides[1]));
    return ndarray_view(evaluation, matrix,
                        (uint64_t)imaxabs(offset) * (uint64_t)whole->strides[offset > 0], &layout,
                        NULL);
}

/* The variant says that it is the trace. */
static const struct object *diagonal(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    int64_t offset = 0;
    if (!array || !call_read_integer(call, 1, &offset))
        return NULL;
    if (ndarray_layout(array)->rank != 2)
        return RAISE(call->evaluation, "ValueError: %s() takes a matrix here",
                     call->function->name);
    array = diagonal_of(call->evaluation, array, offset);
    return call->function->variant ? reduce(call->evaluation, REDUCE_SUM, array, REDUCE_WHOLE)
                                   : array;
}

static const struct object *nonzero(const struct call *call)
{
    return subscript_nonzero(call->evaluation, call_array(call, 0));
}

static const struct object *flatnonzero(const struct call *call)
{
    const struct object *axes = subscript_nonzero(call->evaluation, ravel(call));
    return axes ? axes->items[0] : NULL;
}

static const struct object *argwhere(const struct call *call)
{
    return ndarray_transpose(call->evaluation, ndarray_of(call->evaluation, nonzero(call)));
}

static const struct object *unravel_index(const struct call *call)
{
    struct array_layout shape;
    int64_t index;
    if (!object_as_index(call->evaluation, call->arguments[0], &index) ||
        !read_shape(call->evaluation, call->arguments[1], &shape))
        return NULL;
    if (index < 0 || index >= layout_count(&shape))
        return RAISE(call->evaluation,
                     "ValueError: index %" PRId64 " is out of bounds for array with size %" PRId64,
                     index, layout_count(&shape));
    int64_t indices[ARRAY_RANK_LIMIT];
    for (unsigned i = shape.rank; i-- > 0; index /= shape.shape[i])
        indices[i] = index % shape.shape[i];
    return object_of_ints(call->evaluation, indices, shape.rank);
}

/* ---- Joining ---- */

/* Fills a view of a new array from another, which stretches to its shape. */
static bool fill(struct evaluation *evaluation, const struct object *target,
                 const struct object *source)
{
    struct walk from = {0};
    if (!target || !source ||
        !ndarray_fit(evaluation, ndarray_layout(source), &target->layout, &from.layout))
        return false;
    struct walk to = {target->layout, .offset = target->origin.position};
    for (int64_t left = layout_count(&to.layout); left > 0; left--) {
        struct number number;
        if (!ndarray_read(evaluation, source, walk_next(&from), &number))
            return false;
        ndarray_put(target, walk_next(&to) / to.layout.item_size, number);
    }
    return true;
}

static const struct object *stack(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *parts = subscript_iterate(evaluation, call->arguments[0]);
    if (parts && !parts->count)
        return RAISE(evaluation, "ValueError: need at least one array to stack");
    const struct object *array = ndarray_of(evaluation, parts);
    struct array_layout layout = {0};
    unsigned axis = 0;
    if (!array || !call_read_axis(call, 1, array->layout.rank, &axis))
        return NULL;
    for (unsigned i = 0; i < array->layout.rank; i++) {
        unsigned from = i == axis ? 0 : i + (i < axis);
        layout_add_axis(&layout, array->layout.shape[from], array->layout.strides[from]);
    }
    return ndarray_view(evaluation, array, 0, &layout, NULL);
}

/* The items of the first argument as arrays, which are flat if the axis is None. */
static const struct object *arrays_to_join(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *parts = subscript_iterate(evaluation, call->arguments[0]);
    if (parts && !parts->count)
        return RAISE(evaluation, "ValueError: need at least one array to concatenate");
    const struct object **arrays = parts ? object_new_items(evaluation, parts->count) : NULL;
    for (size_t i = 0; arrays && i < parts->count; i++) {
        arrays[i] = ndarray_of(evaluation, parts->items[i]);
        if (call->arguments[1] && !call_has(call, 1))
            arrays[i] = ndarray_ravel(evaluation, arrays[i]);
        if (!arrays[i] || arrays[i]->kind == OBJECT_NUMBER)
            return arrays[i] ? RAISE(evaluation,
                                     "ValueError: zero-dimensional arrays cannot be concatenated")
                             : NULL;
    }
    return arrays ? object_of_items(evaluation, OBJECT_LIST, arrays, parts->count) : NULL;
}

static const struct object *room_to_join(struct evaluation *evaluation, const struct object *parts,
                                         unsigned axis)
{
    struct array_layout shape = parts->items[0]->layout;
    enum dtype dtype = parts->items[0]->dtype;
    for (size_t i = 1; i < parts->count && layout_count(&shape) >= 0; i++) {
        const struct object *part = parts->items[i];
        int64_t size = shape.shape[axis];
        shape.shape[axis] = part->layout.shape[axis];
        if (!layout_has_shape(&part->layout, &shape))
            return RAISE(evaluation, "ValueError: all the input array dimensions except for the "
                                     "concatenation axis must match exactly");
        shape.shape[axis] += size;
        dtype = dtype_promote(dtype, part->dtype);
    }
    return ndarray_new(evaluation, dtype, &shape);
}

static const struct object *concatenate(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *parts = arrays_to_join(call);
    unsigned axis = 0;
    if (!parts || !call_read_axis(call, 1, parts->items[0]->layout.rank, &axis))
        return NULL;
    const struct object *result = room_to_join(evaluation, parts, axis);
    for (size_t i = 0, offset = 0; result && i < parts->count; i++) {
        struct array_layout room = result->layout;
        room.shape[axis] = parts->items[i]->layout.shape[axis];
        if (!fill(evaluation, ndarray_view(evaluation, result, offset, &room, NULL),
                  parts->items[i]))
            return NULL;
        offset += room.shape[axis] * room.strides[axis];
    }
    return result;
}

/* ---- Making and converting ---- */

static const struct object *convert(const struct call *call)
{
    enum dtype dtype = DTYPE_NONE;
    return call_read_dtype(call, 1, &dtype)
               ? ndarray_convert(call->evaluation, call->arguments[0], dtype)
               : NULL;
}

static const struct object *astype(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    enum dtype dtype = array ? array->dtype : DTYPE_NONE;
    return array && call_read_dtype(call, 1, &dtype) ? ndarray_cast(call->evaluation, array, dtype)
                                                     : NULL;
}

/* The same bytes as another dtype. */
static const struct object *view(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *array = call_array(call, 0);
    enum dtype dtype = array ? array->dtype : DTYPE_NONE;
    if (!array || !call_read_dtype(call, 1, &dtype))
        return NULL;
    if (dtypes[dtype].size != dtypes[array->dtype].size)
        return RAISE(evaluation, "ValueError: view() takes a dtype of the same size here");
    /* The program's own bytes are read again, since reading a float changes a signalling NaN. */
    const struct object *bytes = array->kind == OBJECT_ARRAY || array->origin.kind != ORIGIN_NONE
                                     ? array
                                     : ndarray_ravel(evaluation, array);
    struct object other = {OBJECT_ARRAY, .dtype = dtype};
    if (!bytes)
        return NULL;
    other.origin = bytes->origin;
    return ndarray_view(evaluation, &other, 0, ndarray_layout(array), NULL);
}

/* The argument at that index may give another dtype. */
static const struct object *filled(const struct call *call, const struct array_layout *shape,
                                   const struct object *value, size_t index, enum dtype dtype)
{
    struct evaluation *evaluation = call->evaluation;
    if (!value || !call_read_dtype(call, index, &dtype))
        return NULL;
    for (unsigned i = 0; i < shape->rank; i++)
        if (shape->shape[i] < 0)
            return RAISE(evaluation, "ValueError: negative dimensions are not allowed");
    const struct object *array = ndarray_new(evaluation, dtype, shape);
    return fill(evaluation, array, value) ? ndarray_finish(evaluation, array) : NULL;
}

static const struct object *constant(const struct call *call)
{
    struct array_layout shape;
    return read_shape(call->evaluation, call->arguments[0], &shape)
               ? filled(call, &shape, object_of_int(call->evaluation, call->function->variant), 1,
                        DTYPE_FLOAT64)
               : NULL;
}

static const struct object *constant_like(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    return array ? filled(call, ndarray_layout(array),
                          object_of_int(call->evaluation, call->function->variant), 1, array->dtype)
                 : NULL;
}

static const struct object *full(const struct call *call)
{
    const struct object *value = call_array(call, 1);
    struct array_layout shape;
    return value && read_shape(call->evaluation, call->arguments[0], &shape)
               ? filled(call, &shape, value, 2, value->dtype)
               : NULL;
}

static const struct object *eye(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    struct array_layout shape = {.rank = 2};
    int64_t offset = 0;
    if (!object_as_index(e, call->arguments[0], &shape.shape[0]) ||
        !call_read_integer(call, call_has(call, 1), &shape.shape[1]) ||
        !call_read_integer(call, 2, &offset))
        return NULL;
    const struct object *array = filled(call, &shape, object_of_int(e, 0), 3, DTYPE_FLOAT64);
    return array && fill(e, diagonal_of(e, array, offset), object_of_int(e, 1)) ? array : NULL;
}

/* Reads start, stop and step as Python's numbers, and promotes the dtype to hold them. */
static bool read_bounds(const struct call *call, size_t count, struct number *bounds,
                        enum dtype *dtype)
{
    for (size_t i = 0; i < count; i++) {
        const struct object *bound = call->arguments[i];
        if (!bound)
            continue;
        if (bound->kind != OBJECT_NUMBER || dtype_is_complex(bound->dtype) ||
            number_dtype(bound->number) == DTYPE_NONE)
            return error_set(call->evaluation->error,
                             "TypeError: %s() takes real numbers of up to 64 bits here",
                             call->function->name);
        *dtype = dtype_promote(*dtype, number_dtype(bound->number));
        bounds[i == 0 && !call->arguments[1] ? 1 : i] =
            number_cast(bound->number, dtype_python(bound->dtype));
    }
    return true;
}

static const struct object *progression(struct evaluation *evaluation, struct number start,
                                        struct number step, int64_t count)
{
    const struct object *array =
        ndarray_new(evaluation, start.dtype, &(struct array_layout){1, .shape = {count}});
    for (int64_t i = 0; array && i < count; i++) {
        struct number distance =
            ufunc_apply(UFUNC_MULTIPLY, number_cast(number_of_int(i), start.dtype), step);
        ndarray_put(array, i, i ? ufunc_apply(UFUNC_ADD, start, distance) : start);
    }
    return array;
}

static const struct object *arange(const struct call *call)
{
    struct error *error = call->evaluation->error;
    struct number bounds[] = {number_of_int(0), number_of_int(0), number_of_int(1)}, count, second;
    enum dtype dtype = DTYPE_INT64;
    if (!read_bounds(call, COUNT_OF(bounds), bounds, &dtype) || !call_read_dtype(call, 3, &dtype) ||
        !arithmetic_in_python(UFUNC_SUBTRACT, bounds[1], bounds[0], &count, error) ||
        !arithmetic_in_python(UFUNC_DIVIDE, count, bounds[2], &count, error) ||
        !arithmetic_in_python(UFUNC_ADD, bounds[0], bounds[2], &second, error))
        return NULL;
    if (isnan(count.real))
        return RAISE(call->evaluation, "ValueError: arange: cannot compute length");
    /* NumPy takes the step from the first two elements. */
    struct number start = number_cast(bounds[0], dtype);
    return progression(call->evaluation, start,
                       ufunc_apply(UFUNC_SUBTRACT, number_cast(second, dtype), start),
                       (int64_t)fmin(0x1p62, fmax(0, ceil(count.real))));
}

static const struct object *linspace(const struct call *call)
{
    struct number bounds[] = {number_of_int(0), number_of_int(0)};
    int64_t count = 50;
    bool has_end = true;
    if (!read_bounds(call, COUNT_OF(bounds), bounds, &(enum dtype){DTYPE_FLOAT64}) ||
        !call_read_integer(call, 2, &count) || !call_read_truth(call, 3, &has_end))
        return NULL;
    if (count < 0)
        return RAISE(call->evaluation,
                     "ValueError: Number of samples, %" PRId64 ", must be non-negative.", count);
    struct number start = number_cast(bounds[0], DTYPE_FLOAT64),
                  stop = number_cast(bounds[1], DTYPE_FLOAT64), step = start;
    step.real = (stop.real - start.real) / (double)(count - has_end);
    const struct object *array = progression(call->evaluation, start, step, count);
    if (array && has_end && count > 1)
        ndarray_put(array, count - 1, stop);
    return array;
}

static const struct object *describe(const struct call *call)
{
    enum dtype dtype = DTYPE_FLOAT64;
    return call_read_dtype(call, 0, &dtype)
               ? object_new(call->evaluation, (struct object){OBJECT_DTYPE, .dtype = dtype})
               : NULL;
}

/* The variant is the kind of dtype that it takes. */
static const struct object *limits(const struct call *call)
{
    const struct object *dtype = describe(call);
    if (dtype && (int)dtypes[dtype_real(dtype->dtype)].kind != call->function->variant)
        return RAISE(call->evaluation, "ValueError: %s() does not take %s", call->function->name,
                     dtypes[dtype->dtype].name);
    return dtype ? object_new(call->evaluation,
                              (struct object){OBJECT_LIMITS, .dtype = dtype_real(dtype->dtype)})
                 : NULL;
}

static const struct object *list_of(struct evaluation *evaluation, const struct object *array)
{
    if (array && array->kind == OBJECT_NUMBER)
        return object_of_number(evaluation, number_cast(array->number, dtype_python(array->dtype)));
    const struct object *rows = subscript_iterate(evaluation, array);
    const struct object **items = rows ? object_new_items(evaluation, rows->count) : NULL;
    for (size_t i = 0; items && i < rows->count; i++)
        if (!(items[i] = list_of(evaluation, rows->items[i])))
            return NULL;
    return items ? object_of_items(evaluation, OBJECT_LIST, items, rows->count) : NULL;
}

static const struct object *tolist(const struct call *call)
{
    return list_of(call->evaluation, call->arguments[0]);
}

static const struct object *item(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *array = call_array(call, 0), *index = call->arguments[1];
    if (index->count == 1 && index->items[0]->kind == OBJECT_TUPLE)
        index = index->items[0];
    if (index->count)
        array = object_load(evaluation,
                            subscript(evaluation,
                                      index->count == 1 ? ndarray_ravel(evaluation, array) : array,
                                      index));
    if (array && layout_count(ndarray_layout(array)) != 1)
        return RAISE(evaluation,
                     "ValueError: can only convert an array of size 1 to a Python scalar");
    return list_of(evaluation, ndarray_reshape(evaluation, array, &(struct array_layout){0}));
}

static const struct function functions_and_methods[] = {
    {"diagonal", "a offset?", diagonal, .variant = false},
    {"trace", "a offset?", diagonal, .variant = true},
    {"reshape", "a *shape order?", .of_objects = reshape},
    {"transpose", "a *positional axes?", .of_objects = transpose},
    {"squeeze", "a", .of_objects = squeeze},
    {"ravel", "a order?", .of_objects = ravel},
    {"nonzero", "a", .of_objects = nonzero},
    {"copy", "a", .of_objects = astype},
    {0},
};

static const struct function functions[] = {
    {"diag", "a k?", diagonal, .variant = false},
    {"flip", "m axis?", .of_objects = flip},
    {"stack", "arrays axis?", .of_objects = stack},
    {"concatenate", "arrays axis?", .of_objects = concatenate},
    {"flatnonzero", "a", .of_objects = flatnonzero},
    {"argwhere", "a", .of_objects = argwhere},
    {"unravel_index", "indices shape", .of_objects = unravel_index},
    {"array", "object dtype?", .of_objects = convert},
    {"asarray", "a dtype?", .of_objects = convert},
    {"zeros", "shape dtype?", constant, .variant = 0},
    {"ones", "shape dtype?", constant, .variant = 1},
    {"zeros_like", "a dtype?", constant_like, .variant = 0},
    {"ones_like", "a dtype?", constant_like, .variant = 1},
    {"full", "shape fill_value dtype?", .of_objects = full},
    {"eye", "N M? k? dtype?", .of_objects = eye},
    {"arange", "start stop? step? dtype?", .of_objects = arange},
    {"linspace", "start stop num? endpoint?", .of_objects = linspace},
    {"dtype", "dtype", .of_objects = describe},
    {"finfo", "dtype", limits, .variant = KIND_FLOAT},
    {"iinfo", "dtype", limits, .variant = KIND_INTEGER},
    {"shape", "a", .of_objects = attribute},
    {"size", "a", .of_objects = attribute},
    {"ndim", "a", .of_objects = attribute},
    {"real", "a", .of_objects = attribute},
    {"imag", "a", .of_objects = attribute},
    {0},
};

static const struct function methods[] = {
    {"astype", "a dtype", .of_objects = astype},    {"view", "a dtype?", .of_objects = view},
    {"flatten", "a order?", .of_objects = flatten}, {"tolist", "a", .of_objects = tolist},
    {"item", "a *index", .of_objects = item},       {0},
};

bool numpy_shape_function_named(const char *name, bool is_method, struct function *function)
{
    return function_look_up(functions_and_methods, name, function) ||
           function_look_up(is_method ? methods : functions, name, function);
}
