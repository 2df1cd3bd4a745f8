/* Lists of steps for arithmetic instructions, and running them one instruction at a time. */
#include <fenv.h>
#include <string.h>

#include "emulator/plan.h"
#include "emulator/thread.h"

/* Where the compiler does not turn calls into jumps, this bounds the depth of the stack. */
#define MAX_ROW_LENGTH 64

static bool make_plan(struct plan *plan, const struct emu_program *program,
                      const struct instruction *instruction, uint32_t mode, bool all_active,
                      struct constants *constants)
{
    memset(plan, 0, offsetof(struct plan, steps));
    plan->syntax = &instruction->syntax;
    plan->gpu = program->gpu;
    plan->constants = constants;
    plan->address = program->address + instruction->offset;
    plan->mode = mode;
    plan->all_active = all_active;
    return emu_plan_instruction(plan);
}

/* As in cr0.0: to nearest, up, down, toward zero. */
static void set_host_rounding(unsigned mode)
{
#ifdef __SSE2__
    /* fesetround would also set the x87 unit, which takes several times as long. */
    static const unsigned modes[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                     _MM_ROUND_TOWARD_ZERO};
    _MM_SET_ROUNDING_MODE(modes[mode]);
#else
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    fesetround(modes[mode]);
#endif
}

void emu_run_steps_rounding(struct registers *registers, const struct step *steps)
{
    set_host_rounding((registers->control[0] & MODE_ROUNDING) >> MODE_ROUNDING_SHIFT);
    steps->run(registers, steps);
    set_host_rounding(0);
}

/* A change of how denormals are treated is rare, so it is planned for when it is met. */
static enum outcome run_alone(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct emu_program *program = thread->group->setup->program;
    uint32_t mode = thread->registers.control[0];
    uint32_t unusual = (mode ^ program->mode) & instruction->arithmetic.mode_used;
    struct plan plan;
    if (!(unusual & ~MODE_ROUNDING)) {
        memcpy(plan.steps, instruction->arithmetic.partial,
               instruction->partial_count * sizeof *plan.steps);
        plan.steps[instruction->partial_count].run = emu_step_end;
    } else if (!make_plan(&plan, program, instruction, mode, false, NULL)) {
        return emu_fault_instruction(thread, "cannot emulate mode 0x%x in %s", mode,
                                     instruction->text);
    }
    run_steps(&thread->registers, plan.steps, unusual);
    return OUTCOME_NEXT;
}

/* On hardware, mach multiplies by the high word of its second source, and adds the product with the
 * low word that a mul left in the accumulator. Here mach does it all, which is the same as long as
 * both have the same factor. The exception is a factor of 16 bits, for which mach is given a 0. */
static void take_factor_from_mul(const struct emu_program *program, struct instruction *mach)
{
    struct operand *factor = &mach->syntax.operands[2];
    if (factor->kind != OPERAND_IMMEDIATE || factor->value != 0)
        return;
    const struct instruction *before = mach;
    while (before > program->instructions && strcmp((--before)->syntax.name, "sync") == 0)
        continue;
    const struct operand *operands = before->syntax.operands;
    if (strcmp(before->syntax.name, "mul") == 0 && operands[0].kind == OPERAND_REGISTER &&
        operands[0].offset >= REGISTER_OFFSET(accumulators) &&
        operands[0].offset < REGISTER_OFFSET(grf) &&
        before->syntax.channels.count == mach->syntax.channels.count)
        *factor = operands[2];
}

/* Only tries the plan that needs the most steps. They are kept when the rows are known. */
static bool decode(struct emu_program *program, struct instruction *instruction,
                   struct error *error)
{
    if (strcmp(instruction->syntax.name, "mach") == 0)
        take_factor_from_mul(program, instruction);
    struct plan plan;
    if (!make_plan(&plan, program, instruction, MODE_ROUND_TO_INTEGER, false, NULL))
        return error_set(error, "cannot emulate the operands");
    instruction->run = run_alone;
    return true;
}

const struct family emu_arithmetic_family = {emu_plan_knows, decode};

/* ---- Rows ---- */

static bool sets_mode(const struct instruction *instruction)
{
    const struct operand *destination = &instruction->syntax.operands[0];
    return destination->kind == OPERAND_REGISTER &&
           destination->offset >= REGISTER_OFFSET(control) &&
           destination->offset < REGISTER_OFFSET(control[1]);
}

/* IGC's kernels begin with an `or` into cr0.0. */
static uint32_t usual_mode(const struct emu_program *program)
{
    for (size_t i = 0; i < program->instruction_count; i++) {
        const struct syntax *syntax = &program->instructions[i].syntax;
        if (sets_mode(&program->instructions[i]) && syntax->operands[2].kind == OPERAND_IMMEDIATE)
            return syntax->operands[2].value & ~MODE_ROUNDING;
    }
    return 0;
}

static size_t measure_row(const struct instruction *first)
{
    size_t length = 1;
    while (length < MAX_ROW_LENGTH && first[length].run == run_alone &&
           !first[length].is_meeting_point && !sets_mode(&first[length - 1]))
        length++;
    return length;
}

static void plan_row(struct emu_program *program, struct instruction *row, size_t length,
                     bool whole, struct step *steps)
{
    size_t starts[MAX_ROW_LENGTH], count = 0;
    for (size_t i = 0; i < length; i++) {
        struct plan plan;
        make_plan(&plan, program, &row[i], program->mode, whole, program->constants);
        starts[i] = count;
        memcpy(steps + count, plan.steps, (plan.step_count + 1) * sizeof *steps);
        count += plan.step_count;
        row[i].partial_count = plan.step_count;
        row[i].arithmetic.mode_used = plan.mode_used;
    }
    const struct step *kept = arena_copy(&program->arena, steps, (count + 1) * sizeof *steps);
    for (size_t i = 0; kept && i < length; i++)
        *(whole ? &row[i].arithmetic.whole : &row[i].arithmetic.partial) = kept + starts[i];
}

static void make_row(struct emu_program *program, struct instruction *row, size_t length)
{
    struct step steps[MAX_ROW_LENGTH * MAX_STEPS + 1];
    plan_row(program, row, length, true, steps);
    plan_row(program, row, length, false, steps);
    uint32_t lanes = 0, mode_used = 0;
    for (size_t i = length; i-- > 0;) {
        const struct isa_channels *channels = &row[i].syntax.channels;
        lanes |= channels->unmasked || !row[i].partial_count
                     ? 0
                     : low_bits(channels->count) << channels->first;
        mode_used |= row[i].arithmetic.mode_used;
        row[i].row_length = length - i;
        row[i].arithmetic.lanes = lanes;
        row[i].arithmetic.mode_used = mode_used;
    }
}

void emu_program_make_rows(struct emu_program *program)
{
    program->mode = usual_mode(program);
    for (size_t i = 0, length; i < program->instruction_count; i += length) {
        struct instruction *first = &program->instructions[i];
        length = first->run == run_alone ? measure_row(first) : 1;
        if (first->run == run_alone)
            make_row(program, first, length);
    }
}
