/* Powers and logarithms of two, for floats and halves. They are good to about 36 bits, give the
 * same result on every host, and unlike the C library's become vector instructions. */
#ifndef EMULATOR_ELEMENTARY_H
#define EMULATOR_ELEMENTARY_H

#include <math.h>

#include "emulator/lanes.h"

LANE_INLINE double emu_exp2(double x)
{
    double bounded = x < -200 ? -200 : x > 200 ? 200 : x;
    /* Adding this leaves a whole number, plus the exponent's bias, in the low bits. */
    const double shifter = 0x1p52 + 1023;
    double shifted = bounded + shifter;
    double t = (bounded - (shifted - shifter)) * M_LN2, t2 = t * t;
    double even = 1 + t2 * (1. / 2 + t2 * (1. / 24 + t2 * (1. / 720 + t2 * (1. / 40320))));
    double odd = 1 + t2 * (1. / 6 + t2 * (1. / 120 + t2 * (1. / 5040 + t2 * (1. / 362880))));
    return (even + t * odd) * double_of_bits(bits_of_double(shifted) << 52);
}

LANE_INLINE double emu_log2(double x)
{
    /* x is m times 2 to the e, with m between the square roots of a half and of two. */
    uint64_t biased = (bits_of_double(x) - bits_of_double(M_SQRT1_2) + bits_of_double(1)) >> 52;
    double m = double_of_bits(bits_of_double(x) - ((biased - 1023) << 52));
    double e = double_of_bits(bits_of_double(0x1p52) + biased) - (0x1p52 + 1023);
    double s = (m - 1) / (m + 1), s2 = s * s;
    double series =
        1 + s2 * (1. / 3 +
                  s2 * (1. / 5 + s2 * (1. / 7 + s2 * (1. / 9 + s2 * (1. / 11 + s2 * (1. / 13))))));
    double result = e + 2 * M_LOG2E * s * series;
    result = x < INFINITY ? result : x;
    result = x == 0 ? -INFINITY : result;
    return x < 0 ? NAN : result;
}

#endif
