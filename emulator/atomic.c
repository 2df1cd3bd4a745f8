/* Atomic operations. They are atomic on the host too, where other work-groups run at once. */
#include <math.h>

#include "emulator/half.h"
#include "emulator/message.h"

static double float_value(uint64_t bits, unsigned size)
{
    return size == 2   ? emu_half_to_float(bits)
           : size == 4 ? float_of_bits(bits)
                       : double_of_bits(bits);
}

/* A double holds a sum of two floats closely enough that rounding it again is harmless. */
static uint64_t rounded(double number, unsigned size)
{
    return size == 2   ? emu_half_from_double(number)
           : size == 4 ? bits_of_float((float)number)
                       : bits_of_double(number);
}

static uint64_t combine_floats(enum atomic_operation operation, uint64_t old, unsigned size,
                               const uint64_t operands[2])
{
    double left = float_value(old, size), right = float_value(operands[0], size);
    switch (operation) {
    case ATOMIC_FLOAT_ADD:
        return rounded(left + right, size);
    case ATOMIC_FLOAT_SUBTRACT:
        return rounded(left - right, size);
    case ATOMIC_FLOAT_MIN:
        return rounded(fmin(left, right), size);
    case ATOMIC_FLOAT_MAX:
        return rounded(fmax(left, right), size);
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

static bool only_adds(enum atomic_operation operation)
{
    return operation == ATOMIC_INCREMENT || operation == ATOMIC_DECREMENT ||
           operation == ATOMIC_ADD || operation == ATOMIC_SUBTRACT;
}

/* An operation that only adds needs no second try, and one on local memory no lock. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define APPLY(name, type, slot)                                                                    \
    static type name##_to_one(enum atomic_operation operation, type *cell,                         \
                              const uint64_t operands[2])                                          \
    {                                                                                              \
        type old = __atomic_load_n(cell, __ATOMIC_SEQ_CST), new;                                   \
        do                                                                                         \
            new = combine(operation, old, sizeof old, operands);                                   \
        while (new != old && !__atomic_compare_exchange_n(cell, &old, new, true, __ATOMIC_SEQ_CST, \
                                                          __ATOMIC_SEQ_CST));                      \
        return old;                                                                                \
    }                                                                                              \
    static void name(const struct message *message, const uint8_t *data, slot *results,            \
                     uint8_t *const *cells, uint32_t enabled)                                      \
    {                                                                                              \
        enum atomic_operation operation = message->atomic;                                         \
        unsigned operand_count = atomic_operand_count(operation);                                  \
        const slot *first = (const slot *)data, *second = (const slot *)(data + message->pitch);   \
        bool is_shared = message->base != BASE_LOCAL, adds = only_adds(operation);                 \
        type sign = operation == ATOMIC_DECREMENT || operation == ATOMIC_SUBTRACT ? -1 : 1;        \
        EACH_CHANNEL (i, enabled) {                                                                \
            type *cell = (type *)cells[i], old;                                                    \
            uint64_t operands[2] = {operand_count > 0 ? (type)first[i] : 1,                        \
                                    operand_count > 1 ? (type)second[i] : 0};                      \
            if (!is_shared) {                                                                      \
                old = *cell;                                                                       \
                *cell = adds ? old + sign * operands[0]                                            \
                             : combine(operation, old, sizeof old, operands);                      \
            } else if (adds) {                                                                     \
                old = __atomic_fetch_add(cell, sign * operands[0], __ATOMIC_SEQ_CST);              \
            } else {                                                                               \
                old = name##_to_one(operation, cell, operands);                                    \
            }                                                                                      \
            results[i] = old;                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

APPLY(apply_16, uint16_t, uint32_t)
APPLY(apply_32, uint32_t, uint32_t)
APPLY(apply_64, uint64_t, uint64_t)

void emu_atomic_apply(const struct message *message, struct registers *registers,
                      uint8_t *const *cells, uint32_t enabled)
{
    const uint8_t *data = register_at(registers, message->data);
    void *results =
        register_at(registers, message->result ? message->result : REGISTER_OFFSET(temporaries));
    if (message->element_size == 4)
        apply_32(message, data, results, cells, enabled);
    else if (message->element_size == 8)
        apply_64(message, data, results, cells, enabled);
    else
        apply_16(message, data, results, cells, enabled);
}
