#include "runtime/nan/floats.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum float_pattern float_pattern(uint64_t aligned, enum isa_type type)
{
    uint64_t fraction = float_fraction(aligned, type);
    unsigned sign = aligned >> 63, width = 8 * type_size(type) - 1 - float_exponent_bits(type);
    /* A double that was widened from a half has no more ones than that had. */
    unsigned ones = width < 10 ? width : 10;
    if (!fraction)
        return PATTERN_INFINITY + sign;
    /* Some of the library's NaNs have their last bit set. */
    if ((fraction & ~(UINT64_C(1) << (64 - width))) == UINT64_C(1) << 63)
        return PATTERN_QUIET + sign;
    bool has_no_gap = !(~fraction & (~fraction + 1));
    return !sign && has_no_gap && !(~fraction >> (64 - ones)) ? PATTERN_ALL_ONES : PATTERN_OTHER;
}

static bool reads_back(const char *digits, double number, enum isa_type type)
{
    double read = strtod(digits, NULL);
    if (type_size(type) > 2)
        return type == TYPE_DF ? read == number : (float)read == number;
    return fabs(read - number) < ldexp(fabs(number), type == TYPE_HF ? -12 : -9);
}

void float_put(struct buffer *text, double number, enum isa_type type)
{
    char digits[32] = "nan";
    /* With fewer than 6, %g would write 100 as 1e+02. */
    for (int count = fabs(number) >= 1 && fabs(number) < 1e6 ? 1 + (int)log10(fabs(number)) : 1;
         !isnan(number) && count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if (!isfinite(number) || number == 0 || reads_back(digits, number, type))
            break;
    }
    buffer_puts(text, digits);
}
