#include "debugger/crosscheck/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "emulator/trace.h"

double tolerance_for(double tolerance, enum isa_type type)
{
    if (tolerance >= 0)
        return tolerance;
    return type == TYPE_DF ? 1e-12 : type == TYPE_F ? 1e-5 : type == TYPE_HF ? 4e-3 : 3e-2;
}

double numbers_distance(uint64_t a, uint64_t b, enum isa_type type, double scale)
{
    double x = emu_value_as_float(a, type), y = emu_value_as_float(b, type);
    if (x == y || (isnan(x) && isnan(y)))
        return 0;
    if (!isfinite(x) || !isfinite(y))
        return INFINITY;
    double largest = fmax(fmax(fabs(x), fabs(y)), scale);
    return fabs(x / largest - y / largest);
}

static void put_float(struct buffer *text, double number, enum isa_type type)
{
    char digits[32];
    for (int count = type_size(type) < 4 ? 4 : 6; count <= 17; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        double back = strtod(digits, NULL);
        if (type_size(type) < 4 || (type == TYPE_DF ? back : (float)back) == number)
            break;
    }
    buffer_puts(text, isnan(number) ? "nan" : digits);
}

void number_put(struct buffer *text, uint64_t bits, enum isa_type type, unsigned size)
{
    if (type_is_float(type))
        put_float(text, emu_value_as_float(bits, type), type);
    else if (type_is_signed(type))
        buffer_printf(text, "%" PRId64, as_signed(bits, size));
    else
        buffer_printf(text, type_is_unsigned(type) ? "%" PRIu64 : "0x%" PRIx64,
                      low_bytes(bits, size));
}
