#include "debugger/core/expression/ufunc.h"

#include <complex.h>
#include <math.h>

#include "base/array.h"

/* What a ufunc does with operands of each kind. */
enum rule {
    NO_BOOL = 1,
    NO_FLOAT = 2,
    NO_COMPLEX = 4,
    BOOL_AS_INT8 = 8,
    INTEGER_AS_FLOAT64 = 16,
    INTEGER_AS_SMALL_FLOAT = 32,
    ALL_AS_BOOL = 64,
    GIVES_BOOL = 128,

    REAL_FUNCTION = INTEGER_AS_SMALL_FLOAT | NO_COMPLEX,
};

double ufunc_degrees(double radians)
{
    return radians * (180 / M_PI);
}

double ufunc_radians(double degrees)
{
    return degrees * (M_PI / 180);
}

static const struct {
    const char *name, *symbol;
    enum rule rule;
    double (*of_real)(double);
    double complex (*of_complex)(double complex);
} ufuncs[] = {
    [UFUNC_EQUAL] = {"equal", "==", .rule = GIVES_BOOL},
    [UFUNC_NOT_EQUAL] = {"not_equal", "!=", .rule = GIVES_BOOL},
    [UFUNC_LESS] = {"less", "<", .rule = GIVES_BOOL},
    [UFUNC_LESS_EQUAL] = {"less_equal", "<=", .rule = GIVES_BOOL},
    [UFUNC_GREATER] = {"greater", ">", .rule = GIVES_BOOL},
    [UFUNC_GREATER_EQUAL] = {"greater_equal", ">=", .rule = GIVES_BOOL},
    [UFUNC_ADD] = {"add", .symbol = "+"},
    [UFUNC_SUBTRACT] = {"subtract", "-", .rule = NO_BOOL},
    [UFUNC_MULTIPLY] = {"multiply", .symbol = "*"},
    [UFUNC_DIVIDE] = {"divide", "/", .rule = INTEGER_AS_FLOAT64},
    [UFUNC_FLOOR_DIVIDE] = {"floor_divide", "//", .rule = BOOL_AS_INT8 | NO_COMPLEX},
    [UFUNC_REMAINDER] = {"remainder", "%", .rule = BOOL_AS_INT8 | NO_COMPLEX},
    [UFUNC_POWER] = {"power", "** or pow()", .rule = BOOL_AS_INT8},
    [UFUNC_LEFT_SHIFT] = {"left_shift", "<<", .rule = BOOL_AS_INT8 | NO_FLOAT | NO_COMPLEX},
    [UFUNC_RIGHT_SHIFT] = {"right_shift", ">>", .rule = BOOL_AS_INT8 | NO_FLOAT | NO_COMPLEX},
    [UFUNC_AND] = {"bitwise_and", "&", .rule = NO_FLOAT | NO_COMPLEX},
    [UFUNC_OR] = {"bitwise_or", "|", .rule = NO_FLOAT | NO_COMPLEX},
    [UFUNC_XOR] = {"bitwise_xor", "^", .rule = NO_FLOAT | NO_COMPLEX},
    [UFUNC_MINIMUM] = {.name = "minimum"},
    [UFUNC_MAXIMUM] = {.name = "maximum"},
    [UFUNC_FMIN] = {.name = "fmin"},
    [UFUNC_FMAX] = {.name = "fmax"},
    [UFUNC_FMOD] = {"fmod", .rule = BOOL_AS_INT8 | NO_COMPLEX},
    [UFUNC_LOGICAL_AND] = {"logical_and", .rule = ALL_AS_BOOL},
    [UFUNC_LOGICAL_OR] = {"logical_or", .rule = ALL_AS_BOOL},
    [UFUNC_LOGICAL_XOR] = {"logical_xor", .rule = ALL_AS_BOOL},
    [UFUNC_ARCTAN2] = {"arctan2", .rule = REAL_FUNCTION},
    [UFUNC_HYPOT] = {"hypot", .rule = REAL_FUNCTION},
    [UFUNC_COPYSIGN] = {"copysign", .rule = REAL_FUNCTION},
    [UFUNC_NEGATIVE] = {"negative", "unary -", .rule = NO_BOOL},
    [UFUNC_POSITIVE] = {"positive", "unary +", .rule = NO_BOOL},
    [UFUNC_INVERT] = {"invert", "unary ~", .rule = NO_FLOAT | NO_COMPLEX},
    [UFUNC_ABSOLUTE] = {"absolute", "abs()", .of_real = fabs},
    [UFUNC_SIGN] = {"sign", .rule = NO_BOOL},
    [UFUNC_SQUARE] = {"square", .rule = BOOL_AS_INT8},
    [UFUNC_CONJUGATE] = {"conjugate", .rule = BOOL_AS_INT8, .of_complex = conj},
    [UFUNC_LOGICAL_NOT] = {"logical_not", .rule = ALL_AS_BOOL},
    [UFUNC_ISNAN] = {"isnan", .rule = GIVES_BOOL},
    [UFUNC_ISINF] = {"isinf", .rule = GIVES_BOOL},
    [UFUNC_ISFINITE] = {"isfinite", .rule = GIVES_BOOL},
    [UFUNC_SIGNBIT] = {"signbit", .rule = REAL_FUNCTION | GIVES_BOOL},
    [UFUNC_RINT] = {"rint", NULL, INTEGER_AS_SMALL_FLOAT, rint, NULL},
    [UFUNC_SQRT] = {"sqrt", NULL, INTEGER_AS_SMALL_FLOAT, sqrt, csqrt},
    {"exp", NULL, INTEGER_AS_SMALL_FLOAT, exp, cexp},
    {"log", NULL, INTEGER_AS_SMALL_FLOAT, log, clog},
    {"sin", NULL, INTEGER_AS_SMALL_FLOAT, sin, csin},
    {"cos", NULL, INTEGER_AS_SMALL_FLOAT, cos, ccos},
    {"tan", NULL, INTEGER_AS_SMALL_FLOAT, tan, ctan},
    {"arcsin", NULL, INTEGER_AS_SMALL_FLOAT, asin, casin},
    {"arccos", NULL, INTEGER_AS_SMALL_FLOAT, acos, cacos},
    {"arctan", NULL, INTEGER_AS_SMALL_FLOAT, atan, catan},
    {"sinh", NULL, INTEGER_AS_SMALL_FLOAT, sinh, csinh},
    {"cosh", NULL, INTEGER_AS_SMALL_FLOAT, cosh, ccosh},
    {"tanh", NULL, INTEGER_AS_SMALL_FLOAT, tanh, ctanh},
    {"arcsinh", NULL, INTEGER_AS_SMALL_FLOAT, asinh, casinh},
    {"arccosh", NULL, INTEGER_AS_SMALL_FLOAT, acosh, cacosh},
    {"arctanh", NULL, INTEGER_AS_SMALL_FLOAT, atanh, catanh},
    {"exp2", NULL, REAL_FUNCTION, exp2, NULL},
    {"expm1", NULL, REAL_FUNCTION, expm1, NULL},
    {"log2", NULL, REAL_FUNCTION, log2, NULL},
    {"log10", NULL, REAL_FUNCTION, log10, NULL},
    {"log1p", NULL, REAL_FUNCTION, log1p, NULL},
    {"cbrt", NULL, REAL_FUNCTION, cbrt, NULL},
    {"fabs", NULL, REAL_FUNCTION, fabs, NULL},
    {"floor", NULL, REAL_FUNCTION, floor, NULL},
    {"ceil", NULL, REAL_FUNCTION, ceil, NULL},
    {"trunc", NULL, REAL_FUNCTION, trunc, NULL},
    {"degrees", NULL, REAL_FUNCTION, ufunc_degrees, NULL},
    {"radians", NULL, REAL_FUNCTION, ufunc_radians, NULL},
};

bool ufunc_named(const char *name, enum ufunc *ufunc)
{
    static const char *const aliases[][2] = {{"abs", "absolute"},       {"mod", "remainder"},
                                             {"true_divide", "divide"}, {"conj", "conjugate"},
                                             {"rad2deg", "degrees"},    {"deg2rad", "radians"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(name, aliases[i][0]) == 0)
            name = aliases[i][1];
    for (*ufunc = 0; *ufunc < COUNT_OF(ufuncs); ++*ufunc)
        if (strcmp(name, ufuncs[*ufunc].name) == 0)
            return true;
    return false;
}

const char *ufunc_name(enum ufunc ufunc)
{
    return ufuncs[ufunc].name;
}

const char *ufunc_symbol(enum ufunc ufunc)
{
    return ufuncs[ufunc].symbol ? ufuncs[ufunc].symbol : ufuncs[ufunc].name;
}

static enum dtype operand_dtype(enum ufunc ufunc, enum dtype a, enum dtype b)
{
    enum rule rule = ufuncs[ufunc].rule;
    enum dtype common = dtype_promote(a, b);
    if (rule & ALL_AS_BOOL)
        return DTYPE_BOOL;
    /* Integers compare exactly, though no dtype holds both int64 and uint64. */
    if (ufunc_is_comparison(ufunc) && dtype_is_integral(a) && dtype_is_integral(b))
        return DTYPE_PYTHON_INT;
    if (dtype_is_integral(common) && rule & INTEGER_AS_SMALL_FLOAT)
        return dtype_promote(dtype_promote(a, DTYPE_FLOAT16), dtype_promote(b, DTYPE_FLOAT16));
    if (dtype_is_integral(common) && rule & INTEGER_AS_FLOAT64)
        return DTYPE_FLOAT64;
    return common == DTYPE_BOOL && rule & BOOL_AS_INT8 ? DTYPE_INT8 : common;
}

bool ufunc_find_loop(enum ufunc ufunc, enum dtype a, enum dtype b, struct loop *loop,
                     struct error *error)
{
    static const enum rule refusals[] = {NO_BOOL, 0, NO_FLOAT, NO_COMPLEX};
    enum rule rule = ufuncs[ufunc].rule;
    enum dtype operand = operand_dtype(ufunc, a, b);
    *loop = (struct loop){ufunc, operand, rule & GIVES_BOOL ? DTYPE_BOOL : operand};
    if (ufunc == UFUNC_ABSOLUTE)
        loop->result = dtype_real(operand);
    if (!(rule & refusals[dtypes[operand].kind]))
        return true;
    if (ufunc == UFUNC_SUBTRACT || ufunc == UFUNC_NEGATIVE)
        return error_set(error,
                         "TypeError: numpy boolean %s, the `-` operator, is not supported, use the "
                         "`%s` operator instead",
                         ufuncs[ufunc].name, ufunc == UFUNC_SUBTRACT ? "^" : "~");
    return error_set(error, "TypeError: ufunc '%s' not supported for the input type %s",
                     ufuncs[ufunc].name, dtypes[operand].name);
}

static unsigned __int128 integer_power(uint64_t base, uint64_t exponent)
{
    uint64_t power = 1;
    for (; exponent; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

/* NumPy's integers give 0 for a division by zero, and lose all bits in a shift that is too long. */
static unsigned __int128 apply_to_integers(enum ufunc ufunc, __int128 a, __int128 b,
                                           enum dtype dtype)
{
    bool is_short_shift = b >= 0 && b < 8 * dtypes[dtype].size;
    switch (ufunc) {
    case UFUNC_ADD:
        return a + b;
    case UFUNC_SUBTRACT:
        return a - b;
    case UFUNC_SQUARE:
    case UFUNC_MULTIPLY:
        return (unsigned __int128)a * (unsigned __int128)b;
    case UFUNC_FLOOR_DIVIDE:
        return b ? a / b - (a % b && (a < 0) != (b < 0)) : 0;
    case UFUNC_REMAINDER:
        return b ? a % b + (a % b && (a < 0) != (b < 0) ? b : 0) : 0;
    case UFUNC_FMOD:
        return b ? a % b : 0;
    case UFUNC_POWER:
        return integer_power((uint64_t)a, (uint64_t)b);
    case UFUNC_LEFT_SHIFT:
        return is_short_shift ? (unsigned __int128)a << b : 0;
    case UFUNC_RIGHT_SHIFT:
        return a >> (is_short_shift ? b : 64);
    case UFUNC_AND:
    case UFUNC_LOGICAL_AND:
        return a & b;
    case UFUNC_OR:
    case UFUNC_LOGICAL_OR:
        return a | b;
    case UFUNC_XOR:
    case UFUNC_LOGICAL_XOR:
        return a ^ b;
    case UFUNC_NEGATIVE:
        return -a;
    case UFUNC_INVERT:
    case UFUNC_LOGICAL_NOT:
        return dtype == DTYPE_BOOL ? !a : ~a;
    case UFUNC_ABSOLUTE:
        return a < 0 ? -a : a;
    case UFUNC_SIGN:
        return COMPARE(a, 0);
    default:
        return a;
    }
}

static double floored_remainder(double a, double b)
{
    double remainder = fmod(a, b);
    if (remainder == 0)
        return copysign(0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/* The quotient that goes with floored_remainder: floor(a / b) can be one too high. */
static double floored_quotient(double a, double b, enum dtype dtype)
{
    if (b == 0)
        return a / b;
    enum dtype steps = dtypes[dtype].size == 8 ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
    double remainder = fmod(a, b);
    double quotient = number_round(number_round(a - remainder, steps) / b, steps);
    if (remainder != 0 && (remainder < 0) != (b < 0))
        quotient = number_round(quotient - 1, steps);
    if (quotient == 0)
        return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5 ? 1 : -0.0);
}

/* A double has over twice the digits of the narrower floats, so rounding its sum, product, quotient
 * or root gives what they would have computed themselves. */
static double apply_to_floats(enum ufunc ufunc, double a, double b, enum dtype dtype)
{
    switch (ufunc) {
    case UFUNC_ADD:
        return a + b;
    case UFUNC_SUBTRACT:
        return a - b;
    case UFUNC_SQUARE:
    case UFUNC_MULTIPLY:
        return a * b;
    case UFUNC_DIVIDE:
        return a / b;
    case UFUNC_FLOOR_DIVIDE:
        return floored_quotient(a, b, dtype);
    case UFUNC_REMAINDER:
        return floored_remainder(a, b);
    case UFUNC_FMOD:
        return fmod(a, b);
    case UFUNC_POWER:
        return pow(a, b);
    case UFUNC_ARCTAN2:
        return atan2(a, b);
    case UFUNC_HYPOT:
        return hypot(a, b);
    case UFUNC_COPYSIGN:
        return copysign(a, b);
    case UFUNC_NEGATIVE:
        return -a;
    case UFUNC_SIGN:
        return isnan(a) ? a : COMPARE(a, 0);
    default:
        return ufuncs[ufunc].of_real ? ufuncs[ufunc].of_real(a) : a;
    }
}

static struct number make_complex(enum dtype dtype, double real, double imag)
{
    return (struct number){dtype, .real = number_round(real, dtype),
                           .imag = number_round(imag, dtype)};
}

/* The school formula, and not C's operator, which recovers infinities where NumPy gives NaN. */
static struct number multiply_complex(struct number a, struct number b)
{
    enum dtype dtype = a.dtype;
    return make_complex(
        dtype, number_round(a.real * b.real, dtype) - number_round(a.imag * b.imag, dtype),
        number_round(a.real * b.imag, dtype) + number_round(a.imag * b.real, dtype));
}

/* Smith's method. NumPy multiplies by the reciprocal where CPython divides. */
static struct number divide_complex(struct number a, struct number b)
{
    enum dtype dtype = a.dtype;
    if (b.real == 0 && b.imag == 0)
        return make_complex(dtype, a.real / fabs(b.real), a.imag / fabs(b.imag));
    bool is_flat = fabs(b.real) >= fabs(b.imag);
    double large = is_flat ? b.real : b.imag, small = is_flat ? b.imag : b.real;
    double ratio = number_round(small / large, dtype);
    double divisor = number_round(large + number_round(small * ratio, dtype), dtype);
    struct number scaled = make_complex(dtype, a.real * ratio, a.imag * ratio);
    struct number sum = is_flat ? make_complex(dtype, a.real + scaled.imag, a.imag - scaled.real)
                                : make_complex(dtype, scaled.real + a.imag, scaled.imag - a.real);
    if (dtype_is_python(dtype))
        return make_complex(dtype, sum.real / divisor, sum.imag / divisor);
    double reciprocal = number_round(1 / divisor, dtype);
    return make_complex(dtype, sum.real * reciprocal, sum.imag * reciprocal);
}

static struct number raise_complex(struct number a, struct number b)
{
    enum {
        MULTIPLIED_LIMIT = 100
    };
    struct number one = make_complex(a.dtype, 1, 0), power = one;
    if (!number_is_true(b))
        return one;
    if (!number_is_true(a))
        return b.real > 0 ? make_complex(a.dtype, 0, 0) : make_complex(a.dtype, NAN, NAN);
    if (b.imag != 0 || b.real != trunc(b.real) || fabs(b.real) >= MULTIPLIED_LIMIT) {
        double complex general = cpow(a.real + I * a.imag, b.real + I * b.imag);
        return make_complex(a.dtype, creal(general), cimag(general));
    }
    for (int left = (int)fabs(b.real); left; left >>= 1, a = multiply_complex(a, a))
        power = left & 1 ? multiply_complex(power, a) : power;
    return b.real < 0 ? divide_complex(one, power) : power;
}

static struct number apply_to_complex(enum ufunc ufunc, struct number a, struct number b)
{
    switch (ufunc) {
    case UFUNC_SQUARE:
    case UFUNC_MULTIPLY:
        return multiply_complex(a, b);
    case UFUNC_DIVIDE:
        return divide_complex(a, b);
    case UFUNC_POWER:
        return raise_complex(a, b);
    case UFUNC_ABSOLUTE:
        return make_complex(dtype_real(a.dtype), hypot(a.real, a.imag), 0);
    case UFUNC_SIGN:
        return make_complex(
            a.dtype, number_is_nan(a) ? NAN : (double)COMPARE(a.real ? a.real : a.imag, 0), 0);
    default:
        break;
    }
    if (!ufuncs[ufunc].of_complex)
        return make_complex(a.dtype, apply_to_floats(ufunc, a.real, b.real, a.dtype),
                            apply_to_floats(ufunc, a.imag, b.imag, a.dtype));
    double complex result = ufuncs[ufunc].of_complex(__builtin_complex(a.real, a.imag));
    return make_complex(a.dtype, creal(result), cimag(result));
}

static bool test(enum ufunc ufunc, struct number a, struct number b)
{
    bool is_infinite = !dtype_is_integral(a.dtype) && (isinf(a.real) || isinf(a.imag));
    switch (ufunc) {
    case UFUNC_ISNAN:
        return number_is_nan(a);
    case UFUNC_ISINF:
        return is_infinite;
    case UFUNC_ISFINITE:
        return !is_infinite && !number_is_nan(a);
    case UFUNC_SIGNBIT:
        return signbit(a.real);
    default:
        return ufunc_holds(ufunc, number_compare(a, b));
    }
}

/* minimum and maximum pass a NaN on, and fmin and fmax pass it over. */
static struct number choose_extreme(enum ufunc ufunc, struct number a, struct number b)
{
    int order = number_compare(a, b);
    if (order == NUMBER_UNORDERED)
        return (ufunc <= UFUNC_MAXIMUM ? number_is_nan(a) : number_is_nan(b)) ? a : b;
    return (ufunc == UFUNC_MINIMUM || ufunc == UFUNC_FMIN ? order <= 0 : order >= 0) ? a : b;
}

struct number ufunc_apply(enum ufunc ufunc, struct number a, struct number b)
{
    enum dtype dtype = a.dtype;
    if (ufuncs[ufunc].rule & GIVES_BOOL)
        return (struct number){DTYPE_BOOL, .integer = test(ufunc, a, b)};
    if (ufunc >= UFUNC_MINIMUM && ufunc <= UFUNC_FMAX)
        return choose_extreme(ufunc, a, b);
    if (dtype_is_integral(dtype))
        return number_wrap(apply_to_integers(ufunc, a.integer, b.integer, dtype), dtype);
    if (dtype_is_complex(dtype))
        return apply_to_complex(ufunc, a, b);
    return make_complex(dtype, apply_to_floats(ufunc, a.real, b.real, dtype), 0);
}

bool loop_apply(const struct loop *loop, struct number a, struct number b, struct number *result,
                struct error *error)
{
    a = number_cast(a, loop->operand), b = number_cast(b, loop->operand);
    if (loop->ufunc == UFUNC_POWER && dtype_is_integral(b.dtype) && b.integer < 0)
        return error_set(error, "ValueError: Integers to negative integer powers are not allowed.");
    *result = ufunc_apply(loop->ufunc, a, b);
    return true;
}

struct number ufunc_round(struct number number, int decimals)
{
    enum dtype dtype = number.dtype;
    double scale = number_round(pow(10, abs(decimals)), dtype),
           parts[] = {number.real, number.imag};
    for (size_t i = 0; i < (dtype_is_complex(dtype) ? 2U : 1U); i++)
        parts[i] = decimals < 0 ? rint(number_round(parts[i] / scale, dtype)) * scale
                                : rint(number_round(parts[i] * scale, dtype)) / scale;
    return make_complex(dtype, parts[0], parts[1]);
}
