/* Compares and prints the numbers of the two builds. */
#ifndef DEBUGGER_CROSSCHECK_NUMBERS_H
#define DEBUGGER_CROSSCHECK_NUMBERS_H

#include "base/buffer.h"
#include "isa/type.h"

/* As a tolerance: each type has its own. */
#define TOLERANCE_BY_TYPE (-1.0)

/* The relative tolerance for a type of floats. */
double tolerance_for(double tolerance, enum isa_type type);
/* How far apart two floats are, as a share of the larger or of `scale`. It is 0 for two NaNs, and
 * infinite for one. */
double numbers_distance(uint64_t a, uint64_t b, enum isa_type type, double scale);
/* Floats get as many digits as tell them from their neighbours, and TYPE_NONE is hexadecimal. */
void number_put(struct buffer *text, uint64_t bits, enum isa_type type, unsigned size);

static inline uint64_t low_bytes(uint64_t bits, unsigned size)
{
    return size >= sizeof bits ? bits : bits & ((UINT64_C(1) << 8 * size) - 1);
}

static inline int64_t as_signed(uint64_t bits, unsigned size)
{
    return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

#endif
