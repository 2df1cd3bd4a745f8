/* NaNs and infinities as bits. */
#ifndef RUNTIME_NAN_FLOATS_H
#define RUNTIME_NAN_FLOATS_H

#include <stdint.h>

#include "isa/type.h"

enum float_class {
    FLOAT_FINITE,
    FLOAT_INFINITY,
    FLOAT_NAN,
};

/* Floats with one width of exponent. A bfloat16 is the upper half of a float, so a NaN stays one
 * when integer instructions cut it off or shift it up. */
enum float_family {
    FAMILY_HALF,
    FAMILY_FLOAT,
    FAMILY_DOUBLE,
    FAMILY_COUNT,
};

/* FAMILY_COUNT for an integer, or a float of 8 bits. */
static inline enum float_family float_family(enum isa_type type)
{
    return type == TYPE_HF                                          ? FAMILY_HALF
           : type == TYPE_F || type == TYPE_BF || type == TYPE_TF32 ? FAMILY_FLOAT
           : type == TYPE_DF                                        ? FAMILY_DOUBLE
                                                                    : FAMILY_COUNT;
}

static inline unsigned float_exponent_bits(enum isa_type type)
{
    return type == TYPE_HF ? 5 : type == TYPE_DF ? 11 : 8;
}

/* The float of that type whose last byte is just below byte `end` of the bits, with its sign moved
 * to bit 63. What it lacks below is zeros. */
static inline uint64_t float_align(uint64_t bits, unsigned end, enum isa_type type)
{
    return bits << (64 - 8 * end) & UINT64_MAX << (64 - 8 * type_size(type));
}

/* These take what float_align gives. */
static inline uint64_t float_fraction(uint64_t aligned, enum isa_type type)
{
    return aligned << (1 + float_exponent_bits(type));
}

static inline enum float_class float_classify(uint64_t aligned, enum isa_type type)
{
    return ~(aligned << 1) >> (64 - float_exponent_bits(type)) ? FLOAT_FINITE
           : float_fraction(aligned, type)                     ? FLOAT_NAN
                                                               : FLOAT_INFINITY;
}

/* For a whole number of that type. An integer is finite. */
static inline enum float_class float_class_of(uint64_t bits, enum isa_type type)
{
    return float_family(type) == FAMILY_COUNT
               ? FLOAT_FINITE
               : float_classify(float_align(bits, type_size(type), type), type);
}

/* The patterns of a non-finite float. Instructions and IGC's library make only the first ones; any
 * other is a NaN with a payload, and far more likely a negative integer. */
enum float_pattern {
    PATTERN_INFINITY,
    PATTERN_MINUS_INFINITY,
    PATTERN_QUIET,
    PATTERN_MINUS_QUIET,
    /* OpenCL's NAN. */
    PATTERN_ALL_ONES,
    PATTERN_OTHER,
    PATTERN_COUNT,
};

enum float_pattern float_pattern(uint64_t aligned, enum isa_type type);

#endif
