/* Atomic operations. They are atomic on the host too, where other work-groups run at once. */
#include <math.h>

#include "emulator/half.h"
#include "emulator/message.h"

union float_bits {
    uint64_t bits;
    float f;
    double df;
};

static double float_value(uint64_t bits, unsigned size)
{
    union float_bits value = {bits};
    return size == 2 ? emu_half_to_float(bits) : size == 4 ? value.f : value.df;
}

/* A double holds a sum of two floats closely enough that rounding it again is harmless. */
static uint64_t bits_of_float(double number, unsigned size)
{
    union float_bits value = {0};
    if (size == 2)
        value.bits = emu_half_from_double(number);
    else if (size == 4)
        value.f = (float)number;
    else
        value.df = number;
    return value.bits;
}

static uint64_t combine_floats(enum atomic_operation operation, uint64_t old, unsigned size,
                               const uint64_t operands[2])
{
    double left = float_value(old, size), right = float_value(operands[0], size);
    switch (operation) {
    case ATOMIC_FLOAT_ADD:
        return bits_of_float(left + right, size);
    case ATOMIC_FLOAT_SUBTRACT:
        return bits_of_float(left - right, size);
    case ATOMIC_FLOAT_MIN:
        return bits_of_float(fmin(left, right), size);
    case ATOMIC_FLOAT_MAX:
        return bits_of_float(fmax(left, right), size);
    default:
        return left == right ? operands[1] : old;
    }
}

static uint64_t combine(enum atomic_operation operation, uint64_t old, unsigned size,
                        const uint64_t operands[2])
{
    uint64_t operand = operands[0];
    switch (operation) {
    case ATOMIC_LOAD:
        return old;
    case ATOMIC_INCREMENT:
        return old + 1;
    case ATOMIC_DECREMENT:
        return old - 1;
    case ATOMIC_STORE:
        return operand;
    case ATOMIC_ADD:
        return old + operand;
    case ATOMIC_SUBTRACT:
        return old - operand;
    case ATOMIC_SIGNED_MIN:
        return sign_extend(operand, size) < sign_extend(old, size) ? operand : old;
    case ATOMIC_SIGNED_MAX:
        return sign_extend(operand, size) > sign_extend(old, size) ? operand : old;
    case ATOMIC_UNSIGNED_MIN:
        return operand < old ? operand : old;
    case ATOMIC_UNSIGNED_MAX:
        return operand > old ? operand : old;
    case ATOMIC_AND:
        return old & operand;
    case ATOMIC_OR:
        return old | operand;
    case ATOMIC_XOR:
        return old ^ operand;
    case ATOMIC_COMPARE_SWAP:
        return old == operand ? operands[1] : old;
    default:
        return combine_floats(operation, old, size, operands);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define UPDATE(name, type)                                                                         \
    static type name(enum atomic_operation operation, type *cell, const uint64_t operands[2])      \
    {                                                                                              \
        type old = __atomic_load_n(cell, __ATOMIC_SEQ_CST), new;                                   \
        do                                                                                         \
            new = combine(operation, old, sizeof old, operands);                                   \
        while (new != old && !__atomic_compare_exchange_n(cell, &old, new, true, __ATOMIC_SEQ_CST, \
                                                          __ATOMIC_SEQ_CST));                      \
        return old;                                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

UPDATE(update_16, uint16_t)
UPDATE(update_32, uint32_t)
UPDATE(update_64, uint64_t)

uint64_t emu_atomic_apply(enum atomic_operation operation, void *bytes, unsigned size,
                          const uint64_t operands[2])
{
    if (size == 2)
        return update_16(operation, bytes, operands);
    return size == 4 ? update_32(operation, bytes, operands)
                     : update_64(operation, bytes, operands);
}
