/* NumPy's element-wise operations, which it calls ufuncs, on single elements. The operators of
 * Python and C go by the same names. */
#ifndef DEBUGGER_CORE_EXPRESSION_UFUNC_H
#define DEBUGGER_CORE_EXPRESSION_UFUNC_H

#include "debugger/core/expression/number.h"

enum ufunc {
    UFUNC_EQUAL,
    UFUNC_NOT_EQUAL,
    UFUNC_LESS,
    UFUNC_LESS_EQUAL,
    UFUNC_GREATER,
    UFUNC_GREATER_EQUAL,
    UFUNC_ADD,
    UFUNC_SUBTRACT,
    UFUNC_MULTIPLY,
    UFUNC_DIVIDE,
    UFUNC_FLOOR_DIVIDE,
    UFUNC_REMAINDER,
    UFUNC_POWER,
    UFUNC_LEFT_SHIFT,
    UFUNC_RIGHT_SHIFT,
    UFUNC_AND,
    UFUNC_OR,
    UFUNC_XOR,
    UFUNC_MINIMUM,
    UFUNC_MAXIMUM,
    UFUNC_FMIN,
    UFUNC_FMAX,
    UFUNC_FMOD,
    UFUNC_LOGICAL_AND,
    UFUNC_LOGICAL_OR,
    UFUNC_LOGICAL_XOR,
    UFUNC_ARCTAN2,
    UFUNC_HYPOT,
    UFUNC_COPYSIGN,
    /* From here on they take one operand. */
    UFUNC_NEGATIVE,
    UFUNC_POSITIVE,
    UFUNC_INVERT,
    UFUNC_ABSOLUTE,
    UFUNC_SIGN,
    UFUNC_SQUARE,
    UFUNC_CONJUGATE,
    UFUNC_LOGICAL_NOT,
    UFUNC_ISNAN,
    UFUNC_ISINF,
    UFUNC_ISFINITE,
    UFUNC_SIGNBIT,
    UFUNC_RINT,
    UFUNC_SQRT,
    /* The other functions of libm follow, and are found by name. */
};

/* False if NumPy has none of that name. */
bool ufunc_named(const char *name, enum ufunc *ufunc);
const char *ufunc_name(enum ufunc ufunc);
/* As Python's errors name the operator: "+", "unary -". */
const char *ufunc_symbol(enum ufunc ufunc);

static inline bool ufunc_is_comparison(enum ufunc ufunc)
{
    return ufunc <= UFUNC_GREATER_EQUAL;
}

static inline bool ufunc_is_unary(enum ufunc ufunc)
{
    return ufunc >= UFUNC_NEGATIVE;
}

/* Whether a comparison holds, given the result of number_compare. */
static inline bool ufunc_holds(enum ufunc comparison, int order)
{
    /* A bit for each of less, equal, greater and unordered. */
    static const uint8_t orders[] = {0x2, 0xd, 0x1, 0x3, 0x4, 0x6};
    return (unsigned)comparison < sizeof orders && orders[comparison] >> (order + 1) & 1;
}

/* Whether NumPy takes its first loop that holds both operands, in which a signed integer comes
 * before the unsigned one of its size, and not the promoted dtype. */
static inline bool ufunc_searches_loops(enum ufunc ufunc)
{
    return (ufunc >= UFUNC_FLOOR_DIVIDE && ufunc <= UFUNC_XOR) || ufunc == UFUNC_FMOD;
}

/* A ufunc for operands of given dtypes. Both are cast to `operand` first. */
struct loop {
    enum ufunc ufunc;
    enum dtype operand, result;
};

/* For one operand, give it twice here and below. */
bool ufunc_find_loop(enum ufunc ufunc, enum dtype a, enum dtype b, struct loop *loop,
                     struct error *error);
/* Fails only for an integer to a negative power. */
bool loop_apply(const struct loop *loop, struct number a, struct number b, struct number *result,
                struct error *error);
/* For operands of one dtype, which the ufunc takes as it is. */
struct number ufunc_apply(enum ufunc ufunc, struct number a, struct number b);
/* As np.round, for a float or a complex number: it scales, rounds and scales back. */
struct number ufunc_round(struct number number, int decimals);
double ufunc_degrees(double radians);
double ufunc_radians(double degrees);

#endif
