#include "debugger/core/expression/number-text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the zeros at the end. */
static struct decimal decimal_with_digits(double real, int digits)
{
    char text[48];
    snprintf(text, sizeof text, "%.*e", digits - 1, fabs(real));
    struct decimal decimal = {{text[0]}, (int)strtol(strchr(text, 'e') + 1, NULL, 10)};
    memcpy(decimal.digits + 1, text + 2, digits - 1);
    return decimal;
}

static struct decimal trim(struct decimal decimal)
{
    for (size_t end = strlen(decimal.digits); end > 1 && decimal.digits[end - 1] == '0';)
        decimal.digits[--end] = '\0';
    return decimal;
}

struct decimal decimal_rounded(double real, int digits)
{
    return trim(decimal_with_digits(real, digits));
}

static double read_back(const struct decimal *decimal, enum dtype dtype)
{
    char text[64];
    snprintf(text, sizeof text, "0.%se%d", decimal->digits, decimal->exponent + 1);
    return dtype_real(dtype) == DTYPE_FLOAT32 ? strtof(text, NULL)
                                              : number_round(strtod(text, NULL), dtype);
}

static bool try_digits(double real, enum dtype dtype, int digits, struct decimal *decimal)
{
    *decimal = decimal_with_digits(real, digits);
    double nearest = read_back(decimal, dtype);
    if (nearest >= fabs(real) || decimal->digits[digits - 1] == '9')
        return nearest == fabs(real);
    /* Floats lie twice as far apart above a power of two as below it. So where the nearest decimal
     * is too low, the next one may still do. */
    decimal->digits[digits - 1]++;
    return read_back(decimal, dtype) == fabs(real);
}

struct decimal decimal_shortest(double real, enum dtype dtype)
{
    /* Any double is told from its neighbours by 17. */
    int too_few = 0, enough = 17;
    struct decimal best = decimal_with_digits(real, enough), tried;
    while (enough - too_few > 1) {
        int digits = (too_few + enough) / 2;
        if (try_digits(real, dtype, digits, &tried))
            best = tried, enough = digits;
        else
            too_few = digits;
    }
    return trim(best);
}

static void put_zeros(struct buffer *text, int count)
{
    for (; count > 0; count--)
        buffer_puts(text, "0");
}

void decimal_put_positional(struct buffer *text, const struct decimal *decimal)
{
    int count = (int)strlen(decimal->digits), whole = decimal->exponent + 1;
    int before = whole < 0 ? 0 : whole < count ? whole : count;
    buffer_append(text, decimal->digits, before);
    put_zeros(text, whole > 0 ? whole - count : 1);
    buffer_puts(text, ".");
    put_zeros(text, -whole);
    buffer_puts(text, decimal->digits + before);
}

void decimal_put_scientific(struct buffer *text, const struct decimal *decimal, int precision,
                            int exponent_digits)
{
    buffer_printf(text, "%c.%s", decimal->digits[0], decimal->digits + 1);
    put_zeros(text, precision - (int)strlen(decimal->digits + 1));
    buffer_printf(text, "e%+0*d", exponent_digits + 1, decimal->exponent);
}

/* `ending` stands for the point of a whole number, and `plus` for the sign of a positive one. */
static void print_float(double real, enum dtype dtype, const char *plus, const char *ending,
                        struct buffer *text)
{
    buffer_puts(text, signbit(real) && !isnan(real) ? "-" : plus);
    if (!isfinite(real)) {
        buffer_puts(text, isnan(real) ? "nan" : "inf");
        return;
    }
    struct decimal decimal = decimal_shortest(real, dtype);
    if (real != 0 && (fabs(real) < 1e-4 || fabs(real) >= 1e16)) {
        if (decimal.digits[1])
            decimal_put_scientific(text, &decimal, 0, 2);
        else
            buffer_printf(text, "%se%+03d", decimal.digits, decimal.exponent);
        return;
    }
    decimal_put_positional(text, &decimal);
    if (!text->failed && text->data[text->size - 1] == '.') {
        buffer_truncate(text, text->size - 1);
        buffer_puts(text, ending);
    }
}

static void print_magnitude(unsigned __int128 magnitude, struct buffer *text)
{
    const uint64_t chunk = UINT64_C(1000000000000000000);
    if (magnitude >= chunk)
        print_magnitude(magnitude / chunk, text);
    buffer_printf(text, "%0*llu", magnitude >= chunk ? 18 : 1,
                  (unsigned long long)(magnitude % chunk));
}

void number_print(struct number number, struct buffer *text)
{
    enum dtype_kind kind = dtypes[number.dtype].kind;
    if (kind == KIND_BOOL) {
        buffer_puts(text, number.integer ? "True" : "False");
    } else if (kind == KIND_INTEGER) {
        buffer_puts(text, number.integer < 0 ? "-" : "");
        print_magnitude(number.integer < 0 ? -(unsigned __int128)number.integer
                                           : (unsigned __int128)number.integer,
                        text);
    } else if (kind == KIND_FLOAT) {
        print_float(number.real, number.dtype, "", ".0", text);
    } else if (number.real == 0 && !signbit(number.real)) {
        print_float(number.imag, number.dtype, "", "", text);
        buffer_puts(text, "j");
    } else {
        buffer_puts(text, "(");
        print_float(number.real, number.dtype, "", "", text);
        print_float(number.imag, number.dtype, "+", "", text);
        buffer_puts(text, "j)");
    }
}
