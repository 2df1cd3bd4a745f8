/* Each function takes the lanes to compute, and gives those that it has not dropped. */
#include <math.h>

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/term.h"
#include "debugger/core/value-lanes.h"
#include "emulator/lanes.h"

/* A number for each lane, all of one dtype. An address has none. */
struct column {
    enum dtype dtype;
    union {
        uint64_t bits[EMU_MAX_LANES];
        int64_t integers[EMU_MAX_LANES];
        double reals[EMU_MAX_LANES];
    };
};

static uint32_t run(struct term *term, const struct frame *frame, uint32_t lanes,
                    struct column *column);

static uint32_t bit(unsigned lane)
{
    return UINT32_C(1) << lane;
}

static struct number get(const struct column *column, unsigned lane)
{
    if (!dtype_is_integral(column->dtype))
        return (struct number){column->dtype, .real = column->reals[lane], .imag = 0};
    return (struct number){column->dtype, .integer = column->dtype == DTYPE_UINT64
                                                         ? (__int128)column->bits[lane]
                                                         : column->integers[lane]};
}

/* The first number gives a column its dtype. One of another is dropped, and gets its turn in the
 * next try. */
static uint32_t put(struct column *column, unsigned lane, struct number number)
{
    if (dtype_is_complex(number.dtype) ||
        (number.dtype == DTYPE_PYTHON_INT && number.integer != (int64_t)number.integer) ||
        (column->dtype != DTYPE_NONE && column->dtype != number.dtype))
        return 0;
    column->dtype = number.dtype;
    column->bits[lane] =
        dtype_is_integral(number.dtype) ? (uint64_t)number.integer : bits_of_double(number.real);
    return bit(lane);
}

/* ---- Reading ---- */

/* Makes numbers of the bytes that were read. */
static void decode(struct column *column, enum dtype dtype, uint32_t lanes)
{
    column->dtype = dtype;
    if (dtypes[dtype].size == sizeof(uint64_t))
        return;
    EACH_CHANNEL (i, lanes)
        if (dtype == DTYPE_FLOAT32)
            column->reals[i] = float_of_bits((uint32_t)column->bits[i]);
        else if (dtype == DTYPE_INT32)
            column->integers[i] = (int32_t)column->bits[i];
        else
            put(column, i, number_load(&column->bits[i], dtype));
}

static void convert(struct column *column, enum dtype dtype, uint32_t lanes)
{
    struct column from = *column;
    column->dtype = dtype;
    if (dtype_is_integral(from.dtype) && dtype_is_integral(dtype) &&
        dtypes[dtype].size == sizeof(uint64_t))
        return;
    EACH_CHANNEL (i, lanes)
        put(column, i, number_cast(get(&from, i), dtype));
}

static uint32_t read_at_offsets(struct term *term, const struct frame *frame, uint32_t lanes,
                                struct column *column)
{
    struct frame own = *frame;
    struct value value = {&own, term->variable, model_strip_type(term->variable->type),
                          term->offset};
    lanes = run(term->operands[0], frame, lanes, column);
    EACH_CHANNEL (i, lanes) {
        uint64_t offset = column->bits[i];
        own.lane.index = i;
        column->bits[i] = 0;
        if (!value_read_part(&value, offset, &column->bits[i], dtypes[term->stored].size))
            lanes &= ~bit(i);
    }
    return lanes;
}

static uint32_t run_variable(struct term *term, const struct frame *frame, uint32_t lanes,
                             struct column *column)
{
    lanes = term->count ? read_at_offsets(term, frame, lanes, column)
                        : value_read_lanes(frame, term->location, term->offset,
                                           dtypes[term->stored].size, lanes, column->bits);
    decode(column, term->stored, lanes);
    if (term->stored != term->dtype)
        convert(column, term->dtype, lanes);
    return lanes;
}

static uint32_t run_load(struct term *term, const struct frame *frame, uint32_t lanes,
                         struct column *column)
{
    lanes = run(term->operands[0], frame, lanes, column);
    EACH_CHANNEL (i, term->offset ? lanes : 0)
        column->bits[i] += term->offset;
    lanes = value_load_lanes(frame, dtypes[term->dtype].size, lanes, column->bits);
    decode(column, term->dtype, lanes);
    return lanes;
}

static uint32_t run_integer(struct term *term, const struct frame *frame, uint32_t lanes,
                            struct column *column)
{
    lanes = run(term, frame, lanes, column);
    if (!lanes || dtypes[column->dtype].kind != KIND_INTEGER)
        return 0;
    EACH_CHANNEL (i, column->dtype == DTYPE_UINT64 ? lanes : 0)
        lanes &= column->integers[i] < 0 ? ~bit(i) : UINT32_MAX;
    return lanes;
}

static uint32_t run_step(struct term *term, const struct frame *frame, uint32_t lanes,
                         struct column *column)
{
    struct column index;
    lanes =
        run_integer(term->operands[1], frame, run(term->operands[0], frame, lanes, column), &index);
    EACH_CHANNEL (i, lanes) {
        column->bits[i] += index.bits[i] * term->size;
        if (term->bound && index.bits[i] >= term->bound)
            lanes &= ~bit(i);
    }
    return lanes;
}

static uint32_t run_element(struct term *term, const struct frame *frame, uint32_t lanes,
                            struct column *column)
{
    struct column index, size, stride;
    uint64_t sums[EMU_MAX_LANES] = {0};
    lanes = run(term->operands[0], frame, lanes, column);
    for (struct term **axis = term->operands + 1; axis < term->operands + term->count;
         axis += 2 + term->is_strided) {
        lanes = run(axis[1], frame, run_integer(axis[0], frame, lanes, &index), &size);
        lanes = term->is_strided ? run(axis[2], frame, lanes, &stride) : lanes;
        EACH_CHANNEL (i, lanes) {
            uint64_t position = index.bits[i] + (index.integers[i] < 0 ? size.bits[i] : 0);
            sums[i] = term->is_strided ? sums[i] + position * stride.bits[i]
                                       : sums[i] * size.bits[i] + position;
            if (position >= size.bits[i] || size.integers[i] < 0)
                lanes &= ~bit(i);
        }
    }
    EACH_CHANNEL (i, lanes)
        column->bits[i] += term->is_strided ? sums[i] : sums[i] * term->size;
    return lanes;
}

/* ---- Operators ----
 * Python, NumPy and C agree on a result that is exact and fits its dtype. Those are computed here,
 * and the others one by one, by arithmetic.h. */

static bool compute_exactly(enum ufunc ufunc, int64_t a, int64_t b, int64_t *result)
{
    switch (ufunc) {
    case UFUNC_ADD:
        return !__builtin_add_overflow(a, b, result);
    case UFUNC_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case UFUNC_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case UFUNC_DIVIDE:
    case UFUNC_FLOOR_DIVIDE:
        return a >= 0 && b > 0 && (*result = a / b, true);
    case UFUNC_REMAINDER:
        return a >= 0 && b > 0 && (*result = a % b, true);
    case UFUNC_AND:
        return *result = a & b, true;
    case UFUNC_OR:
        return *result = a | b, true;
    case UFUNC_XOR:
        return *result = a ^ b, true;
    default:
        return ufunc_is_comparison(ufunc) &&
               (*result = ufunc_holds(ufunc, (a > b) - (a < b)), true);
    }
}

static uint32_t apply_to_integers(enum ufunc ufunc, const struct column *a, const struct column *b,
                                  uint32_t lanes, struct column *result)
{
    const struct dtype_info *info = &dtypes[result->dtype];
    bool may_be_negative = dtypes[a->dtype].is_signed && dtypes[b->dtype].is_signed;
    unsigned width = info->kind == KIND_BOOL ? 1 : 8 * info->size - info->is_signed;
    int64_t highest = width >= 63 ? INT64_MAX : (INT64_C(1) << width) - 1;
    int64_t lowest = info->is_signed ? -highest : 0;
    EACH_CHANNEL (i, lanes) {
        int64_t x = a->integers[i], y = b->integers[i], *z = &result->integers[i];
        if (((x | y) < 0 && !may_be_negative) || !compute_exactly(ufunc, x, y, z) || *z < lowest ||
            *z > highest)
            lanes &= ~bit(i);
    }
    return lanes;
}

static bool real_in(const struct column *column, bool is_integral, unsigned lane, double *real)
{
    /* Up to here a float32 holds every integer. */
    const int64_t limit = 1 << 24;
    *real = is_integral ? (double)column->integers[lane] : column->reals[lane];
    return !is_integral || (column->integers[lane] < limit &&
                            column->integers[lane] >= (column->dtype == DTYPE_UINT64 ? 0 : -limit));
}

static uint32_t apply_to_floats(enum ufunc ufunc, const struct column *a, const struct column *b,
                                uint32_t lanes, struct column *result)
{
    bool is_a_integral = dtype_is_integral(a->dtype), is_b_integral = dtype_is_integral(b->dtype);
    if ((ufunc > UFUNC_DIVIDE && ufunc != UFUNC_ABSOLUTE) ||
        (!is_a_integral && dtypes[a->dtype].size == 2) ||
        (!is_b_integral && dtypes[b->dtype].size == 2))
        return 0;
    EACH_CHANNEL (i, lanes) {
        double x, y;
        if (!real_in(a, is_a_integral, i, &x) || !real_in(b, is_b_integral, i, &y) ||
            (ufunc == UFUNC_DIVIDE && y == 0)) {
            lanes &= ~bit(i);
        } else if (ufunc_is_comparison(ufunc)) {
            result->integers[i] =
                ufunc_holds(ufunc, isunordered(x, y) ? NUMBER_UNORDERED : (x > y) - (x < y));
        } else {
            double z = ufunc == UFUNC_ADD        ? x + y
                       : ufunc == UFUNC_SUBTRACT ? x - y
                       : ufunc == UFUNC_MULTIPLY ? x * y
                       : ufunc == UFUNC_DIVIDE   ? x / y
                                                 : fabs(x);
            result->reals[i] = result->dtype == DTYPE_FLOAT32 ? (float)z : z;
        }
    }
    return lanes;
}

static bool apply_to_lane(const struct term *term, struct number a, struct number b,
                          struct number *result)
{
    struct error ignored;
    return term->apply(term->ufunc, a, b, result, &ignored);
}

/* Finds the dtype of the usual result by trying two ones. It is DTYPE_NONE if that fails. */
static enum dtype result_dtype(struct term *term, enum dtype a, enum dtype b)
{
    if (term->seen[0] != a || term->seen[1] != b) {
        struct number one = number_of_int(1), result;
        term->seen[0] = a, term->seen[1] = b;
        term->dtype = apply_to_lane(term, number_cast(one, a), number_cast(one, b), &result)
                          ? result.dtype
                          : DTYPE_NONE;
    }
    return term->dtype;
}

static uint32_t run_operator(struct term *term, const struct frame *frame, uint32_t lanes,
                             struct column *column)
{
    struct column first, second;
    const struct column *a = &first, *b = term->count > 1 ? &second : a;
    lanes = run(term->operands[0], frame, lanes, &first);
    lanes = b != a ? run(term->operands[1], frame, lanes, &second) : lanes;
    if (!lanes || (column->dtype = result_dtype(term, a->dtype, b->dtype)) == DTYPE_NONE)
        return 0;
    bool are_integral = dtype_is_integral(a->dtype) && dtype_is_integral(b->dtype) &&
                        dtype_is_integral(column->dtype);
    uint32_t done =
        (are_integral ? apply_to_integers : apply_to_floats)(term->ufunc, a, b, lanes, column);
    EACH_CHANNEL (i, lanes & ~done) {
        struct number result;
        done |= apply_to_lane(term, get(a, i), get(b, i), &result) ? put(column, i, result) : 0;
    }
    return done;
}

static uint32_t run_call(struct term *term, const struct frame *frame, uint32_t lanes,
                         struct column *column)
{
    struct column operands[PARAMETER_LIMIT];
    for (size_t i = 0; i < term->count; i++)
        lanes = run(term->operands[i], frame, lanes, &operands[i]);
    uint32_t done = 0;
    column->dtype = DTYPE_NONE;
    EACH_CHANNEL (lane, lanes) {
        struct number arguments[PARAMETER_LIMIT] = {0}, result;
        struct error ignored;
        for (size_t i = 0; i < term->count; i++)
            arguments[i] = get(&operands[i], lane);
        if (term->kind == TERM_CAST
                ? arithmetic_cast_in_c(arguments[0], term->dtype, &result, &ignored)
                : term->function.of_numbers(&term->function, arguments, term->count, &result,
                                            &ignored))
            done |= put(column, lane, result);
    }
    return done;
}

/* ---- Truth ---- */

static uint32_t test_operands(struct term *term, const struct frame *frame, uint32_t lanes,
                              uint32_t *holding)
{
    /* The lanes in which an operand has decided it. */
    uint32_t settled = 0, found;
    for (size_t i = 0; i < term->count && lanes; i++) {
        lanes = term_test(term->operands[i], frame, lanes, &found);
        settled |= term->kind == TERM_ANY ? found : lanes & ~found;
        lanes &= term->kind == TERM_EVERY ? UINT32_MAX : ~settled;
    }
    *holding = term->kind == TERM_ANY ? settled : lanes & ~settled;
    return term->kind == TERM_EVERY ? lanes : lanes | settled;
}

uint32_t term_test(struct term *term, const struct frame *frame, uint32_t lanes, uint32_t *holding)
{
    if (term->kind == TERM_NOT) {
        lanes = term_test(term->operands[0], frame, lanes, holding);
        *holding = lanes & ~*holding;
        return lanes;
    }
    if (term->kind >= TERM_ALL && term->kind <= TERM_EVERY)
        return test_operands(term, frame, lanes, holding);
    struct column column;
    lanes = run(term, frame, lanes, &column);
    /* The sign of a float does not count, since -0.0 is false. */
    unsigned unused = lanes && !dtype_is_integral(column.dtype);
    *holding = 0;
    EACH_CHANNEL (i, lanes)
        *holding |= (uint32_t)(column.bits[i] << unused != 0) << i;
    return lanes;
}

static uint32_t run_truth(struct term *term, const struct frame *frame, uint32_t lanes,
                          struct column *column)
{
    uint32_t holding;
    lanes = term_test(term, frame, lanes, &holding);
    column->dtype = term->dtype;
    EACH_CHANNEL (i, lanes)
        column->bits[i] = holding >> i & 1;
    return lanes;
}

static uint32_t run_choice(struct term *term, const struct frame *frame, uint32_t lanes,
                           struct column *column)
{
    struct column other;
    uint32_t holding;
    lanes = term_test(term->operands[0], frame, lanes, &holding);
    uint32_t done = run(term->operands[1], frame, holding, column);
    column->dtype = done ? column->dtype : DTYPE_NONE;
    EACH_CHANNEL (i, run(term->operands[2], frame, lanes & ~holding, &other))
        done |= put(column, i, get(&other, i));
    return done;
}

static uint32_t run_leaf(struct term *term, const struct frame *frame, uint32_t lanes,
                         struct column *column)
{
    column->dtype = term->dtype;
    if (term->kind == TERM_QUERY) {
        EACH_CHANNEL (i, lanes)
            column->integers[i] =
                query_answer(term->query, frame->execution, (struct lane){frame->lane.thread, i});
        return lanes;
    }
    put(column, 0, term->constant);
    EACH_CHANNEL (i, lanes)
        column->bits[i] = column->bits[0];
    return lanes;
}

static uint32_t run(struct term *term, const struct frame *frame, uint32_t lanes,
                    struct column *column)
{
    if (!lanes)
        return 0;
    switch (term->kind) {
    case TERM_CONSTANT:
    case TERM_QUERY:
        return run_leaf(term, frame, lanes, column);
    case TERM_VARIABLE:
        return run_variable(term, frame, lanes, column);
    case TERM_LOAD:
        return run_load(term, frame, lanes, column);
    case TERM_STEP:
        return run_step(term, frame, lanes, column);
    case TERM_ELEMENT:
        return run_element(term, frame, lanes, column);
    case TERM_INTEGER:
        return run_integer(term->operands[0], frame, lanes, column);
    case TERM_OPERATOR:
        return run_operator(term, frame, lanes, column);
    case TERM_CAST:
    case TERM_CALL:
        return run_call(term, frame, lanes, column);
    case TERM_CHOICE:
        return run_choice(term, frame, lanes, column);
    default:
        return run_truth(term, frame, lanes, column);
    }
}
