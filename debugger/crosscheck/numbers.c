#include "debugger/crosscheck/numbers.h"

#include <inttypes.h>
#include <math.h>

#include "emulator/trace.h"
#include "runtime/float-text.h"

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

void number_put(struct buffer *text, uint64_t bits, enum isa_type type, unsigned size)
{
    if (type_is_float(type))
        float_put(text, emu_value_as_float(bits, type), type);
    else if (type_is_signed(type))
        buffer_printf(text, "%" PRId64, as_signed(bits, size));
    else
        buffer_printf(text, type_is_unsigned(type) ? "%" PRIu64 : "0x%" PRIx64,
                      low_bytes(bits, size));
}
