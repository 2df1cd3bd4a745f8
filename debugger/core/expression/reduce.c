#include "debugger/core/expression/reduce.h"

#include <inttypes.h>

#include "debugger/core/expression/ndarray.h"

enum {
    /* NumPy adds floats in a tree, whose shape decides how the sum is rounded. These give it. */
    ACCUMULATORS = 8,
    LEAF_SIZE = 128,
    BUFFER_SIZE = 8192,
};

static const enum ufunc ufunc_of[] = {
    [REDUCE_SUM] = UFUNC_ADD,         [REDUCE_PROD] = UFUNC_MULTIPLY,  [REDUCE_MIN] = UFUNC_MINIMUM,
    [REDUCE_MAX] = UFUNC_MAXIMUM,     [REDUCE_NANMIN] = UFUNC_FMIN,    [REDUCE_NANMAX] = UFUNC_FMAX,
    [REDUCE_ALL] = UFUNC_LOGICAL_AND, [REDUCE_ANY] = UFUNC_LOGICAL_OR, [REDUCE_ARGMIN] = UFUNC_LESS,
    [REDUCE_ARGMAX] = UFUNC_GREATER,  [REDUCE_MEAN] = UFUNC_ADD,
};

/* The elements that go into one result, as they are read. After an error they are zeros. */
struct stream {
    struct evaluation *evaluation;
    const struct object *array;
    struct walk walk;
    enum dtype dtype;
    bool has_failed;
};

static struct number next(struct stream *stream)
{
    struct number number = number_of_int(0);
    stream->has_failed = stream->has_failed || !ndarray_read(stream->evaluation, stream->array,
                                                             walk_next(&stream->walk), &number);
    return number_cast(number, stream->dtype);
}

static struct number add(struct number a, struct number b)
{
    return ufunc_apply(UFUNC_ADD, a, b);
}

static struct number add_pairwise(struct stream *stream, int64_t count)
{
    int64_t width = dtype_is_complex(stream->dtype) ? ACCUMULATORS / 2 : ACCUMULATORS;
    if (count > LEAF_SIZE / ACCUMULATORS * width) {
        int64_t half = count / 2 - count / 2 % width;
        struct number first = add_pairwise(stream, half);
        return add(first, add_pairwise(stream, count - half));
    }
    struct number sums[ACCUMULATORS] = {number_cast(number_of_int(0), stream->dtype)};
    int64_t whole = count - count % width;
    for (int64_t i = 0; i < whole; i++)
        sums[i % width] = i < width ? next(stream) : add(sums[i % width], next(stream));
    for (int64_t gap = 1; whole && gap < width; gap *= 2)
        for (int64_t i = 0; i < width; i += 2 * gap)
            sums[i] = add(sums[i], sums[i + gap]);
    for (int64_t i = whole; i < count; i++)
        sums[0] = add(sums[0], next(stream));
    return sums[0];
}

static struct number add_floats(struct stream *stream, int64_t count)
{
    enum dtype dtype = stream->dtype;
    struct number sum = number_cast(number_of_int(0), dtype);
    stream->dtype = dtype_promote(dtype, DTYPE_FLOAT32);
    for (; count > 0 && !stream->has_failed; count -= BUFFER_SIZE) {
        struct number part = add_pairwise(stream, count < BUFFER_SIZE ? count : BUFFER_SIZE);
        sum = number_cast(add(number_cast(sum, stream->dtype), part), dtype);
    }
    stream->dtype = dtype;
    return sum;
}

static struct number find_extreme(struct stream *stream, enum ufunc is_better, int64_t count)
{
    struct number best = next(stream);
    int64_t position = 0;
    for (int64_t i = 1; i < count && !number_is_nan(best) && !stream->has_failed; i++) {
        struct number number = next(stream);
        if (number_is_nan(number) || ufunc_holds(is_better, number_compare(number, best)))
            best = number, position = i;
    }
    return number_of_int(position);
}

static bool has_identity(enum reduction reduction)
{
    return reduction <= REDUCE_PROD || reduction == REDUCE_ALL || reduction == REDUCE_ANY ||
           reduction == REDUCE_MEAN;
}

static bool gives_position(enum reduction reduction)
{
    return reduction == REDUCE_ARGMIN || reduction == REDUCE_ARGMAX;
}

static struct number fold(struct stream *stream, enum reduction reduction, int64_t count,
                          bool is_innermost)
{
    enum ufunc ufunc = ufunc_of[reduction];
    if (gives_position(reduction))
        return find_extreme(stream, ufunc, count);
    if (ufunc == UFUNC_ADD && is_innermost && !dtype_is_integral(stream->dtype))
        return add_floats(stream, count);
    struct number identity = number_of_int(reduction == REDUCE_PROD || reduction == REDUCE_ALL);
    struct number result =
        has_identity(reduction) ? number_cast(identity, stream->dtype) : next(stream);
    for (int64_t i = !has_identity(reduction); i < count && !stream->has_failed; i++)
        result = ufunc_apply(ufunc, result, next(stream));
    return result;
}

enum dtype reduce_sum_dtype(enum dtype dtype)
{
    if (!dtype_is_integral(dtype))
        return dtype;
    return dtype == DTYPE_BOOL || dtypes[dtype].is_signed ? DTYPE_INT64 : DTYPE_UINT64;
}

static enum dtype working_dtype(enum reduction reduction, enum dtype dtype)
{
    if (reduction == REDUCE_MEAN)
        return dtype_is_integral(dtype) ? DTYPE_FLOAT64 : dtype_promote(dtype, DTYPE_FLOAT32);
    if (reduction == REDUCE_ALL || reduction == REDUCE_ANY)
        return DTYPE_BOOL;
    return reduction <= REDUCE_PROD ? reduce_sum_dtype(dtype) : dtype;
}

/* A bit for each axis. */
static bool parse_axes(struct evaluation *evaluation, const struct object *axis, unsigned rank,
                       bool takes_tuple, unsigned *axes)
{
    *axes = !axis || axis->kind == OBJECT_NONE ? (1U << rank) - 1 : 0;
    if (!axis || axis->kind == OBJECT_NONE)
        return true;
    bool is_tuple = takes_tuple && axis->kind == OBJECT_TUPLE;
    for (size_t i = 0; i < (is_tuple ? axis->count : 1); i++) {
        unsigned one;
        if (!ndarray_axis(evaluation, is_tuple ? axis->items[i] : axis, rank, &one))
            return false;
        if (*axes >> one & 1)
            return error_set(evaluation->error, "ValueError: duplicate value in 'axis'");
        *axes |= 1U << one;
    }
    return true;
}

static uint64_t magnitude(int64_t stride)
{
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

static void sort_by_stride(struct array_layout *layout)
{
    struct array_layout sorted = {0};
    for (unsigned taken = 0; sorted.rank < layout->rank;) {
        unsigned widest = (unsigned)__builtin_ctz(~taken);
        for (unsigned i = widest + 1; i < layout->rank; i++)
            if (!(taken >> i & 1) &&
                magnitude(layout->strides[i]) > magnitude(layout->strides[widest]))
                widest = i;
        taken |= 1U << widest;
        layout_add_axis(&sorted, layout->shape[widest], layout->strides[widest]);
    }
    *layout = sorted;
}

static uint64_t smallest_stride(const struct array_layout *layout)
{
    uint64_t smallest = UINT64_MAX;
    for (unsigned i = 0; i < layout->rank; i++)
        if (layout->shape[i] > 1 && magnitude(layout->strides[i]) < smallest)
            smallest = magnitude(layout->strides[i]);
    return smallest;
}

static bool check_count(struct evaluation *evaluation, enum reduction reduction, int64_t count)
{
    if (count || has_identity(reduction))
        return true;
    if (gives_position(reduction))
        return error_set(evaluation->error, "ValueError: attempt to get %s of an empty sequence",
                         reduction == REDUCE_ARGMIN ? "argmin" : "argmax");
    return error_set(evaluation->error,
                     "ValueError: zero-size array to reduction operation %s which has no identity",
                     ufunc_name(ufunc_of[reduction]));
}

static struct number divide_by_count(struct number sum, int64_t count)
{
    enum dtype wide = dtype_promote(sum.dtype, DTYPE_FLOAT64);
    return number_cast(
        ufunc_apply(UFUNC_DIVIDE, number_cast(sum, wide), number_cast(number_of_int(count), wide)),
        sum.dtype);
}

static const struct object *fold_each(struct stream *stream, enum reduction reduction,
                                      struct array_layout folded, const struct array_layout *kept,
                                      enum dtype dtype)
{
    struct evaluation *evaluation = stream->evaluation;
    int64_t count = layout_count(&folded), results = layout_count(kept);
    if (!check_count(evaluation, reduction, count) ||
        !evaluation_spend(evaluation, count * results))
        return NULL;
    /* NumPy goes through memory in order, whatever the order of the axes. */
    if (!gives_position(reduction))
        sort_by_stride(&folded);
    bool is_innermost = smallest_stride(&folded) <= smallest_stride(kept);
    if (is_innermost && reduction == REDUCE_PROD && stream->dtype == DTYPE_FLOAT16)
        stream->dtype = DTYPE_FLOAT32;
    const struct object *result = ndarray_new(evaluation, dtype, kept);
    struct walk outer = {.layout = *kept};
    for (int64_t i = 0; result && i < results && !stream->has_failed; i++) {
        stream->walk = (struct walk){folded, .offset = (uint64_t)walk_next(&outer)};
        struct number number = fold(stream, reduction, count, is_innermost);
        ndarray_put(result, i, reduction == REDUCE_MEAN ? divide_by_count(number, count) : number);
    }
    return stream->has_failed ? NULL : ndarray_finish(evaluation, result);
}

const struct object *reduce(struct evaluation *evaluation, enum reduction reduction,
                            const struct object *array, struct reduce_options options)
{
    unsigned axes;
    if (!(array = ndarray_of(evaluation, array)))
        return NULL;
    const struct array_layout *layout = ndarray_layout(array);
    if (!parse_axes(evaluation, options.axis, layout->rank, !gives_position(reduction), &axes))
        return NULL;
    struct array_layout folded = {0}, kept = {0};
    for (unsigned i = 0; i < layout->rank; i++) {
        layout_add_axis(axes >> i & 1 ? &folded : &kept, layout->shape[i], layout->strides[i]);
        if (axes >> i & 1 && options.keeps_dimensions)
            layout_add_axis(&kept, 1, 0);
    }
    bool is_given = options.dtype != DTYPE_NONE;
    struct stream stream = {evaluation, array,
                            .dtype =
                                is_given ? options.dtype : working_dtype(reduction, array->dtype)};
    bool narrows = reduction == REDUCE_MEAN && !is_given && !dtype_is_integral(array->dtype);
    enum dtype dtype = narrows ? array->dtype : stream.dtype;
    return fold_each(&stream, reduction, folded, &kept,
                     gives_position(reduction) ? DTYPE_INT64 : dtype);
}

/* One operand of a product of matrices. A vector has no outer axis. */
struct factor {
    struct array_layout batch, outer, inner;
};

static struct factor split_factor(const struct array_layout *layout, bool is_right)
{
    struct factor factor = {0};
    unsigned rank = layout->rank, inner = is_right && rank > 1 ? rank - 2 : rank - 1;
    for (unsigned i = 0; i < rank; i++)
        layout_add_axis(i == inner     ? &factor.inner
                        : i + 2 < rank ? &factor.batch
                                       : &factor.outer,
                        layout->shape[i], layout->strides[i]);
    return factor;
}

/* Sets both walks to go through the result, each to the start of its row or column. */
static bool pair_factors(struct evaluation *evaluation, const struct factor factors[2],
                         struct walk walks[2])
{
    struct array_layout batch = factors[0].batch;
    if (factors[0].inner.shape[0] != factors[1].inner.shape[0])
        return error_set(
            evaluation->error,
            "ValueError: matmul: Input operand 1 has a mismatch in its core dimension 0 "
            "(size %" PRId64 " is different from %" PRId64 ")",
            factors[1].inner.shape[0], factors[0].inner.shape[0]);
    if (!layout_broadcast(&batch, &factors[1].batch))
        return error_set(evaluation->error, "ValueError: operands could not be broadcast together");
    for (unsigned side = 0; side < 2; side++) {
        walks[side] = (struct walk){.layout = layout_stretch(&factors[side].batch, &batch)};
        for (unsigned i = 0; i < 2; i++)
            if (factors[i].outer.rank)
                layout_add_axis(&walks[side].layout, factors[i].outer.shape[0],
                                i == side ? factors[i].outer.strides[0] : 0);
    }
    return true;
}

const struct object *reduce_matmul(struct evaluation *evaluation, const struct object *a,
                                   const struct object *b)
{
    if (!(a = ndarray_of(evaluation, a)) || !(b = ndarray_of(evaluation, b)))
        return NULL;
    if (a->kind != OBJECT_ARRAY || b->kind != OBJECT_ARRAY)
        return RAISE(evaluation,
                     "ValueError: matmul: Input operand %d does not have enough dimensions",
                     a->kind == OBJECT_ARRAY);
    struct factor factors[] = {split_factor(&a->layout, false), split_factor(&b->layout, true)};
    struct walk walks[2];
    if (!pair_factors(evaluation, factors, walks))
        return NULL;
    enum dtype dtype = dtype_promote(a->dtype, b->dtype);
    enum dtype working =
        dtypes[dtype].kind == KIND_FLOAT ? dtype_promote(dtype, DTYPE_FLOAT32) : dtype;
    const struct object *result = ndarray_new(evaluation, dtype, &walks[0].layout);
    int64_t products;
    if (!result ||
        !evaluation_spend(evaluation, __builtin_mul_overflow(layout_count(&result->layout),
                                                             factors[0].inner.shape[0], &products)
                                          ? INT64_MAX
                                          : products))
        return NULL;
    struct stream row = {evaluation, a, .dtype = working},
                  column = {evaluation, b, .dtype = working};
    for (int64_t i = 0, count = layout_count(&result->layout); i < count; i++) {
        row.walk = (struct walk){factors[0].inner, .offset = (uint64_t)walk_next(&walks[0])};
        column.walk = (struct walk){factors[1].inner, .offset = (uint64_t)walk_next(&walks[1])};
        struct number sum = number_cast(number_of_int(0), working);
        for (int64_t k = 0; k < factors[0].inner.shape[0] && !row.has_failed && !column.has_failed;
             k++)
            sum = add(sum, ufunc_apply(UFUNC_MULTIPLY, next(&row), next(&column)));
        if (row.has_failed || column.has_failed)
            return NULL;
        ndarray_put(result, i, sum);
    }
    return ndarray_finish(evaluation, result);
}
