#include "dwarf/rebuild/loop-steps.h"

/* Of the first value in the block that has one; 0 if that is only its branch. */
static uint32_t first_line(const struct llvm_function *ir, const struct llvm_block *block)
{
    FOR_EACH_IN_BLOCK (value, ir, block)
        if (info_of(value)->line && value->variable == LLVM_NONE)
            return is_jump(value) ? 0 : info_of(value)->line;
    return 0;
}

/* Clang gives the step a basic block of its own, which jumps back to the test. */
static bool is_step(const struct llvm_function *ir, const struct llvm_block *block)
{
    const struct llvm_block *test = block->successors.count == 1 ? *block->successors.items : NULL;
    return test && test->rank < block->rank && first_line(ir, block) &&
           first_line(ir, block) == first_line(ir, test);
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
