#include "dwarf/rebuild/loop-steps.h"

#include "dwarf/rebuild/slots.h"

/* The first value in the block that has a line; null if that is only its branch. */
static const struct llvm_value *first_with_line(const struct llvm_function *ir,
                                                const struct llvm_block *block)
{
    FOR_EACH_IN_BLOCK (value, ir, block)
        if (info_of(value)->line && value->variable == LLVM_NONE)
            return is_jump(value) ? NULL : value;
    return NULL;
}

static bool assigns_variable(const struct llvm_function *ir, const struct llvm_block *block)
{
    FOR_EACH_IN_BLOCK (value, ir, block)
        if (value->opcode == LLVM_STORE && slot_at(operand_value(value, 1)))
            return true;
    return false;
}

/* Clang gives the step a basic block of its own, which jumps back to the test. IGC's built-ins,
 * such as a 64-bit division, have loops too, with the call's line and column on all their code. A
 * macro's loop has one column as well, but assigns a variable. */
static bool is_step(const struct llvm_function *ir, const struct llvm_block *block)
{
    const struct llvm_block *target =
        block->successors.count == 1 ? *block->successors.items : NULL;
    if (!target || target->rank >= block->rank)
        return false;
    const struct llvm_value *step = first_with_line(ir, block), *test = first_with_line(ir, target);
    return step && test && info_of(step)->line == info_of(test)->line &&
           (step->location != test->location || assigns_variable(ir, block));
}

void mark_loop_steps(struct rebuild *rebuild, struct machine_function *function)
{
    if (!rebuild->language->is_declared || !rebuild->sources->listing->header.is_unoptimised)
        return;
    FOR_EACH (block, &function->ir->order) {
        struct index_range code = function->block_code[(*block)->number];
        if (code.begin < code.end && is_step(function->ir, *block))
            rebuild->code[code.begin].is_event = !rebuild->code[code.begin].is_not_stmt;
    }
}
