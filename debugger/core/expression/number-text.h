/* Numbers as Python and NumPy write them. */
#ifndef DEBUGGER_CORE_EXPRESSION_NUMBER_TEXT_H
#define DEBUGGER_CORE_EXPRESSION_NUMBER_TEXT_H

#include "base/buffer.h"
#include "debugger/core/expression/number.h"

/* A finite magnitude is d.ddd times ten to the exponent. Its digits do not end in 0, unless it is
 * 0. */
struct decimal {
    char digits[32];
    int exponent;
};

/* The fewest digits that are read back as the same float of that dtype. */
struct decimal decimal_shortest(double real, enum dtype dtype);
/* Rounded to that many digits, at most 20. */
struct decimal decimal_rounded(double real, int digits);

/* With no sign, and always a point: "12.", "0.5". */
void decimal_put_positional(struct buffer *text, const struct decimal *decimal);
/* "1.50e+03": at least that many digits after the point, and in the exponent. */
void decimal_put_scientific(struct buffer *text, const struct decimal *decimal, int precision,
                            int exponent_digits);

/* As str() of a scalar. */
void number_print(struct number number, struct buffer *text);

#endif
