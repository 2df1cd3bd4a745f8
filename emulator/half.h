/* IEEE 16-bit floats and other narrow ones, which C11 lacks. The conversions have no branch, so
 * that they become vector instructions. */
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
    FLOAT_INFINITE = 0x7f800000,
    /* tf32 is a float with a half's fraction. */
    TF32_UNUSED_BITS = 23 - HALF_FRACTION_BITS,
};

LANE_INLINE float emu_half_to_float(uint16_t half)
{
    int32_t magnitude = half & ~HALF_SIGN;
    uint32_t exponent_change = magnitude >= HALF_INFINITE ? 255 - 31 : 127 - HALF_BIAS;
    uint32_t normal = (magnitude << (23 - HALF_FRACTION_BITS)) + (exponent_change << 23);
    uint32_t denormal = bits_of_float((float)magnitude * 0x1p-24F);
    return float_of_bits((magnitude >> HALF_FRACTION_BITS ? normal : denormal) |
                         (uint32_t)(half & HALF_SIGN) << 16);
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

/* Rounds off the low `cut` bits of a float whose infinity is `infinite`, in a mode of cr0.0. A
 * carry goes into the exponent, which also gives infinity where it should. A NaN becomes a quiet
 * one. */
LANE_INLINE uint32_t round_off(uint32_t bits, unsigned cut, uint32_t infinite, unsigned mode)
{
    uint32_t sign = (infinite | (infinite - 1)) + 1, quiet = (infinite & -infinite) >> 1;
    uint32_t rest = low_bits(cut), to_nearest = mode == ROUND_TO_NEAREST ? UINT32_MAX : 0;
    uint32_t if_positive = mode == ROUND_UP ? rest : 0, if_negative = mode == ROUND_DOWN ? rest : 0;
    uint32_t increment = (((rest >> 1) + (bits >> cut & 1)) & to_nearest) |
                         (bits & sign ? if_negative : if_positive);
    return ((bits & (sign - 1)) > infinite ? bits | quiet : bits + increment) & ~rest;
}

#endif
