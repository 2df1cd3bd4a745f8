/* Runs the steps of an arithmetic instruction. */
#include <fenv.h>
#include <string.h>

#include "emulator/plan.h"
#include "emulator/thread.h"

static inline void run_steps(struct registers *registers, const struct step *step)
{
    for (; step->run; step++)
        step->run(registers, step);
}

static bool make_plan(struct plan *plan, const struct emu_program *program,
                      const struct instruction *instruction, uint32_t mode, bool all_enabled)
{
    *plan = (struct plan){
        .syntax = &instruction->syntax,
        .device = program->device,
        .address = program->address + instruction->offset,
        .mode = mode,
        .all_enabled = all_enabled,
    };
    return emu_plan_instruction(plan);
}

/* Directed rounding and flushed denormals are rare, so they are planned when they are met. */
__attribute__((noinline)) static enum outcome
run_in_other_mode(struct emu_thread *thread, const struct instruction *instruction)
{
    static const int host_rounding[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uint32_t mode = thread->registers.control[0];
    struct plan plan;
    if (!make_plan(&plan, thread->group->setup->program, instruction, mode, false))
        return emu_fault_instruction(thread, "cannot emulate mode 0x%x in %s", mode,
                                     instruction->text);
    fesetround(host_rounding[(mode & MODE_ROUNDING) >> MODE_ROUNDING_SHIFT]);
    run_steps(&thread->registers, plan.steps);
    fesetround(FE_TONEAREST);
    return OUTCOME_NEXT;
}

static enum outcome run(struct emu_thread *thread, const struct instruction *instruction)
{
    struct registers *registers = &thread->registers;
    const struct channels *channels = &instruction->syntax.channels;
    uint32_t enabled = unmasked_channels(registers, channels) & instruction->arithmetic.allowed;
    registers->predicate = predicate_of(registers, channels);
    if (!instruction->arithmetic.selects)
        enabled &= registers->predicate;
    if (!enabled)
        return OUTCOME_NEXT;
    registers->enabled = enabled;
    if ((registers->control[0] ^ MODE_IEEE) & instruction->arithmetic.mode_used)
        return run_in_other_mode(thread, instruction);
    run_steps(registers, enabled == low_bits(channels->count) ? instruction->arithmetic.whole
                                                              : instruction->arithmetic.partial);
    return OUTCOME_NEXT;
}

static const struct step *keep_steps(struct emu_program *program, const struct plan *plan)
{
    return arena_copy(&program->arena, plan->steps, (plan->step_count + 1) * sizeof *plan->steps);
}

static bool decode(struct emu_program *program, struct instruction *instruction,
                   struct error *error)
{
    struct plan whole, partial;
    if (!make_plan(&whole, program, instruction, MODE_IEEE, true) ||
        !make_plan(&partial, program, instruction, MODE_IEEE, false))
        return error_set(error, "cannot emulate the operands");
    instruction->run = run;
    bool scatters = strcmp(instruction->syntax.name, "smov") == 0;
    instruction->arithmetic.allowed = scatters ? instruction->syntax.operands[2].value : UINT32_MAX;
    instruction->arithmetic.whole = keep_steps(program, &whole);
    instruction->arithmetic.partial = keep_steps(program, &partial);
    instruction->arithmetic.mode_used = whole.mode_used;
    instruction->arithmetic.selects = strcmp(instruction->syntax.name, "sel") == 0;
    return true;
}

const struct family emu_arithmetic_family = {emu_plan_knows, decode};
