/* Arithmetic instructions: joining their uops by basic block, and running one on its own. */
#include <fenv.h>
#include <string.h>

#include "emulator/lower.h"
#include "emulator/thread.h"

/* Where the compiler does not turn calls into jumps, this bounds the depth of the stack. */
#define MAX_BLOCK_LENGTH 64
/* In cr0.1. */
#define SOFTWARE_EXCEPTION (1U << 29)

static bool lower(struct lowering *lowering, const struct emu_program *program,
                  const struct instruction *instruction, uint32_t mode, bool all_active,
                  struct constants *constants)
{
    memset(lowering, 0, offsetof(struct lowering, uops));
    lowering->decoded = instruction->decoded;
    lowering->gpu = program->gpu;
    lowering->constants = constants;
    lowering->address = program->address + instruction->offset;
    lowering->mode = mode;
    lowering->all_active = all_active;
    return emu_lower_instruction(lowering);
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

void emu_run_uops_rounding(struct registers *registers, const struct uop *uops)
{
    set_host_rounding(rounding_mode(registers));
    uops->run(registers, uops);
    set_host_rounding(ROUND_TO_NEAREST);
}

/* A change of how denormals are treated is rare, so the instruction is lowered again when it is
 * met. */
static enum outcome run_alone(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct emu_program *program = thread->group->setup->program;
    uint32_t mode = thread->registers.control[0];
    uint32_t unusual = (mode ^ program->mode) & instruction->arithmetic.mode_used;
    struct lowering lowering;
    if (!(unusual & ~MODE_ROUNDING)) {
        memcpy(lowering.uops, instruction->arithmetic.partial + instruction->is_translated,
               instruction->partial_count * sizeof *lowering.uops);
        lowering.uops[instruction->partial_count].run = emu_uop_end;
    } else if (!lower(&lowering, program, instruction, mode, false, NULL)) {
        return emu_fault_instruction(thread, "cannot emulate mode 0x%x in %s", mode,
                                     instruction->text);
    }
    run_uops(&thread->registers, lowering.uops, unusual);
    return OUTCOME_NEXT;
}

/* On hardware, mach multiplies by the high word of its second source, and adds the product with the
 * low word that a mul left in the accumulator. Here mach does it all, which is the same as long as
 * both have the same factor. The exception is a factor of 16 bits, for which mach is given a 0. */
static void take_factor_from_mul(const struct emu_program *program, struct instruction *mach)
{
    struct operand *factor = &mach->decoded->operands[2];
    if (factor->kind != OPERAND_IMMEDIATE || factor->value != 0)
        return;
    const struct instruction *before = mach;
    while (before > program->instructions && strcmp((--before)->decoded->name, "sync") == 0)
        continue;
    const struct operand *operands = before->decoded->operands;
    if (strcmp(before->decoded->name, "mul") == 0 && operands[0].kind == OPERAND_REGISTER &&
        operands[0].offset >= REGISTER_OFFSET(accumulators) &&
        operands[0].offset < REGISTER_OFFSET(grf) &&
        before->decoded->channels.count == mach->decoded->channels.count)
        *factor = operands[2];
}

static bool raises_exception(const struct decoded *decoded)
{
    const struct operand *operands = decoded->operands;
    return strcmp(decoded->name, "or") == 0 && operands[0].kind == OPERAND_REGISTER &&
           operands[0].offset == REGISTER_OFFSET(control[1]) &&
           operands[2].kind == OPERAND_IMMEDIATE && operands[2].value == SOFTWARE_EXCEPTION;
}

static enum outcome run_exception(struct emu_thread *thread, const struct instruction *instruction)
{
    if (!thread->registers.active ||
        !predicate_of(&thread->registers, &instruction->decoded->channels))
        return OUTCOME_NEXT;
    emu_fault_instruction(thread, "a failed assertion");
    thread->fault->kind = EMU_FAULT_ASSERTION;
    thread->fault->other_lanes = __builtin_popcount(thread->registers.active) - 1;
    return emu_guard_forgives(thread, instruction->offset) ? OUTCOME_NEXT : OUTCOME_FAULT;
}

/* Only checks that it can be lowered, in the mode that needs the most uops. Those are stored later,
 * once the basic blocks are known. */
bool emu_decode_arithmetic(struct emu_program *program, struct instruction *instruction,
                           struct error *error)
{
    if (strcmp(instruction->decoded->name, "mach") == 0)
        take_factor_from_mul(program, instruction);
    struct lowering lowering;
    if (!lower(&lowering, program, instruction, MODE_ROUND_TO_INTEGER, false, NULL))
        return error_set(error, "cannot emulate the operands");
    instruction->run = raises_exception(instruction->decoded) ? run_exception : run_alone;
    return true;
}

/* ---- Basic blocks ---- */

static bool sets_mode(const struct instruction *instruction)
{
    const struct operand *destination = &instruction->decoded->operands[0];
    return destination->kind == OPERAND_REGISTER &&
           destination->offset >= REGISTER_OFFSET(control) &&
           destination->offset < REGISTER_OFFSET(control[1]);
}

/* IGC's kernels begin with an `or` into cr0.0. */
static uint32_t usual_mode(const struct emu_program *program)
{
    for (size_t i = 0; i < program->instruction_count; i++) {
        const struct decoded *decoded = program->instructions[i].decoded;
        if (sets_mode(&program->instructions[i]) && decoded->operands[2].kind == OPERAND_IMMEDIATE)
            return decoded->operands[2].value & ~MODE_ROUNDING;
    }
    return 0;
}

static size_t measure_block(const struct instruction *first)
{
    size_t length = 1;
    while (length < MAX_BLOCK_LENGTH && first[length].run == run_alone &&
           !first[length].is_join_point && !sets_mode(&first[length - 1]))
        length++;
    return length;
}

static void lower_block(struct emu_program *program, struct instruction *block, size_t length,
                        bool whole, struct uop *uops)
{
    size_t starts[MAX_BLOCK_LENGTH], count = 0;
    for (size_t i = 0; i < length; i++) {
        struct lowering lowering;
        lower(&lowering, program, &block[i], program->mode, whole, program->constants);
        starts[i] = count;
        memcpy(uops + count, lowering.uops, (lowering.uop_count + 1) * sizeof *uops);
        count += lowering.uop_count;
        block[i].partial_count = lowering.uop_count;
        block[i].arithmetic.mode_used = lowering.mode_used;
    }
    const struct uop *kept = arena_copy(&program->arena, uops, (count + 1) * sizeof *uops);
    for (size_t i = 0; kept && i < length; i++)
        *(whole ? &block[i].arithmetic.whole : &block[i].arithmetic.partial) = kept + starts[i];
}

static void make_block(struct emu_program *program, struct instruction *block, size_t length)
{
    struct uop uops[MAX_BLOCK_LENGTH * MAX_UOPS + 1];
    lower_block(program, block, length, true, uops);
    lower_block(program, block, length, false, uops);
    uint32_t lanes = 0, mode_used = 0;
    for (size_t i = length; i-- > 0;) {
        const struct isa_channels *channels = &block[i].decoded->channels;
        lanes |= channels->unmasked || !block[i].partial_count
                     ? 0
                     : low_bits(channels->count) << channels->first;
        mode_used |= block[i].arithmetic.mode_used;
        block[i].block_length = length - i;
        block[i].arithmetic.lanes = lanes;
        block[i].arithmetic.mode_used = mode_used;
    }
}

void emu_program_make_blocks(struct emu_program *program)
{
    program->mode = usual_mode(program);
    for (size_t i = 0, length; i < program->instruction_count; i += length) {
        struct instruction *first = &program->instructions[i];
        length = first->run == run_alone ? measure_block(first) : 1;
        if (first->run == run_alone)
            make_block(program, first, length);
    }
}
