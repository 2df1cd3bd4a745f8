/* NumPy's functions, and the methods of its arrays. */
#include <inttypes.h>
#include <math.h>

#include "base/array.h"
#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/names.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/operator.h"
#include "debugger/core/expression/reduce.h"
#include "debugger/core/expression/subscript.h"

static const struct object *first_array(const struct call *call)
{
    return ndarray_of(call->evaluation, call->arguments[0]);
}

static bool is_given(const struct object *argument)
{
    return argument && argument->kind != OBJECT_NONE;
}

static const struct object *apply_unary(struct evaluation *evaluation, enum ufunc ufunc,
                                        const struct object *array)
{
    return ndarray_apply(evaluation, ufunc, array, array);
}

static bool read_dtype(struct evaluation *evaluation, const struct object *argument,
                       enum dtype *dtype)
{
    *dtype = is_given(argument) ? operator_dtype_of(argument) : *dtype;
    return !is_given(argument) || *dtype != DTYPE_NONE ||
           error_set(evaluation->error, "TypeError: data type not understood");
}

/* ---- Element by element ---- */

static bool ufunc_of_numbers(const struct function *function, const struct number *arguments,
                             size_t count, struct number *result, struct error *error)
{
    return arithmetic_in_numpy(function->variant, arguments[0], arguments[count - 1], result,
                               error);
}

static const struct object *ufunc_of_objects(const struct call *call)
{
    const struct object *const *operands = call->arguments;
    return ndarray_apply(call->evaluation, call->function->variant, operands[0],
                         operands[operands[1] != NULL]);
}

static const struct object *where(const struct call *call)
{
    if (!call->arguments[1] != !call->arguments[2])
        return RAISE(call->evaluation,
                     "ValueError: either both or neither of x and y should be given");
    return call->arguments[1] ? ndarray_where(call->evaluation, call->arguments[0],
                                              call->arguments[1], call->arguments[2])
                              : subscript_nonzero(call->evaluation, first_array(call));
}

static const struct object *clip(const struct call *call)
{
    const struct object *array = first_array(call);
    for (size_t i = 1; i <= 2; i++)
        if (is_given(call->arguments[i]))
            array = ndarray_apply(call->evaluation, i == 1 ? UFUNC_MAXIMUM : UFUNC_MINIMUM, array,
                                  call->arguments[i]);
    return array;
}

static const struct object *round_elements(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *array = first_array(call);
    int64_t decimals = 0;
    if (!array ||
        (call->arguments[1] && !object_as_index(evaluation, call->arguments[1], &decimals)))
        return NULL;
    bool is_integral = dtype_is_integral(array->dtype);
    if (is_integral && decimals >= 0)
        return array;
    struct walk walk = {.layout = *ndarray_layout(array)};
    const struct object *result = ndarray_new(evaluation, array->dtype, &walk.layout);
    for (int64_t i = 0, count = layout_count(&walk.layout); result && i < count; i++) {
        struct number number;
        if (!ndarray_read(evaluation, array, walk_next(&walk), &number))
            return NULL;
        ndarray_put(result, i,
                    ufunc_round(is_integral ? number_cast(number, DTYPE_FLOAT64) : number,
                                (int)fmax(INT16_MIN, fmin(INT16_MAX, (double)decimals))));
    }
    return ndarray_finish(evaluation, result);
}

static const struct object *as_python_bool(struct evaluation *evaluation,
                                           const struct object *flags)
{
    bool truth;
    return object_is_true(evaluation, reduce(evaluation, REDUCE_ALL, flags, REDUCE_WHOLE), &truth)
               ? object_of_bool(evaluation, truth)
               : NULL;
}

static const struct object *or_float(const struct call *call, size_t index, double real)
{
    return call->arguments[index] ? call->arguments[index]
                                  : object_of_number(call->evaluation, number_of_float(real));
}

/* |a - b| <= atol + rtol * |b|, where both are finite, and else a == b. */
static const struct object *isclose(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *a = first_array(call), *b = ndarray_of(e, call->arguments[1]);
    if (!a || !b)
        return NULL;
    b = dtype_is_integral(b->dtype) ? ndarray_cast(e, b, DTYPE_FLOAT64) : b;
    const struct object *gap =
        apply_unary(e, UFUNC_ABSOLUTE, ndarray_apply(e, UFUNC_SUBTRACT, a, b));
    const struct object *relative = ndarray_apply(e, UFUNC_MULTIPLY, or_float(call, 2, 1e-5),
                                                  apply_unary(e, UFUNC_ABSOLUTE, b));
    const struct object *limit = ndarray_apply(e, UFUNC_ADD, or_float(call, 3, 1e-8), relative);
    const struct object *are_finite = ndarray_apply(e, UFUNC_AND, apply_unary(e, UFUNC_ISFINITE, a),
                                                    apply_unary(e, UFUNC_ISFINITE, b));
    const struct object *flags =
        ndarray_where(e, are_finite, ndarray_apply(e, UFUNC_LESS_EQUAL, gap, limit),
                      ndarray_apply(e, UFUNC_EQUAL, a, b));
    return call->function->variant ? as_python_bool(e, flags) : flags;
}

static const struct object *array_equal(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *a = first_array(call), *b = ndarray_of(evaluation, call->arguments[1]);
    if (!a || !b)
        return NULL;
    if (strcmp(layout_text(ndarray_layout(a)).text, layout_text(ndarray_layout(b)).text) != 0)
        return object_of_bool(evaluation, false);
    return as_python_bool(evaluation, ndarray_apply(evaluation, UFUNC_EQUAL, a, b));
}

/* ---- Reductions ---- */

/* From `axis`, which is the second parameter, and the `dtype` and `keepdims` at those positions; a
 * position is 0 if the function has no such parameter. */
static bool read_options(const struct call *call, size_t dtype_at, size_t keepdims_at,
                         struct reduce_options *options)
{
    const struct object *keepdims = keepdims_at ? call->arguments[keepdims_at] : NULL;
    *options = (struct reduce_options){call->arguments[1], .dtype = DTYPE_NONE};
    return read_dtype(call->evaluation, dtype_at ? call->arguments[dtype_at] : NULL,
                      &options->dtype) &&
           (!keepdims || object_is_true(call->evaluation, keepdims, &options->keeps_dimensions));
}

static const struct object *reduce_as_called(const struct call *call, const struct object *array)
{
    struct reduce_options options;
    bool has_dtype = strstr(call->function->parameters, "dtype");
    return read_options(call, has_dtype ? 2 : 0, has_dtype ? 3 : 2, &options)
               ? reduce(call->evaluation, call->function->variant, array, options)
               : NULL;
}

static const struct object *reduction(const struct call *call)
{
    return reduce_as_called(call, call->arguments[0]);
}

static const struct object *count_nonzero(const struct call *call)
{
    const struct object *flags = ndarray_cast(call->evaluation, first_array(call), DTYPE_BOOL);
    const struct object *count = reduce_as_called(call, flags);
    bool is_plain = count && !is_given(call->arguments[1]) && count->kind == OBJECT_NUMBER;
    return is_plain ? object_of_int(call->evaluation, count->number.integer) : count;
}

static const struct object *nansum(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = first_array(call);
    const struct object *zero = array ? ndarray_cast(e, object_of_int(e, 0), array->dtype) : NULL;
    return reduce_as_called(call,
                            ndarray_where(e, apply_unary(e, UFUNC_ISNAN, array), zero, array));
}

static const struct object *nanmean(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = first_array(call), *sum = nansum(call);
    const struct object *count =
        reduce_as_called(call, ndarray_apply(e, UFUNC_EQUAL, array, array));
    const struct object *mean = ndarray_apply(e, UFUNC_DIVIDE, sum, count);
    return mean && !dtype_is_integral(sum->dtype) ? ndarray_cast(e, mean, sum->dtype) : mean;
}

static const struct object *sum_of_squares(struct evaluation *e, const struct object *array,
                                           struct reduce_options options)
{
    const struct object *squares =
        ndarray_apply(e, UFUNC_MULTIPLY, array, apply_unary(e, UFUNC_CONJUGATE, array));
    return reduce(e, REDUCE_SUM, ndarray_part(e, squares, false), options);
}

/* The variant says that it is the standard deviation. */
static const struct object *variance(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = first_array(call);
    struct reduce_options options;
    int64_t ddof = 0;
    if (!array || !read_options(call, 2, 4, &options) ||
        (call->arguments[3] && !object_as_index(e, call->arguments[3], &ddof)))
        return NULL;
    const struct object *mean =
        reduce(e, REDUCE_MEAN, array, (struct reduce_options){options.axis, options.dtype, true});
    const struct object *sum =
        sum_of_squares(e, ndarray_apply(e, UFUNC_SUBTRACT, array, mean), options);
    if (!sum)
        return NULL;
    double count = (double)layout_count(ndarray_layout(array)) /
                   fmax(1, (double)layout_count(ndarray_layout(sum)));
    const struct object *divisor =
        object_of_number(e, number_of_float(fmax(0, count - (double)ddof)));
    const struct object *result =
        ndarray_cast(e, ndarray_apply(e, UFUNC_DIVIDE, sum, divisor), sum->dtype);
    return call->function->variant ? apply_unary(e, UFUNC_SQRT, result) : result;
}

static const struct object *norm(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = first_array(call);
    if (is_given(call->arguments[1]))
        return RAISE(e, "NotImplementedError: norm() takes no ord here");
    array =
        array && dtype_is_integral(array->dtype) ? ndarray_cast(e, array, DTYPE_FLOAT64) : array;
    return apply_unary(
        e, UFUNC_SQRT,
        sum_of_squares(e, array, (struct reduce_options){call->arguments[2], .dtype = DTYPE_NONE}));
}

/* The variant says that it is np.dot, which takes scalars too. */
static const struct object *matmul(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *a = first_array(call), *b = ndarray_of(evaluation, call->arguments[1]);
    if (!a || !b)
        return NULL;
    if (call->function->variant && (a->kind == OBJECT_NUMBER || b->kind == OBJECT_NUMBER))
        return ndarray_apply(evaluation, UFUNC_MULTIPLY,
                             ndarray_cast(evaluation, a, dtype_promote(a->dtype, b->dtype)), b);
    if (call->function->variant && b->layout.rank > 2)
        return RAISE(evaluation,
                     "NotImplementedError: dot() takes no stack of matrices here; use @");
    return reduce_matmul(evaluation, a, b);
}

/* ---- Shapes ---- */

static const struct object *attribute(const struct call *call)
{
    const struct object *value = call->arguments[0];
    return name_find_attribute(call->evaluation,
                               value->kind == OBJECT_NUMBER ? value : first_array(call),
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

static const struct object *reshape(const struct call *call)
{
    const struct object *array = first_array(call);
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
    return ndarray_reshape(call->evaluation, array, &shape);
}

static const struct object *transpose(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *array = first_array(call);
    struct array_layout order, layout = {0};
    if (!array || !read_shape(evaluation, call->arguments[1], &order))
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
    return ndarray_ravel(call->evaluation, first_array(call));
}

/* The variant says that it is the trace. */
static const struct object *diagonal(const struct call *call)
{
    const struct object *array = first_array(call);
    if (!array || ndarray_layout(array)->rank != 2)
        return array ? RAISE(call->evaluation, "ValueError: %s() takes a matrix here",
                             call->function->name)
                     : NULL;
    const struct array_layout *matrix = &array->layout;
    struct array_layout layout = {0};
    layout_add_axis(&layout, matrix->shape[matrix->shape[1] < matrix->shape[0]],
                    (int64_t)((uint64_t)matrix->strides[0] + (uint64_t)matrix->strides[1]));
    array = ndarray_view(call->evaluation, array, 0, &layout, NULL);
    return call->function->variant ? reduce(call->evaluation, REDUCE_SUM, array, REDUCE_WHOLE)
                                   : array;
}

static const struct object *nonzero(const struct call *call)
{
    return subscript_nonzero(call->evaluation, first_array(call));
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

/* ---- Along one axis ---- */

enum line_operation {
    LINE_CUMSUM,
    LINE_SORT,
    LINE_ARGSORT,
};

struct ranked {
    struct number number;
    int64_t position;
};

/* NaNs go last, and equal elements keep their order. */
static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = number_compare(a->number, b->number);
    order = order == NUMBER_UNORDERED ? number_is_nan(a->number) - number_is_nan(b->number) : order;
    return order ? order : COMPARE(a->position, b->position);
}

static void transform_line(enum line_operation operation, struct ranked *line, int64_t count)
{
    if (operation != LINE_CUMSUM)
        qsort(line, count, sizeof *line, compare_ranked);
    for (int64_t i = 1; operation == LINE_CUMSUM && i < count; i++)
        line[i].number = ufunc_apply(UFUNC_ADD, line[i - 1].number, line[i].number);
    for (int64_t i = 0; operation == LINE_ARGSORT && i < count; i++)
        line[i].number = number_of_int(line[i].position);
}

static const struct object *transform_lines(struct evaluation *evaluation,
                                            enum line_operation operation,
                                            const struct object *copy, unsigned axis)
{
    const struct object *result =
        operation == LINE_ARGSORT ? ndarray_new(evaluation, DTYPE_INT64, &copy->layout) : copy;
    int64_t size = copy->layout.item_size, total = layout_count(&copy->layout);
    int64_t count = total ? copy->layout.shape[axis] : 0, step = copy->layout.strides[axis] / size;
    struct ranked *line = result && evaluation_spend(evaluation, total * (int64_t)sizeof *line / 4)
                              ? evaluation_alloc(evaluation, count, sizeof *line)
                              : NULL;
    struct walk starts = {.layout = copy->layout};
    starts.layout.shape[axis] = 1;
    for (int64_t done = 0; line && done < total; done += count) {
        int64_t first = walk_next(&starts) / size;
        for (int64_t i = 0; i < count; i++)
            line[i] = (struct ranked){
                number_load(copy->origin.bytes + (first + i * step) * size, copy->dtype), i};
        transform_line(operation, line, count);
        for (int64_t i = 0; i < count; i++)
            ndarray_put(result, first + i * step, line[i].number);
    }
    return line ? result : NULL;
}

static const struct object *along_axis(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    enum line_operation operation = call->function->variant;
    const struct object *array = first_array(call), *given = call->arguments[1];
    if (array &&
        (array->kind == OBJECT_NUMBER || (!is_given(given) && (given || operation == LINE_CUMSUM))))
        array = ndarray_ravel(evaluation, array);
    unsigned axis = array ? array->layout.rank - 1 : 0;
    if (!array || (is_given(given) && !ndarray_axis(evaluation, given, array->layout.rank, &axis)))
        return NULL;
    array = ndarray_cast(evaluation, array,
                         operation == LINE_CUMSUM ? reduce_sum_dtype(array->dtype) : array->dtype);
    return array ? transform_lines(evaluation, operation, array, axis) : NULL;
}

static const struct object *diff(const struct call *call)
{
    const struct object *array = first_array(call);
    if (!array || array->kind != OBJECT_ARRAY)
        return array ? RAISE(call->evaluation,
                             "ValueError: diff requires input that is at least one dimensional")
                     : NULL;
    struct array_layout shorter = array->layout;
    unsigned last = shorter.rank - 1;
    shorter.shape[last] -= shorter.shape[last] > 0;
    return ndarray_apply(
        call->evaluation, array->dtype == DTYPE_BOOL ? UFUNC_NOT_EQUAL : UFUNC_SUBTRACT,
        ndarray_view(call->evaluation, array, shorter.strides[last], &shorter, NULL),
        ndarray_view(call->evaluation, array, 0, &shorter, NULL));
}

/* ---- Making and converting ---- */

static const struct object *astype(const struct call *call)
{
    const struct object *array = first_array(call);
    enum dtype dtype = array ? array->dtype : DTYPE_NONE;
    return array && read_dtype(call->evaluation, call->arguments[1], &dtype)
               ? ndarray_cast(call->evaluation, array, dtype)
               : NULL;
}

static const struct object *fill(const struct call *call)
{
    struct array_layout shape;
    enum dtype dtype = DTYPE_FLOAT64;
    if (!read_shape(call->evaluation, call->arguments[0], &shape) ||
        !read_dtype(call->evaluation, call->arguments[1], &dtype))
        return NULL;
    for (unsigned i = 0; i < shape.rank; i++)
        if (shape.shape[i] < 0)
            return RAISE(call->evaluation, "ValueError: negative dimensions are not allowed");
    const struct object *array = ndarray_new(call->evaluation, dtype, &shape);
    for (int64_t i = 0, count = layout_count(&shape); array && i < count; i++)
        ndarray_put(array, i, number_of_int(call->function->variant));
    return ndarray_finish(call->evaluation, array);
}

static const struct object *arange(const struct call *call)
{
    struct number bounds[] = {number_of_int(0), number_of_int(0), number_of_int(1)};
    enum dtype working = DTYPE_INT64;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        const struct object *bound = call->arguments[i];
        if (bound && (bound->kind != OBJECT_NUMBER || dtype_is_complex(bound->dtype)))
            return RAISE(call->evaluation, "TypeError: arange() takes real numbers");
        working = bound ? dtype_promote(working, bound->dtype) : working;
        if (bound)
            bounds[i == 0 && !call->arguments[1] ? 1 : i] = bound->number;
    }
    enum dtype dtype = working;
    if (!read_dtype(call->evaluation, call->arguments[3], &dtype))
        return NULL;
    if (!number_is_true(bounds[2]))
        return RAISE(call->evaluation, "ZeroDivisionError: division by zero");
    struct number start = number_cast(bounds[0], working), step = number_cast(bounds[2], working);
    struct number distance = ufunc_apply(UFUNC_SUBTRACT, number_cast(bounds[1], working), start);
    double count =
        ceil(number_cast(distance, DTYPE_FLOAT64).real / number_cast(step, DTYPE_FLOAT64).real);
    /* NumPy takes the step from the first two elements. */
    step = ufunc_apply(UFUNC_SUBTRACT, ufunc_apply(UFUNC_ADD, start, step), start);
    struct array_layout shape = {1, .shape = {(int64_t)fmin(0x1p62, fmax(0, count))}};
    const struct object *array = ndarray_new(call->evaluation, dtype, &shape);
    for (int64_t i = 0; array && i < shape.shape[0]; i++)
        ndarray_put(
            array, i,
            ufunc_apply(UFUNC_ADD, start,
                        ufunc_apply(UFUNC_MULTIPLY, number_cast(number_of_int(i), working), step)));
    return array;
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
    const struct object *array = call->arguments[0];
    if (layout_count(ndarray_layout(array)) != 1)
        return RAISE(call->evaluation,
                     "ValueError: can only convert an array of size 1 to a Python scalar");
    return list_of(call->evaluation,
                   ndarray_reshape(call->evaluation, array, &(struct array_layout){0}));
}

#define ADDING "a axis? dtype? keepdims?"
#define CHOOSING "a axis? keepdims?"

static const struct function functions_and_methods[] = {
    {"sum", ADDING, reduction, .variant = REDUCE_SUM},
    {"prod", ADDING, reduction, .variant = REDUCE_PROD},
    {"mean", ADDING, reduction, .variant = REDUCE_MEAN},
    {"min", CHOOSING, reduction, .variant = REDUCE_MIN},
    {"max", CHOOSING, reduction, .variant = REDUCE_MAX},
    {"all", CHOOSING, reduction, .variant = REDUCE_ALL},
    {"any", CHOOSING, reduction, .variant = REDUCE_ANY},
    {"argmin", CHOOSING, reduction, .variant = REDUCE_ARGMIN},
    {"argmax", CHOOSING, reduction, .variant = REDUCE_ARGMAX},
    {"var", "a axis? dtype? ddof? keepdims?", variance, .variant = false},
    {"std", "a axis? dtype? ddof? keepdims?", variance, .variant = true},
    {"cumsum", "a axis?", along_axis, .variant = LINE_CUMSUM},
    {"argsort", "a axis?", along_axis, .variant = LINE_ARGSORT},
    {"dot", "a b", matmul, .variant = true},
    {"diagonal", "a", diagonal, .variant = false},
    {"trace", "a", diagonal, .variant = true},
    {"clip", "a min? max?", .of_objects = clip},
    {"round", "a decimals?", .of_objects = round_elements},
    {"reshape", "a *shape", .of_objects = reshape},
    {"transpose", "a *axes", .of_objects = transpose},
    {"ravel", "a", .of_objects = ravel},
    {"nonzero", "a", .of_objects = nonzero},
    {"copy", "a", .of_objects = astype},
    {0},
};

static const struct function functions[] = {
    {"amin", CHOOSING, reduction, .variant = REDUCE_MIN},
    {"amax", CHOOSING, reduction, .variant = REDUCE_MAX},
    {"nanmin", CHOOSING, reduction, .variant = REDUCE_NANMIN},
    {"nanmax", CHOOSING, reduction, .variant = REDUCE_NANMAX},
    {"nansum", CHOOSING, nansum, .variant = REDUCE_SUM},
    {"nanmean", CHOOSING, nanmean, .variant = REDUCE_SUM},
    {"count_nonzero", CHOOSING, count_nonzero, .variant = REDUCE_SUM},
    {"norm", "x ord? axis?", .of_objects = norm},
    {"matmul", "a b", matmul, .variant = false},
    {"diag", "a", diagonal, .variant = false},
    {"sort", "a axis?", along_axis, .variant = LINE_SORT},
    {"diff", "a", .of_objects = diff},
    {"where", "condition x? y?", .of_objects = where},
    {"flatnonzero", "a", .of_objects = flatnonzero},
    {"argwhere", "a", .of_objects = argwhere},
    {"unravel_index", "index shape", .of_objects = unravel_index},
    {"isclose", "a b rtol? atol?", isclose, .variant = false},
    {"allclose", "a b rtol? atol?", isclose, .variant = true},
    {"array_equal", "a1 a2", .of_objects = array_equal},
    {"around", "a decimals?", .of_objects = round_elements},
    {"array", "object dtype?", .of_objects = astype},
    {"asarray", "a dtype?", .of_objects = astype},
    {"zeros", "shape dtype?", fill, .variant = 0},
    {"ones", "shape dtype?", fill, .variant = 1},
    {"arange", "start stop? step? dtype?", .of_objects = arange},
    {"shape", "a", .of_objects = attribute},
    {"size", "a", .of_objects = attribute},
    {"ndim", "a", .of_objects = attribute},
    {"real", "a", .of_objects = attribute},
    {"imag", "a", .of_objects = attribute},
    {0},
};

static const struct function methods[] = {
    {"astype", "a dtype", .of_objects = astype},
    {"flatten", "a", .of_objects = ravel},
    {"tolist", "a", .of_objects = tolist},
    {"item", "a", .of_objects = item},
    {"conj", "a", ufunc_of_objects, .variant = UFUNC_CONJUGATE},
    {"conjugate", "a", ufunc_of_objects, .variant = UFUNC_CONJUGATE},
    {0},
};

bool numpy_function_named(const char *name, struct function *function)
{
    enum ufunc ufunc;
    if (!ufunc_named(name, &ufunc))
        return function_look_up(functions_and_methods, name, function) ||
               function_look_up(functions, name, function);
    *function = (struct function){ufunc_name(ufunc), ufunc_is_unary(ufunc) ? "x" : "x1 x2",
                                  ufunc_of_objects, ufunc_of_numbers, .variant = ufunc};
    return true;
}

bool numpy_method_named(const char *name, struct function *function)
{
    return function_look_up(functions_and_methods, name, function) ||
           function_look_up(methods, name, function);
}
