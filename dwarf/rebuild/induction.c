/* Once Numba has optimised, the variable of `for k in range(a, b, s)` has no dbg.value. The loop's
 * header still has an induction variable for it:
 *     %k = phi [a, %preheader], [%next, %latch]
 *     %next = add %k, s
 */
#include <dwarf.h>

#include "dwarf/rebuild/loops.h"
#include "dwarf/rebuild/recovery.h"
#include "dwarf/rebuild/types.h"
#include "dwarf/rebuild/updates.h"

struct induction {
    struct llvm_value *phi, *high; /* `high` is set if IGC has split it into two 32-bit phis */
    size_t count;
};

static bool is_number(const struct llvm_operand *operand, int64_t number)
{
    return operand->kind == LLVM_NUMBER && (uint32_t)operand->bits == (uint32_t)number;
}

static bool is_own_word(const struct llvm_operand *operand, const struct llvm_value *phi)
{
    struct slice slice = slice_of(operand, 0);
    return slice.kind == SLICE_WORD && slice.value == phi && slice.number == 0;
}

static bool is_induction_phi(struct llvm_value *phi, const struct llvm_block *latch,
                             const struct source_value *range, struct llvm_value **high)
{
    const struct llvm_operand *next = llvm_incoming(phi, latch);
    if (!next || phi->operand_count != 4 || phi->type.class != LLVM_INTEGER || phi->type.bits < 32)
        return false;
    const struct llvm_operand *start = next == phi->operands ? next + 2 : phi->operands;
    struct llvm_value *sum = slice_of(next, 0).value, *pair = operand_value(sum, 0);
    /* Numba's range iterator also counts the remaining iterations, downwards. With a start that is
     * not constant, a descending phi might be that one, and a phi that has a dbg.value is another
     * variable's. */
    if (range->has_constant_start
            ? !is_number(start, range->number)
            : range->step < 0 || start->kind != LLVM_VALUE || info_of(phi)->assigned_to)
        return false;
    if (value_is(sum, "extractvalue") && is_intrinsic(pair, "add.pair") &&
        pair->operand_count == 4) {
        *high = operand_value(pair, 1);
        return is_own_word(pair->operands, phi) && is_number(&pair->operands[2], range->step);
    }
    return value_is(sum, "add") && sum->operand_count == 2 && is_own_word(sum->operands, phi) &&
           is_number(&sum->operands[1], range->step);
}

static void bind_induction(struct rebuild *rebuild, struct variable *variable,
                           const struct assignment *range, const struct induction *induction)
{
    struct llvm_value *phi = induction->phi;
    struct part parts[] = {{0, WORD_SIZE, {SLICE_WORD, 0, phi}},
                           {WORD_SIZE, WORD_SIZE,
                            induction->high        ? slice_of_value(induction->high, 0)
                            : phi->type.bits == 64 ? (struct slice){SLICE_WORD, 1, phi}
                                                   : (struct slice){SLICE_SIGN, 0, phi}}};
    struct update update = {
        .position = phi->position,
        .kind = UPDATE_BIND,
        .binding = {.parts = arena_copy(rebuild->scratch, parts, sizeof parts),
                    .part_count = COUNT_OF(parts),
                    .type = number_type(rebuild, DW_ATE_signed, 2UL * WORD_SIZE),
                    .evidence = EVIDENCE_INFERRED}};
    stand_for(variable, &update, range);
    if (update.binding.parts)
        APPEND(rebuild, &variable->updates, update);
}

static void find_range(struct rebuild *rebuild, struct variable *variable,
                       const struct assignment *range, const struct loop *loop)
{
    const struct source_value *value = &range->source->value;
    struct induction induction = {0};
    FOR_EACH_PHI (phi, variable->instance->function->ir, loop->header) {
        struct llvm_value *high = NULL;
        if (is_induction_phi(phi, loop->latches.items[0], value, &high))
            induction = (struct induction){phi, high, induction.count + 1};
    }
    if (induction.count == 1 || (induction.count && value->has_constant_start))
        bind_induction(rebuild, variable, range, &induction);
}

/* LoopUnroll follows a partly unrolled loop with a remainder loop. Neither phi is then the source's
 * variable. */
void recover_induction(struct rebuild *rebuild, struct variable *variable)
{
    const struct machine_function *function = variable->instance->function;
    FOR_EACH (assignment, &variable->assignments) {
        const struct flow_loop *source = function->graph.nodes.items[assignment->point].loop;
        if (assignment->source->value.kind == ASSIGN_RANGE && !assignment->first_record &&
            !(assignment->version && assignment->version->is_in_memory) &&
            is_intact(function, source) && fate_of(function, source)->loop_count == 1)
            find_range(rebuild, variable, assignment, fate_of(function, source)->loop);
    }
}
