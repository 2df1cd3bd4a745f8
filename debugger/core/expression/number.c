#include "debugger/core/expression/number.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "emulator/half.h"

static double round_to_bfloat(double real)
{
    enum {
        PRECISION = 8
    };
    if (!isfinite(real) || real == 0)
        return real;
    int exponent = ilogb(real) < FLT_MIN_EXP - 1 ? FLT_MIN_EXP - 1 : ilogb(real);
    int unit = exponent - (PRECISION - 1);
    return (float)ldexp(nearbyint(ldexp(real, -unit)), unit);
}

double number_round(double real, enum dtype dtype)
{
    switch (dtype) {
    case DTYPE_FLOAT16:
        return emu_half_to_float(emu_half_from_double(real));
    case DTYPE_BFLOAT16:
        return round_to_bfloat(real);
    case DTYPE_FLOAT32:
    case DTYPE_COMPLEX64:
        return (float)real;
    default:
        return real;
    }
}

struct number number_wrap(unsigned __int128 bits, enum dtype dtype)
{
    struct number number = {dtype, .integer = (__int128)bits};
    unsigned unused = 64 - 8 * dtypes[dtype].size;
    if (dtypes[dtype].kind == KIND_BOOL)
        number.integer = bits != 0;
    else if (!dtypes[dtype].is_signed)
        number.integer = (uint64_t)bits << unused >> unused;
    else if (dtype != DTYPE_PYTHON_INT)
        number.integer = (int64_t)((uint64_t)bits << unused) >> unused;
    return number;
}

/* A float that is out of range becomes the lowest integer, as on x86. */
static __int128 truncate_float(double real, enum dtype dtype)
{
    if (dtype == DTYPE_INT32)
        return fabs(real) < 0x1p31 ? (int32_t)real : INT32_MIN;
    if (fabs(real) < 0x1p63)
        return (int64_t)real;
    return dtype == DTYPE_UINT64 && real > 0 && real < 0x1p64 ? (__int128)(uint64_t)real
                                                              : INT64_MIN;
}

static double float_of_integer(__int128 integer, enum dtype dtype)
{
    /* By way of a double, a large one would be rounded twice. */
    if (dtype_real(dtype) == DTYPE_FLOAT32)
        return integer == (int64_t)integer ? (float)(int64_t)integer : (float)integer;
    return number_round(integer == (int64_t)integer ? (double)(int64_t)integer : (double)integer,
                        dtype);
}

struct number number_cast(struct number number, enum dtype dtype)
{
    if (number.dtype == dtype)
        return number;
    bool is_integral = dtype_is_integral(number.dtype);
    if (dtypes[dtype].kind == KIND_BOOL)
        return number_wrap(number_is_true(number), dtype);
    if (dtypes[dtype].kind == KIND_INTEGER)
        return number_wrap(is_integral ? number.integer : truncate_float(number.real, dtype),
                           dtype);
    if (is_integral)
        return (struct number){dtype, .real = float_of_integer(number.integer, dtype), .imag = 0};
    return (struct number){dtype, .real = number_round(number.real, dtype),
                           .imag = dtype_is_complex(dtype) ? number_round(number.imag, dtype) : 0};
}

static bool convert_to_int(struct number *number, struct error *error)
{
    if (isnan(number->real))
        return error_set(error, "ValueError: cannot convert float NaN to integer");
    if (isinf(number->real))
        return error_set(error, "OverflowError: cannot convert float infinity to integer");
    if (fabs(number->real) >= 0x1p127)
        return error_set(error, PYTHON_INT_OVERFLOW);
    *number = number_of_int((__int128)number->real);
    return true;
}

bool number_convert(struct number number, enum dtype dtype, struct number *result,
                    struct error *error)
{
    enum dtype_kind kind = dtypes[dtype].kind;
    if (dtype_is_complex(number.dtype) && (kind == KIND_INTEGER || kind == KIND_FLOAT))
        return error_set(error, "TypeError: can't convert complex to %s",
                         kind == KIND_INTEGER ? "int" : "float");
    if (kind == KIND_INTEGER && !dtype_is_integral(number.dtype) && !convert_to_int(&number, error))
        return false;
    *result = number_cast(number, dtype);
    if (kind == KIND_INTEGER && number.dtype == DTYPE_PYTHON_INT &&
        result->integer != number.integer)
        return error_set(error, "OverflowError: Python integer %.0Lf out of bounds for %s",
                         (long double)number.integer, dtypes[dtype].name);
    return true;
}

enum dtype number_dtype(struct number number)
{
    if (number.dtype != DTYPE_PYTHON_INT || number.integer == (int64_t)number.integer)
        return dtype_concrete(number.dtype);
    return number.integer == (uint64_t)number.integer ? DTYPE_UINT64 : DTYPE_NONE;
}

static enum dtype smallest_integer_dtype(__int128 integer, bool prefers_signed)
{
    for (unsigned size = 1;; size *= 2) {
        enum dtype with_sign = dtype_find(KIND_INTEGER, size, true);
        enum dtype without = dtype_find(KIND_INTEGER, size, false);
        if (prefers_signed || integer < 0)
            if (number_wrap(integer, with_sign).integer == integer)
                return with_sign;
        if (size == 8 || number_wrap(integer, without).integer == integer)
            return without;
    }
}

enum dtype number_dtype_beside(struct number number, enum dtype array)
{
    /* These are np.min_scalar_type's round figures. */
    const double half_limit = 65000, float_limit = 3.4e38;
    enum dtype own = number_dtype(number);
    if (own == DTYPE_BOOL || (dtype_is_integral(array) && dtypes[own].kind > dtypes[array].kind))
        return own;
    if (dtype_is_integral(own))
        return smallest_integer_dtype(number.integer, dtypes[array].is_signed);
    bool fits_float = fabs(number.real) < float_limit && fabs(number.imag) < float_limit;
    if (dtype_is_complex(own))
        return fits_float ? DTYPE_COMPLEX64 : own;
    if (array == DTYPE_BFLOAT16 && fits_float)
        return array;
    if (fabs(number.real) < half_limit || !isfinite(number.real))
        return DTYPE_FLOAT16;
    return fits_float && dtypes[own].size > 4 ? DTYPE_FLOAT32 : own;
}

union stored_number {
    uint64_t bits;
    uint16_t half;
    float narrow[2];
    double wide[2];
};

struct number number_load(const void *bytes, enum dtype dtype)
{
    union stored_number stored = {.wide = {0, 0}};
    memcpy(&stored, bytes, dtypes[dtype].size);
    switch (dtype_concrete(dtype_real(dtype))) {
    case DTYPE_FLOAT16:
        return (struct number){dtype, .real = emu_half_to_float(stored.half), .imag = 0};
    case DTYPE_BFLOAT16:
        return (struct number){dtype, .real = float_of_bits((uint32_t)stored.half << 16),
                               .imag = 0};
    case DTYPE_FLOAT32:
        return (struct number){dtype, .real = stored.narrow[0], .imag = stored.narrow[1]};
    case DTYPE_FLOAT64:
        return (struct number){dtype, .real = stored.wide[0], .imag = stored.wide[1]};
    default:
        return (struct number){dtype,
                               .integer = number_wrap(stored.bits, dtype_concrete(dtype)).integer};
    }
}

void number_store(struct number number, void *bytes)
{
    union stored_number stored;
    switch (dtype_concrete(dtype_real(number.dtype))) {
    case DTYPE_FLOAT16:
        stored.half = emu_half_from_double(number.real);
        break;
    case DTYPE_BFLOAT16:
        stored.half = bits_of_float((float)number.real) >> 16;
        break;
    case DTYPE_FLOAT32:
        stored = (union stored_number){.narrow = {(float)number.real, (float)number.imag}};
        break;
    case DTYPE_FLOAT64:
        stored = (union stored_number){.wide = {number.real, number.imag}};
        break;
    default:
        stored.bits = (uint64_t)number.integer;
    }
    memcpy(bytes, &stored, dtypes[number.dtype].size);
}

struct number_limits number_limits_of(enum dtype dtype)
{
    static const struct {
        int fraction_bits, highest_exponent;
    } formats[DTYPE_NONE] = {[DTYPE_FLOAT16] = {10, 15},
                             [DTYPE_BFLOAT16] = {7, 127},
                             [DTYPE_FLOAT32] = {23, 127},
                             [DTYPE_FLOAT64] = {52, 1023}};
    if (dtype_is_integral(dtype)) {
        __int128 end = (__int128)1 << (8 * dtypes[dtype].size - dtypes[dtype].is_signed);
        return (struct number_limits){number_of_int(dtypes[dtype].is_signed ? -end : 0),
                                      .highest = number_of_int(end - 1)};
    }
    double epsilon = ldexp(1, -formats[dtype].fraction_bits);
    double highest = ldexp(2 - epsilon, formats[dtype].highest_exponent);
    return (struct number_limits){
        {dtype, .real = -highest, .imag = 0},
        {dtype, .real = highest, .imag = 0},
        {dtype, .real = epsilon, .imag = 0},
        {dtype, .real = ldexp(1, 1 - formats[dtype].highest_exponent), .imag = 0}};
}

bool number_is_nan(struct number number)
{
    return !dtype_is_integral(number.dtype) && (isnan(number.real) || isnan(number.imag));
}

int number_compare(struct number a, struct number b)
{
    if (dtype_is_integral(a.dtype))
        return COMPARE(a.integer, b.integer);
    if (number_is_nan(a) || number_is_nan(b))
        return NUMBER_UNORDERED;
    return a.real != b.real ? COMPARE(a.real, b.real) : COMPARE(a.imag, b.imag);
}

const char *number_type_name(enum dtype dtype)
{
    static const char *const names[DTYPE_PYTHON_BOOL] = {
        "numpy.bool_",    "numpy.int8",    "numpy.uint8",   "numpy.int16",     "numpy.uint16",
        "numpy.int32",    "numpy.uint32",  "numpy.int64",   "numpy.uint64",    "numpy.float16",
        "numpy.bfloat16", "numpy.float32", "numpy.float64", "numpy.complex64", "numpy.complex128"};
    return dtype_is_python(dtype) ? dtypes[dtype].name : names[dtype];
}
