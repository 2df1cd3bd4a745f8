/* IEEE 16-bit floats, which C11 lacks. The conversions have no branch, so that they become vector
 * instructions. */
#ifndef EMULATOR_HALF_H
#define EMULATOR_HALF_H

#include <math.h>

#include "emulator/lanes.h"

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITE = 0x7c00,
    HALF_QUIET = 0x200,
    HALF_FRACTION_BITS = 10,
    HALF_BIAS = 15,
};

union double_bits {
    double value;
    uint64_t bits;
};

LANE_INLINE uint64_t bits_of_double(double value)
{
    return (union double_bits){.value = value}.bits;
}

LANE_INLINE double double_of_bits(uint64_t bits)
{
    return (union double_bits){.bits = bits}.value;
}

LANE_INLINE float emu_half_to_float(uint16_t half)
{
    union {
        float value;
        uint32_t bits;
    } result;
    int32_t magnitude = half & ~HALF_SIGN;
    uint32_t exponent_change = magnitude >= HALF_INFINITE ? 255 - 31 : 127 - HALF_BIAS;
    uint32_t normal = (magnitude << (23 - HALF_FRACTION_BITS)) + (exponent_change << 23);
    result.value = (float)magnitude * 0x1p-24F;
    result.bits = (magnitude >> HALF_FRACTION_BITS ? normal : result.bits) |
                  (uint32_t)(half & HALF_SIGN) << 16;
    return result.value;
}

/* Rounds once, in the host's current rounding mode. */
LANE_INLINE uint16_t emu_half_from_double(double value)
{
    /* That is too large, so the mode decides between infinity and the largest half. */
    double magnitude = fabs(value) < 65535 ? fabs(value) : 65535;
    uint64_t exponent = bits_of_double(magnitude > 0x1p-14 ? magnitude : 0x1p-14) >> 52;
    /* Adding this leaves the rounded significand in the low bits. */
    double shifter = double_of_bits((exponent + 52 - HALF_FRACTION_BITS) << 52);
    uint64_t significand =
        bits_of_double(copysign(magnitude, value) + copysign(shifter, value)) & 0xfff;
    /* The leading bit of the significand, or a carry out of it, adds to the exponent field. */
    uint64_t half = ((exponent - 1023 + HALF_BIAS - 1) << HALF_FRACTION_BITS) + significand;
    half = fabs(value) < INFINITY ? half : HALF_INFINITE;
    half = isnan(value) ? HALF_INFINITE | HALF_QUIET : half;
    return half | (bits_of_double(value) >> 48 & HALF_SIGN);
}

#endif
