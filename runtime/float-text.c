#include "runtime/float-text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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
    /* With fewer digits than the whole part has, %g would write 100 as 1e+02. */
    for (int count = fabs(number) >= 1 && fabs(number) < 1e6 ? 1 + (int)log10(fabs(number)) : 1;
         !isnan(number) && count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if (!isfinite(number) || number == 0 || reads_back(digits, number, type))
            break;
    }
    buffer_puts(text, digits);
}
