#include "emulator/half.h"

#include <fenv.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    SIGN = 0x8000,
    INFINITE = 0x7c00,
    QUIET = 0x200,
    FRACTION_BITS = 10,
    BIAS = 15,
};

float emu_half_to_float(uint16_t half)
{
    uint32_t magnitude = half & ~SIGN;
    float value = magnitude * 0x1p-24F;
    if (magnitude >> FRACTION_BITS) {
        uint32_t exponent_change = magnitude >= INFINITE ? 255 - 31 : 127 - BIAS;
        uint32_t bits = (magnitude << (23 - FRACTION_BITS)) + (exponent_change << 23);
        memcpy(&value, &bits, sizeof value);
    }
    return half & SIGN ? -value : value;
}

static bool rounds_toward_zero(bool negative)
{
    int mode = fegetround();
    return mode == FE_TOWARDZERO || mode == (negative ? FE_UPWARD : FE_DOWNWARD);
}

uint16_t emu_half_from_double(double value)
{
    uint16_t sign = signbit(value) ? SIGN : 0;
    if (!isfinite(value))
        return sign | INFINITE | (isnan(value) ? QUIET : 0);
    int exponent = fabs(value) < 0x1p-14 ? 1 - BIAS : ilogb(value);
    if (exponent > BIAS)
        return sign | (rounds_toward_zero(sign) ? INFINITE - 1 : INFINITE);
    /* The leading bit of the significand, or a carry out of it, adds to the exponent field. */
    int significand = (int)fabs(nearbyint(ldexp(value, FRACTION_BITS - exponent)));
    return sign | (((exponent + BIAS - 1) << FRACTION_BITS) + significand);
}
