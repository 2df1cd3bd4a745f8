/* The variable of a `for ... in range()` loop has no debug value once Numba has optimised. The loop
 * still has a phi that starts at the range's start and grows by its step. */
#include <dwarf.h>

#include "dwarf/rebuild/rebuild.h"

struct counter {
    struct llvm_value *phi, *high; /* the second is set if IGC has split it in two */
    size_t count;
};

static bool is_number(const struct llvm_operand *operand, int64_t number)
{
    return operand->kind == LLVM_NUMBER && (uint32_t)operand->bits == (uint32_t)number;
}

static bool is_own_word(const struct llvm_operand *operand, const struct llvm_value *phi)
{
    struct atom atom = atom_of(operand, 0);
    return atom.kind == ATOM_WORD && atom.value == phi && atom.number == 0;
}

static bool counts(struct llvm_value *phi, const struct llvm_block *latch,
                   const struct python_assignment *range, struct llvm_value **high)
{
    const struct llvm_operand *next = llvm_incoming(phi, latch);
    if (!next || phi->operand_count != 4 || phi->type.class != LLVM_INTEGER || phi->type.bits < 32)
        return false;
    const struct llvm_operand *start = next == phi->operands ? next + 2 : phi->operands;
    struct llvm_value *sum = atom_of(next, 0).value, *pair = operand_value(sum, 0);
    /* Numba also counts the turns that are left, downwards. */
    if (range->has_constant_start
            ? !is_number(start, range->number)
            : range->step < 0 || start->kind != LLVM_VALUE || use_of(phi)->bound)
        return false;
    if (value_is(sum, "extractvalue") && is_intrinsic(pair, "add.pair") &&
        pair->operand_count == 4) {
        *high = operand_value(pair, 1);
        return is_own_word(pair->operands, phi) && is_number(&pair->operands[2], range->step);
    }
    return value_is(sum, "add") && sum->operand_count == 2 && is_own_word(sum->operands, phi) &&
           is_number(&sum->operands[1], range->step);
}

/* A loop of the source keeps the name of its block in Python's bytecode, such as B98. */
static bool is_loop_of(const struct variable *variable, const struct loop *loop, uint32_t line)
{
    return *loop->header->name == 'B' && !loop->is_rotated &&
           loop->function == variable->instance && loop->line == line;
}

static void bind_counter(struct rebuild *rebuild, struct variable *variable,
                         const struct python_assignment *range, const struct counter *counter)
{
    struct llvm_value *phi = counter->phi;
    struct part parts[] = {{0, WORD_SIZE, {ATOM_WORD, 0, phi}},
                           {WORD_SIZE, WORD_SIZE,
                            counter->high          ? atom_of_value(counter->high, 0)
                            : phi->type.bits == 64 ? (struct atom){ATOM_WORD, 1, phi}
                                                   : (struct atom){ATOM_SIGN, 0, phi}}};
    struct event event = {.position = phi->position,
                          .binding = {.parts = arena_copy(rebuild->scratch, parts, sizeof parts),
                                      .part_count = COUNT_OF(parts),
                                      .type = number_type(rebuild, DW_ATE_signed, 2UL * WORD_SIZE),
                                      .point = POINT_AFTER(range->statement->line),
                                      .is_counter = true,
                                      .evidence = EVIDENCE_INFERRED}};
    if (event.binding.parts)
        insert_event(rebuild, variable, event);
}

static void find_range(struct rebuild *rebuild, struct variable *variable,
                       const struct python_assignment *range)
{
    const struct unit *unit = variable->instance->unit;
    struct counter counter = {0};
    size_t loop_count = 0;
    FOR_EACH (loop, &unit->loops) {
        if (!is_loop_of(variable, loop, range->statement->line))
            continue;
        loop_count++;
        for (struct llvm_value *phi = &unit->ir->values[loop->header->begin];
             phi->opcode == LLVM_PHI && phi->position + 1 < loop->header->end; phi++) {
            struct llvm_value *high = NULL;
            if (counts(phi, loop->latch, range, &high))
                counter = (struct counter){phi, high, counter.count + 1};
        }
    }
    /* An unrolled loop is followed by a second one for the turns that are left over. */
    if (loop_count == 1 && (counter.count == 1 || (counter.count && range->has_constant_start)))
        bind_counter(rebuild, variable, range, &counter);
}

void find_counter(struct rebuild *rebuild, struct variable *variable)
{
    FOR_EACH (assignment, &variable->assignments) {
        bool is_described = assignment->kind != PYTHON_RANGE;
        FOR_EACH (event, &variable->events)
            is_described |= event->binding.slots[0] ||
                            (event->kind == EVENT_BIND &&
                             event->binding.point == POINT_AFTER(assignment->statement->line));
        if (!is_described)
            find_range(rebuild, variable, assignment);
    }
}
