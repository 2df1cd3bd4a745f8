/* NumPy's functions and methods that compute. The others are in numpy-shapes.c. */
#include <inttypes.h>
#include <math.h>

#include "base/array.h"
#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/reduce.h"
#include "debugger/core/expression/subscript.h"

static const struct object *apply_unary(struct evaluation *evaluation, enum ufunc ufunc,
                                        const struct object *array)
{
    return ndarray_apply(evaluation, ufunc, array, array);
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
                              : subscript_nonzero(call->evaluation, call_array(call, 0));
}

static const struct object *clip(const struct call *call)
{
    const struct object *array = call_array(call, 0);
    for (size_t i = 1; i <= 2; i++)
        if (call_has(call, i))
            array = ndarray_apply(call->evaluation, i == 1 ? UFUNC_MAXIMUM : UFUNC_MINIMUM, array,
                                  call->arguments[i]);
    return array;
}

static const struct object *round_elements(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *array = call_array(call, 0);
    int64_t decimals = 0;
    if (!array || !call_read_integer(call, 1, &decimals))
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

/* Where they are equal, or both NaN if the argument at that index allows it. */
static const struct object *compare_equal(const struct call *call, const struct object *a,
                                          const struct object *b, size_t index)
{
    struct evaluation *e = call->evaluation;
    bool are_nans_equal = false;
    const struct object *flags =
        call_read_truth(call, index, &are_nans_equal) ? ndarray_apply(e, UFUNC_EQUAL, a, b) : NULL;
    if (!are_nans_equal)
        return flags;
    return ndarray_apply(e, UFUNC_OR, flags,
                         ndarray_apply(e, UFUNC_AND, apply_unary(e, UFUNC_ISNAN, a),
                                       apply_unary(e, UFUNC_ISNAN, b)));
}

/* |a - b| <= atol + rtol * |b|, where both are finite, and else a == b. */
static const struct object *isclose(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *a = call_array(call, 0), *b = call_array(call, 1);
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
                      compare_equal(call, a, b, 4));
    return call->function->variant ? as_python_bool(e, flags) : flags;
}

static const struct object *array_equal(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *a = call_array(call, 0), *b = call_array(call, 1);
    if (!a || !b)
        return NULL;
    if (!layout_has_shape(ndarray_layout(a), ndarray_layout(b)))
        return object_of_bool(evaluation, false);
    return as_python_bool(evaluation, compare_equal(call, a, b, 2));
}

/* Applies a ufunc to each pair of elements. The result has a row for each of the first's. */
static const struct object *apply_to_pairs(const struct call *call, enum ufunc ufunc)
{
    struct evaluation *e = call->evaluation;
    const struct object *a = ndarray_ravel(e, call_array(call, 0));
    if (!a)
        return NULL;
    struct array_layout column = a->layout;
    layout_add_axis(&column, 1, 0);
    return ndarray_apply(e, ufunc, ndarray_view(e, a, 0, &column, NULL),
                         ndarray_ravel(e, call_array(call, 1)));
}

static const struct object *outer(const struct call *call)
{
    return apply_to_pairs(call, UFUNC_MULTIPLY);
}

static const struct object *isin(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = call_array(call, 0);
    struct reduce_options each_row = {object_of_int(e, 1), .dtype = DTYPE_NONE};
    if (!array || !each_row.axis)
        return NULL;
    return ndarray_reshape(e, reduce(e, REDUCE_ANY, apply_to_pairs(call, UFUNC_EQUAL), each_row),
                           ndarray_layout(array));
}

/* ---- Reductions ---- */

/* From `axis`, which is the second parameter, and the `dtype` and `keepdims` at those positions.
 * `dtype_at` is 0 if the function has no such parameter. */
static bool read_options(const struct call *call, size_t dtype_at, size_t keepdims_at,
                         struct reduce_options *options)
{
    *options = (struct reduce_options){call->arguments[1], .dtype = DTYPE_NONE};
    return (!dtype_at || call_read_dtype(call, dtype_at, &options->dtype)) &&
           call_read_truth(call, keepdims_at, &options->keeps_dimensions);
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

static const struct object *ptp(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    struct reduce_options options;
    if (!read_options(call, 0, 2, &options))
        return NULL;
    return ndarray_apply(e, UFUNC_SUBTRACT, reduce(e, REDUCE_MAX, call->arguments[0], options),
                         reduce(e, REDUCE_MIN, call->arguments[0], options));
}

static const struct object *count_nonzero(const struct call *call)
{
    const struct object *flags = ndarray_cast(call->evaluation, call_array(call, 0), DTYPE_BOOL);
    const struct object *count = reduce_as_called(call, flags);
    bool is_plain = count && !call_has(call, 1) && count->kind == OBJECT_NUMBER;
    return is_plain ? object_of_int(call->evaluation, count->number.integer) : count;
}

static const struct object *nansum(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = call_array(call, 0);
    const struct object *zero = array ? ndarray_cast(e, object_of_int(e, 0), array->dtype) : NULL;
    return reduce_as_called(call,
                            ndarray_where(e, apply_unary(e, UFUNC_ISNAN, array), zero, array));
}

static const struct object *nanmean(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = call_array(call, 0), *sum = nansum(call);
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
    const struct object *array = call_array(call, 0);
    struct reduce_options options;
    int64_t ddof = 0;
    if (!array || !read_options(call, 2, 4, &options) || !call_read_integer(call, 3, &ddof))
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

/* Of a matrix it is Frobenius's. With an `ord`, NumPy's is another, so that is left to vectors. */
static const struct object *norm(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = call_array(call, 0), *given = call->arguments[1];
    struct reduce_options options = {call->arguments[2], .dtype = DTYPE_NONE};
    if (!array || !call_read_truth(call, 3, &options.keeps_dimensions))
        return NULL;
    bool is_of_vectors =
        call_has(call, 2) ? object_is_integral(options.axis) : ndarray_layout(array)->rank == 1;
    double order = !call_has(call, 1) ? 2
                   : is_of_vectors && given->kind == OBJECT_NUMBER
                       ? number_cast(given->number, DTYPE_FLOAT64).real
                       : 0;
    if (order != 1 && order != 2 && order != INFINITY)
        return RAISE(
            e,
            "NotImplementedError: norm() takes an ord only for vectors here, and only 1, 2 or inf");
    array = dtype_is_integral(array->dtype) ? ndarray_cast(e, array, DTYPE_FLOAT64) : array;
    if (order == 2)
        return apply_unary(e, UFUNC_SQRT, sum_of_squares(e, array, options));
    return reduce(e, order == 1 ? REDUCE_SUM : REDUCE_MAX, apply_unary(e, UFUNC_ABSOLUTE, array),
                  options);
}

/* The variant says that it is np.dot, which takes scalars too. */
static const struct object *matmul(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *a = call_array(call, 0), *b = call_array(call, 1);
    if (!a || !b)
        return NULL;
    enum dtype common = dtype_promote(a->dtype, b->dtype);
    if (call->function->variant && (a->kind == OBJECT_NUMBER || b->kind == OBJECT_NUMBER))
        return ndarray_apply(evaluation, UFUNC_MULTIPLY, ndarray_cast(evaluation, a, common),
                             ndarray_cast(evaluation, b, common));
    if (call->function->variant && b->layout.rank > 2)
        return RAISE(evaluation,
                     "NotImplementedError: dot() takes no stack of matrices here; use @");
    return reduce_matmul(evaluation, a, b);
}

/* ---- Along one axis ---- */

enum line_operation {
    LINE_CUMSUM,
    LINE_CUMPROD,
    LINE_SORT,
    LINE_ARGSORT,
};

struct ranked {
    struct number number;
    int64_t position;
};

static struct number element_of_new(const struct object *array, int64_t index)
{
    return number_load(array->origin.bytes + index * array->layout.item_size, array->dtype);
}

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
    enum ufunc ufunc = operation == LINE_CUMSUM ? UFUNC_ADD : UFUNC_MULTIPLY;
    if (operation >= LINE_SORT)
        qsort(line, count, sizeof *line, compare_ranked);
    for (int64_t i = 1; operation < LINE_SORT && i < count; i++)
        line[i].number = ufunc_apply(ufunc, line[i - 1].number, line[i].number);
    for (int64_t i = 0; operation == LINE_ARGSORT && i < count; i++)
        line[i].number = number_of_int(line[i].position);
}

static const struct object *transform_lines(struct evaluation *evaluation,
                                            enum line_operation operation,
                                            const struct object *array, unsigned axis)
{
    const struct object *copy =
        array ? ndarray_cast(evaluation, array,
                             operation < LINE_SORT ? reduce_sum_dtype(array->dtype) : array->dtype)
              : NULL;
    if (!copy)
        return NULL;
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
            line[i] = (struct ranked){element_of_new(copy, first + i * step), i};
        transform_line(operation, line, count);
        for (int64_t i = 0; i < count; i++)
            ndarray_put(result, first + i * step, line[i].number);
    }
    return line ? result : NULL;
}

/* The first argument, and the axis that the second names. With none it is made flat, unless the
 * last axis is the default. */
static const struct object *read_lines(const struct call *call, bool takes_last, unsigned *axis)
{
    const struct object *array = call_array(call, 0);
    if (array && (array->kind == OBJECT_NUMBER ||
                  (!call_has(call, 1) && (call->arguments[1] || !takes_last))))
        array = ndarray_ravel(call->evaluation, array);
    *axis = array ? array->layout.rank - 1 : 0;
    return array && call_read_axis(call, 1, array->layout.rank, axis) ? array : NULL;
}

static const struct object *along_axis(const struct call *call)
{
    enum line_operation operation = call->function->variant;
    unsigned axis;
    const struct object *array = read_lines(call, operation >= LINE_SORT, &axis);
    return transform_lines(call->evaluation, operation, array, axis);
}

/* `count` elements of each line, from `start` on. */
static const struct object *cut_lines(struct evaluation *evaluation, const struct object *array,
                                      unsigned axis, int64_t start, int64_t count)
{
    struct array_layout layout = array->layout;
    layout.shape[axis] = count;
    return ndarray_view(evaluation, array, (uint64_t)start * (uint64_t)layout.strides[axis],
                        &layout, NULL);
}

static const struct object *median(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    unsigned axis;
    const struct object *array = read_lines(call, false, &axis);
    struct reduce_options options = {object_of_int(e, axis), .dtype = DTYPE_NONE};
    if (!options.axis || !(array = transform_lines(e, LINE_SORT, array, axis)))
        return NULL;
    int64_t size = array->layout.shape[axis];
    const struct object *middle =
        reduce(e, REDUCE_MEAN, cut_lines(e, array, axis, (size - 1) / 2, size ? 2 - size % 2 : 0),
               options);
    if (!size || dtype_is_integral(array->dtype))
        return middle;
    const struct object *highest = reduce(e, REDUCE_MAX, array, options);
    return ndarray_where(e, apply_unary(e, UFUNC_ISNAN, highest), highest, middle);
}

static const struct object *diff(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = call_array(call, 0);
    if (!array || array->kind != OBJECT_ARRAY)
        return array ? RAISE(e, "ValueError: diff requires input that is at least one dimensional")
                     : NULL;
    unsigned axis = array->layout.rank - 1;
    int64_t times = 1;
    if (!call_read_integer(call, 1, &times) || !call_read_axis(call, 2, array->layout.rank, &axis))
        return NULL;
    if (times < 0)
        return RAISE(e, "ValueError: order must be non-negative but got %" PRId64, times);
    for (; array && times && array->layout.shape[axis]; times--) {
        int64_t count = array->layout.shape[axis] - 1;
        array =
            ndarray_apply(e, array->dtype == DTYPE_BOOL ? UFUNC_NOT_EQUAL : UFUNC_SUBTRACT,
                          cut_lines(e, array, axis, 1, count), cut_lines(e, array, axis, 0, count));
    }
    return array;
}

/* ---- Counting ---- */

static void count_in(const struct object *counts, int64_t index)
{
    ndarray_put(counts, index, number_of_int(element_of_new(counts, index).integer + 1));
}

static const struct object *unique(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *values =
        transform_lines(e, LINE_SORT, ndarray_ravel(e, call_array(call, 0)), 0);
    const struct object *counts = values ? ndarray_new(e, DTYPE_INT64, &values->layout) : NULL;
    const struct object **results = counts ? object_new_items(e, 2) : NULL;
    bool gives_counts = false;
    if (!results || !call_read_truth(call, 2, &gives_counts))
        return NULL;
    if (call->arguments[1]->count)
        return RAISE(e, "TypeError: unique() takes only return_counts= here");
    int64_t found = 0;
    for (int64_t i = 0; i < values->layout.shape[0]; i++) {
        struct ranked next = {element_of_new(values, i), 0},
                      last = {element_of_new(values, found - (found > 0)), 0};
        if (!found || compare_ranked(&last, &next) != 0)
            ndarray_put(values, found++, next.number);
        count_in(counts, found - 1);
    }
    results[0] = cut_lines(e, values, 0, 0, found), results[1] = cut_lines(e, counts, 0, 0, found);
    return gives_counts ? object_of_items(e, OBJECT_TUPLE, results, 2) : results[0];
}

static const struct object *bincount(const struct call *call)
{
    struct evaluation *e = call->evaluation;
    const struct object *array = call_array(call, 0);
    struct array_layout shape = {.rank = 1};
    if (!array || !call_read_integer(call, 2, &shape.shape[0]))
        return NULL;
    if (ndarray_layout(array)->rank != 1 || shape.shape[0] < 0 || call_has(call, 1))
        return RAISE(e, "ValueError: bincount() takes a vector and a minlength of 0 or more, and "
                        "no weights here");
    if (!dtype_is_integral(array->dtype))
        return RAISE(e,
                     "TypeError: Cannot cast array data from dtype('%s') to dtype('int64') "
                     "according to the rule 'safe'",
                     dtypes[array->dtype].name);
    array = ndarray_cast(e, array, DTYPE_INT64);
    for (int64_t i = 0; array && i < array->layout.shape[0]; i++) {
        __int128 bin = element_of_new(array, i).integer;
        if (bin < 0)
            return RAISE(e, "ValueError: 'list' argument must have no negative elements");
        shape.shape[0] = bin < shape.shape[0] ? shape.shape[0] : (int64_t)(bin + (bin < INT64_MAX));
    }
    const struct object *counts = array ? ndarray_new(e, DTYPE_INT64, &shape) : NULL;
    for (int64_t i = 0; counts && i < array->layout.shape[0]; i++)
        count_in(counts, (int64_t)element_of_new(array, i).integer);
    return counts;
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
    {"cumprod", "a axis?", along_axis, .variant = LINE_CUMPROD},
    {"ptp", CHOOSING, .of_objects = ptp},
    {"argsort", "a axis?", along_axis, .variant = LINE_ARGSORT},
    {"dot", "a b", matmul, .variant = true},
    {"round", "a decimals?", .of_objects = round_elements},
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
    {"norm", "x ord? axis? keepdims?", .of_objects = norm},
    {"matmul", "a b", matmul, .variant = false},
    {"sort", "a axis?", along_axis, .variant = LINE_SORT},
    {"median", "a axis?", .of_objects = median},
    {"diff", "a n? axis?", .of_objects = diff},
    {"unique", "ar *positional return_counts?", .of_objects = unique},
    {"bincount", "x weights? minlength?", .of_objects = bincount},
    {"outer", "a b", .of_objects = outer},
    {"isin", "element test_elements", .of_objects = isin},
    {"clip", "a a_min? a_max?", .of_objects = clip},
    {"where", "condition x? y?", .of_objects = where},
    {"isclose", "a b rtol? atol? equal_nan?", isclose, .variant = false},
    {"allclose", "a b rtol? atol? equal_nan?", isclose, .variant = true},
    {"array_equal", "a1 a2 equal_nan?", .of_objects = array_equal},
    {"around", "a decimals?", .of_objects = round_elements},
    {0},
};

static const struct function methods[] = {
    {"clip", "a min? max?", .of_objects = clip},
    {"conj", "a", ufunc_of_objects, .variant = UFUNC_CONJUGATE},
    {"conjugate", "a", ufunc_of_objects, .variant = UFUNC_CONJUGATE},
    {0},
};

bool numpy_function_named(const char *name, struct function *function)
{
    enum ufunc ufunc;
    if (!ufunc_named(name, &ufunc))
        return function_look_up(functions_and_methods, name, function) ||
               function_look_up(functions, name, function) ||
               numpy_shape_function_named(name, false, function);
    *function = (struct function){ufunc_name(ufunc), ufunc_is_unary(ufunc) ? "x" : "x1 x2",
                                  ufunc_of_objects, ufunc_of_numbers, .variant = ufunc};
    return true;
}

bool numpy_method_named(const char *name, struct function *function)
{
    return function_look_up(functions_and_methods, name, function) ||
           function_look_up(methods, name, function) ||
           numpy_shape_function_named(name, true, function);
}
