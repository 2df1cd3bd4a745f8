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
                             const struct python_assignment *range, struct llvm_value **high)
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

/* Numba names a basic block of the source after its bytecode offset, such as B98. Loops that come
 * from its library or that LLVM makes have other names. */
static bool is_loop_of(const struct variable *variable, const struct loop *loop, uint32_t line)
{
    return *loop->header->name == 'B' && !loop->is_rotated && loop->owner == variable->instance &&
           loop->line == line;
}

static void bind_induction(struct rebuild *rebuild, struct variable *variable,
                           const struct python_assignment *range, const struct induction *induction)
{
    struct llvm_value *phi = induction->phi;
    struct part parts[] = {{0, WORD_SIZE, {SLICE_WORD, 0, phi}},
                           {WORD_SIZE, WORD_SIZE,
                            induction->high        ? slice_of_value(induction->high, 0)
                            : phi->type.bits == 64 ? (struct slice){SLICE_WORD, 1, phi}
                                                   : (struct slice){SLICE_SIGN, 0, phi}}};
    struct update update = {
        .position = phi->position,
        .binding = {.parts = arena_copy(rebuild->scratch, parts, sizeof parts),
                    .part_count = COUNT_OF(parts),
                    .type = number_type(rebuild, DW_ATE_signed, 2UL * WORD_SIZE),
                    .point = POINT_AFTER(range->line),
                    .is_induction = true,
                    .evidence = EVIDENCE_INFERRED}};
    if (update.binding.parts)
        insert_update(rebuild, variable, update);
}

static void find_range(struct rebuild *rebuild, struct variable *variable,
                       const struct python_assignment *range)
{
    const struct machine_function *function = variable->instance->function;
    struct induction induction = {0};
    size_t loop_count = 0;
    FOR_EACH (loop, &function->loops) {
        if (!is_loop_of(variable, loop, range->line))
            continue;
        loop_count++;
        FOR_EACH_PHI (phi, function->ir, loop->header) {
            struct llvm_value *high = NULL;
            if (is_induction_phi(phi, loop->latch, range, &high))
                induction = (struct induction){phi, high, induction.count + 1};
        }
    }
    /* LoopUnroll follows a partly unrolled loop with a remainder loop. Neither phi is then the
     * source's variable. */
    if (loop_count == 1 && (induction.count == 1 || (induction.count && range->has_constant_start)))
        bind_induction(rebuild, variable, range, &induction);
}

void recover_induction(struct rebuild *rebuild, struct variable *variable)
{
    FOR_EACH (assignment, &variable->assignments) {
        bool is_described = assignment->kind != PYTHON_RANGE;
        FOR_EACH (update, &variable->updates)
            is_described |= update->binding.slots[0] ||
                            (update->kind == UPDATE_BIND &&
                             update->binding.point == POINT_AFTER(assignment->line));
        if (!is_described)
            find_range(rebuild, variable, assignment);
    }
}
