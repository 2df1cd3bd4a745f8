#include "debugger/core/expression/arithmetic.h"

#include <math.h>

#include "base/array.h"

static bool is_division(enum ufunc ufunc)
{
    return ufunc >= UFUNC_DIVIDE && ufunc <= UFUNC_REMAINDER;
}

static bool is_shift(enum ufunc ufunc)
{
    return ufunc == UFUNC_LEFT_SHIFT || ufunc == UFUNC_RIGHT_SHIFT;
}

static bool is_bitwise(enum ufunc ufunc)
{
    return ufunc >= UFUNC_AND && ufunc <= UFUNC_XOR;
}

static bool needs_integers(enum ufunc ufunc)
{
    return is_shift(ufunc) || is_bitwise(ufunc) || ufunc == UFUNC_INVERT;
}

/* ---- CPython ---- */

bool arithmetic_refuse(enum ufunc ufunc, const char *left, const char *right, struct error *error)
{
    const char *symbol = ufunc_symbol(ufunc);
    if (ufunc_is_unary(ufunc))
        return error_set(error, "TypeError: bad operand type for %s: '%s'", symbol, left);
    if (ufunc_is_comparison(ufunc))
        return error_set(error, "TypeError: '%s' not supported between instances of '%s' and '%s'",
                         symbol, left, right);
    return error_set(error, "TypeError: unsupported operand type(s) for %s: '%s' and '%s'", symbol,
                     left, right);
}

static bool refuse_zero(enum ufunc ufunc, enum dtype dtype, struct error *error)
{
    static const char *const messages[][3] = {
        {"division by zero", "integer division or modulo by zero", "integer modulo by zero"},
        {"float division by zero", "float floor division by zero", "float modulo"},
        {"complex division by zero", "", ""}};
    unsigned row = dtype_is_integral(dtype) ? 0 : dtype_is_complex(dtype) ? 2 : 1;
    return error_set(error, "ZeroDivisionError: %s", messages[row][ufunc - UFUNC_DIVIDE]);
}

/* Python compares an int with a float exactly. */
static int compare_exactly(struct number a, struct number b)
{
    if (dtype_is_integral(a.dtype) == dtype_is_integral(b.dtype))
        return number_compare(a, b);
    if (dtype_is_integral(b.dtype)) {
        int order = compare_exactly(b, a);
        return order == NUMBER_UNORDERED ? order : -order;
    }
    int order = number_compare(number_cast(a, b.dtype), b);
    if (order != 0)
        return order;
    return b.real >= 0x1p127 ? -1 : COMPARE(a.integer, (__int128)b.real);
}

static bool power_overflows(__int128 base, __int128 exponent, __int128 *power)
{
    for (*power = 1; exponent; exponent >>= 1)
        if ((exponent & 1 && __builtin_mul_overflow(*power, base, power)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return true;
    return false;
}

static bool int_overflows(enum ufunc ufunc, __int128 a, __int128 b, __int128 *result)
{
    switch (ufunc) {
    case UFUNC_ADD:
        return __builtin_add_overflow(a, b, result);
    case UFUNC_SUBTRACT:
        return __builtin_sub_overflow(a, b, result);
    case UFUNC_MULTIPLY:
        return __builtin_mul_overflow(a, b, result);
    case UFUNC_POWER:
        return power_overflows(a, b, result);
    case UFUNC_LEFT_SHIFT:
        *result = 0;
        return a && (b > 126 || __builtin_mul_overflow(a, (__int128)1 << b, result));
    case UFUNC_RIGHT_SHIFT:
        *result = a >> (b > 127 ? 127 : b);
        return false;
    default:
        *result = ufunc_apply(ufunc, number_of_int(a), number_of_int(b)).integer;
        return false;
    }
}

/* Rounded once. Long division finds more bits than a double has, and one for all that follow. */
static double divide_ints(__int128 a, __int128 b)
{
    if (fabs((double)a) < 0x1p53 && fabs((double)b) < 0x1p53)
        return (double)a / (double)b;
    unsigned __int128 dividend = a < 0 ? -a : a, divisor = b < 0 ? -b : b;
    unsigned __int128 quotient = dividend / divisor, rest = dividend % divisor;
    int exponent = 0;
    for (; rest && quotient <= UINT64_MAX; exponent--) {
        rest *= 2;
        quotient = 2 * quotient + (rest >= divisor);
        rest -= rest >= divisor ? divisor : 0;
    }
    return ldexp((double)(quotient | (rest != 0)), exponent) * ((a < 0) != (b < 0) ? -1 : 1);
}

static bool apply_to_ints(enum ufunc ufunc, struct number a, struct number b, struct number *result,
                          struct error *error)
{
    if (is_shift(ufunc) && b.integer < 0)
        return error_set(error, "ValueError: negative shift count");
    if (ufunc == UFUNC_DIVIDE) {
        *result = number_of_float(divide_ints(a.integer, b.integer));
        return true;
    }
    __int128 integer;
    /* The lowest value is left out, so that negating and dividing cannot overflow. */
    if (int_overflows(ufunc, a.integer, b.integer, &integer) || integer < -PYTHON_INT_MAX)
        return error_set(error, PYTHON_INT_OVERFLOW);
    bool are_bools = a.dtype == DTYPE_PYTHON_BOOL && b.dtype == DTYPE_PYTHON_BOOL;
    *result = are_bools && is_bitwise(ufunc) ? number_of_bool(integer) : number_of_int(integer);
    return true;
}

/* In polar form, as CPython has it. Its last digits differ from those of cpow. */
static struct number raise_in_polar_form(struct number a, struct number b)
{
    double radius = hypot(a.real, a.imag), angle = atan2(a.imag, a.real);
    double length = pow(radius, b.real), phase = angle * b.real;
    if (b.imag != 0) {
        length /= exp(angle * b.imag);
        phase += b.imag * log(radius);
    }
    return (struct number){DTYPE_PYTHON_COMPLEX, .real = length * cos(phase),
                           .imag = length * sin(phase)};
}

static bool raise_to_power(struct number a, struct number b, struct number *result,
                           struct error *error)
{
    bool is_complex = dtype_is_complex(a.dtype);
    bool is_whole = b.imag == 0 && b.real == trunc(b.real);
    bool are_finite = isfinite(a.real) && isfinite(b.real);
    if (!number_is_true(a) && ((b.real < 0 && (are_finite || is_complex)) || b.imag != 0))
        return error_set(error, "ZeroDivisionError: 0.0 cannot be raised to a negative%s power",
                         is_complex ? " or complex" : "");
    if (!is_whole && (is_complex ? number_is_true(a) : a.real < 0 && are_finite))
        *result = raise_in_polar_form(a, b);
    else
        *result = ufunc_apply(UFUNC_POWER, a, b);
    if ((isinf(result->real) || isinf(result->imag)) && (are_finite || is_complex))
        return error_set(error, "OverflowError: (34, 'Numerical result out of range')");
    return true;
}

static bool apply_in_cpython(enum ufunc ufunc, struct number a, struct number b,
                             struct number *result, struct error *error)
{
    a = number_cast(a, dtype_python(a.dtype)), b = number_cast(b, dtype_python(b.dtype));
    enum dtype common = a.dtype > b.dtype ? a.dtype : b.dtype;
    bool needs_order = ufunc == UFUNC_FLOOR_DIVIDE || ufunc == UFUNC_REMAINDER ||
                       (ufunc >= UFUNC_LESS && ufunc <= UFUNC_GREATER_EQUAL);
    if ((needs_integers(ufunc) && !dtype_is_integral(common)) ||
        (needs_order && dtype_is_complex(common)))
        return arithmetic_refuse(ufunc, dtypes[a.dtype].name, dtypes[b.dtype].name, error);
    if (ufunc_is_comparison(ufunc)) {
        *result = number_of_bool(ufunc_holds(ufunc, compare_exactly(a, b)));
        return true;
    }
    if (is_division(ufunc) && !number_is_true(b))
        return refuse_zero(ufunc, common, error);
    if (dtype_is_integral(common) && (ufunc != UFUNC_POWER || b.integer >= 0))
        return apply_to_ints(ufunc, a, b, result, error);
    common = dtype_is_integral(common) ? DTYPE_PYTHON_FLOAT : common;
    a = number_cast(a, common), b = number_cast(b, common);
    if (ufunc == UFUNC_POWER)
        return raise_to_power(a, b, result, error);
    *result = ufunc_apply(ufunc, a, b);
    return true;
}

bool arithmetic_in_python(enum ufunc ufunc, struct number a, struct number b, struct number *result,
                          struct error *error)
{
    /* NumPy leaves an int beyond 64 bits to Python. */
    if ((dtype_is_python(a.dtype) && dtype_is_python(b.dtype)) || number_dtype(a) == DTYPE_NONE ||
        number_dtype(b) == DTYPE_NONE)
        return apply_in_cpython(ufunc, a, b, result, error);
    return arithmetic_in_numpy(ufunc, a, b, result, error);
}

bool arithmetic_in_opencl(enum ufunc ufunc, struct number a, struct number b, struct number *result,
                          struct error *error)
{
    bool leaves_integers = dtype_is_integral(a.dtype) && dtype_is_integral(b.dtype) &&
                           !dtype_is_integral(dtype_promote(a.dtype, b.dtype));
    return (leaves_integers && !ufunc_is_comparison(ufunc)
                ? apply_in_cpython
                : arithmetic_in_python)(ufunc, a, b, result, error);
}

/* ---- NumPy ---- */

bool arithmetic_admit(enum ufunc ufunc, struct number *number, enum dtype other,
                      struct error *error)
{
    if (number_dtype(*number) != DTYPE_NONE)
        return true;
    if (dtype_is_integral(other) && !ufunc_is_comparison(ufunc) && ufunc != UFUNC_DIVIDE)
        return error_set(error, "OverflowError: Python int too large to convert to C long");
    /* As floats, 2 ** 64 and the highest uint64 would be equal. */
    *number = dtype_is_integral(other) && ufunc_is_comparison(ufunc)
                  ? number_of_float(number->integer < 0 ? -INFINITY : INFINITY)
                  : number_cast(*number, DTYPE_PYTHON_FLOAT);
    return true;
}

bool arithmetic_in_numpy(enum ufunc ufunc, struct number a, struct number b, struct number *result,
                         struct error *error)
{
    struct loop loop;
    return arithmetic_admit(ufunc, &a, b.dtype, error) &&
           arithmetic_admit(ufunc, &b, a.dtype, error) &&
           ufunc_find_loop(ufunc, number_dtype(a), number_dtype(b), &loop, error) &&
           loop_apply(&loop, a, b, result, error);
}

/* ---- GDB's C ---- */

enum dtype arithmetic_dtype_in_c(enum ufunc ufunc, enum dtype a, enum dtype b)
{
    bool are_integral = dtype_is_integral(a) && dtype_is_integral(b);
    if (dtype_is_complex(a) || dtype_is_complex(b) ||
        ((needs_integers(ufunc) || ufunc == UFUNC_REMAINDER) && !are_integral))
        return DTYPE_NONE;
    if (ufunc_is_unary(ufunc) || is_shift(ufunc))
        return dtype_promote_in_c(a, a);
    /* GDB promotes neither of two bools, and knows few operations on them. */
    if (a == DTYPE_BOOL && b == DTYPE_BOOL && ufunc > UFUNC_NOT_EQUAL)
        return is_bitwise(ufunc) ? DTYPE_BOOL : DTYPE_NONE;
    return ufunc_is_comparison(ufunc) ? DTYPE_INT32 : dtype_promote_in_c(a, b);
}

bool arithmetic_in_c(enum ufunc ufunc, struct number a, struct number b, struct number *result,
                     struct error *error)
{
    enum dtype dtype = arithmetic_dtype_in_c(ufunc, a.dtype, b.dtype);
    if (dtype == DTYPE_NONE)
        return error_set(error, LEFT_TO_GDB "%s on these types", ufunc_symbol(ufunc));
    if (is_shift(ufunc) && (b.integer < 0 || b.integer >= 8 * dtypes[dtype].size))
        return error_set(error, LEFT_TO_GDB "a shift by a count that is out of range");
    enum dtype operand = ufunc_is_comparison(ufunc) ? dtype_promote_in_c(a.dtype, b.dtype) : dtype;
    a = number_cast(a, operand), b = number_cast(b, operand);
    if (!is_division(ufunc) || !dtype_is_integral(dtype))
        *result = number_cast(ufunc_apply(ufunc, a, b), dtype);
    else if (b.integer == 0)
        return refuse_zero(ufunc, dtype, error);
    else
        *result = number_wrap(ufunc == UFUNC_DIVIDE ? a.integer / b.integer : a.integer % b.integer,
                              dtype);
    return true;
}

bool arithmetic_cast_in_c(struct number number, enum dtype dtype, struct number *result,
                          struct error *error)
{
    /* GDB drops the fraction first, even for a bool. Its versions differ on what does not fit. */
    if (!dtype_is_integral(number.dtype) && dtype_is_integral(dtype)) {
        struct number whole = number_cast(number, DTYPE_INT64);
        if (!(fabs(number.real) < 0x1p63) || number_cast(whole, dtype).integer != whole.integer)
            return error_set(error, LEFT_TO_GDB "a cast of a float that is out of range");
        number = whole;
    }
    *result = number_cast(number, dtype);
    return true;
}
