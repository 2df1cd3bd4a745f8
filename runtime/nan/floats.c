#include "runtime/nan/floats.h"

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
