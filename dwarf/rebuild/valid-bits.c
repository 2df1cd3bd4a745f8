/* Numba computes in 64 bits. Where only the low bits of a result are ever used, LLVM's BDCE
 * (bit-tracking dead code elimination) turns the operands' `sext` into `zext`, and leaves the
 * dbg.value calls as they are. Their high bits are then false:
 *     n = a[i] + 1    # int32 to int64; with a[i] = -5, n would show 4294967292
 *     b[i] = n * n    # b is an int32 array
 * This finds such values in the early IR, where 64-bit integers are still whole. */
#include "dwarf/rebuild/recovery.h"

struct width {
    bool is_used_whole;
    uint16_t valid_bits; /* 0 for all */
};

/* Whether the low bits of the result depend only on the low bits of the operands. */
static bool keeps_low_bits(const struct llvm_value *value)
{
    static const char *const words[] = {"add", "sub", "mul",    "shl", "and",
                                        "or",  "xor", "select", "phi"};
    for (size_t i = 0; value->type.class == LLVM_INTEGER && i < COUNT_OF(words); i++)
        if (value_is(value, words[i]))
            return true;
    return false;
}

/* One backward pass of a demanded-bits analysis. Returns whether anything changed. */
static bool find_whole_uses(const struct llvm_function *ir, struct width *widths)
{
    bool has_changed = false;
    for (const struct llvm_value *user = ir->values + ir->value_count; user-- > ir->values;) {
        if (user->variable != LLVM_NONE || value_is(user, "trunc") ||
            (keeps_low_bits(user) && !widths[user->position].is_used_whole))
            continue;
        for (uint32_t i = 0; i < user->operand_count; i++) {
            const struct llvm_value *value = operand_value(user, i);
            if (value && !widths[value->position].is_used_whole)
                has_changed = widths[value->position].is_used_whole = true;
        }
    }
    return has_changed;
}

/* One forward pass, from each `zext` of a load or an argument. Returns whether anything changed. */
static bool propagate_valid_bits(const struct llvm_function *ir, struct width *widths)
{
    bool has_changed = false;
    FOR_EACH_VALUE (value, ir) {
        struct width *own = &widths[value->position];
        for (uint32_t i = 0; !own->is_used_whole && i < value->operand_count; i++) {
            const struct llvm_value *operand = operand_value(value, i);
            if (!operand)
                continue;
            bool is_input = value_is(operand, "load") || operand->opcode == LLVM_ARGUMENT;
            uint16_t bits = value_is(value, "zext") && is_input ? operand->type.bits
                            : keeps_low_bits(value) ? widths[operand->position].valid_bits
                                                    : 0;
            if (bits && (!own->valid_bits || bits < own->valid_bits)) {
                own->valid_bits = bits;
                has_changed = true;
            }
        }
    }
    return has_changed;
}

static bool takes_narrow_numbers(struct rebuild *rebuild, const struct machine_function *function)
{
    struct numba_signature signature = numba_read_signature(function->ir->name, rebuild->scratch);
    FOR_EACH (type, &signature.types)
        if (type->kind != NUMBA_HANDLE && *type->dtype == 'i' && type->size < sizeof(int64_t))
            return true;
    return false;
}

static void narrow_variable(struct rebuild *rebuild, const struct machine_function *function,
                            uint32_t node, uint16_t bits)
{
    FOR_EACH (version, &function->versions) {
        struct variable *variable = (*version)->variable;
        if (variable && (!variable->valid_bits || bits < variable->valid_bits) &&
            is_early_variable(rebuild, node, *version))
            variable->valid_bits = bits;
    }
}

void find_valid_bits(struct rebuild *rebuild, struct machine_function *function)
{
    bool has_values = false;
    FOR_EACH (version, &function->versions)
        has_values |= (*version)->variable && !(*version)->is_in_memory;
    const struct llvm_function *ir =
        rebuild->model->is_python && has_values && takes_narrow_numbers(rebuild, function)
            ? early_function(rebuild, function)
            : NULL;
    struct width *widths = ir ? NEW_ARRAY(rebuild, struct width, ir->value_count) : NULL;
    bool *is_done = widths ? NEW_ARRAY(rebuild, bool, rebuild->early.metadata.count + 1) : NULL;
    if (!is_done)
        return;
    while (find_whole_uses(ir, widths))
        continue;
    while (propagate_valid_bits(ir, widths))
        continue;
    FOR_EACH_VALUE (call, ir) {
        const struct llvm_value *value =
            call->variable < rebuild->early.metadata.count ? operand_value(call, 0) : NULL;
        if (value && widths[value->position].valid_bits && !is_done[call->variable]) {
            is_done[call->variable] = true;
            narrow_variable(rebuild, function, call->variable, widths[value->position].valid_bits);
        }
    }
}
