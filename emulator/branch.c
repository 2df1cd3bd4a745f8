/* Branches, calls and returns.
 *
 * A thread has one instruction pointer. Lanes that branch forward are switched off, and wait until
 * the thread reaches their target (UIP). When no lane is left on, the thread jumps to the next
 * place at which some may be waiting (JIP). Lanes that branch backward take the thread with them,
 * and the others wait after the branch. The older if, else, while, break and cont work in the same
 * way, and differ only in which lanes leave and where they wait. */
#include <string.h>

#include "base/array.h"
#include "emulator/thread.h"

VECTOR_COMPARISON(equal_lanes, uint32_t, ==)

VECTORISED void emu_resume_lanes(struct emu_thread *thread)
{
    uint32_t here[EMU_MAX_LANES], offset = thread->next->offset;
    EACH_LANE_SERIALLY(EMU_MAX_LANES, here[i] = offset);
    uint32_t arrived = equal_lanes(thread->resume_offsets, here, EMU_MAX_LANES);
    arrived &= thread->waiting & thread->lanes_inside[thread->depth];
    thread->waiting &= ~arrived;
    thread->registers.active |= arrived;
    if (!thread->waiting)
        thread->resume_filter = 0;
}

VECTORISED static void note_resume(uint32_t *offsets, uint32_t lanes, uint32_t offset)
{
    EACH_LANE(EMU_MAX_LANES, offsets[i] ^= (offsets[i] ^ offset) & LANE_MASK(uint32_t, lanes));
}

static void suspend(struct emu_thread *thread, uint32_t lanes, const struct instruction *until)
{
    if (!lanes)
        return;
    thread->registers.active &= ~lanes;
    thread->waiting |= lanes;
    thread->resume_filter |= resume_filter_bit(until);
    note_resume(thread->resume_offsets, lanes, until->offset);
}

/* The active lanes whose predicate holds. A branch with one channel decides for all lanes. */
static inline uint32_t lanes_taking(const struct emu_thread *thread,
                                    const struct instruction *instruction)
{
    const struct isa_channels *channels = &instruction->channels;
    uint32_t predicate = predicate_of(&thread->registers, channels);
    return thread->registers.active &
           (channels->count == 1 ? -predicate : predicate << channels->first);
}

static enum outcome run_join(struct emu_thread *thread, const struct instruction *instruction)
{
    if (!thread->registers.active)
        thread->next = instruction->branch.jip;
    return OUTCOME_NEXT;
}

/* If all lanes leave for the next join, they need not be switched off on the way. */
static enum outcome branch_forward(struct emu_thread *thread, const struct instruction *instruction,
                                   uint32_t lanes)
{
    if (lanes == thread->registers.active && instruction->branch.uip == instruction->branch.jip) {
        thread->next = instruction->branch.jip;
        return OUTCOME_NEXT;
    }
    suspend(thread, lanes, instruction->branch.uip);
    return run_join(thread, instruction);
}

static enum outcome run_forward(struct emu_thread *thread, const struct instruction *instruction)
{
    return branch_forward(thread, instruction, lanes_taking(thread, instruction));
}

static uint32_t lanes_covered(const struct isa_channels *channels)
{
    return channels->count == 1 ? UINT32_MAX : low_bits(channels->count) << channels->first;
}

static uint32_t lanes_failing(const struct emu_thread *thread,
                              const struct instruction *instruction)
{
    return thread->registers.active & lanes_covered(&instruction->channels) &
           ~lanes_taking(thread, instruction);
}

static enum outcome run_forward_on_false(struct emu_thread *thread,
                                         const struct instruction *instruction)
{
    return branch_forward(thread, instruction, lanes_failing(thread, instruction));
}

static enum outcome run_if(struct emu_thread *thread, const struct instruction *instruction)
{
    suspend(thread, lanes_failing(thread, instruction), instruction->branch.jip);
    return run_join(thread, instruction);
}

static enum outcome run_else(struct emu_thread *thread, const struct instruction *instruction)
{
    suspend(thread, thread->registers.active & lanes_covered(&instruction->channels),
            instruction->branch.uip);
    emu_resume_lanes(thread);
    return run_join(thread, instruction);
}

/* UIP is the loop's while. */
static enum outcome run_break(struct emu_thread *thread, const struct instruction *instruction)
{
    suspend(thread, lanes_taking(thread, instruction), instruction->branch.uip + 1);
    return run_join(thread, instruction);
}

static enum outcome run_backward(struct emu_thread *thread, const struct instruction *instruction)
{
    uint32_t lanes = lanes_taking(thread, instruction);
    if (lanes) {
        suspend(thread, thread->registers.active & ~lanes, thread->next);
        thread->next = instruction->branch.uip;
    }
    return OUTCOME_NEXT;
}

/* A target in a register is an address for calla and ret, and otherwise a distance. */
static const struct instruction *
target_in_register(struct emu_thread *thread, const struct instruction *instruction, bool absolute)
{
    const struct emu_program *program = thread->group->setup->program;
    const struct decoded *decoded = instruction->decoded;
    const uint32_t *value =
        register_at(&thread->registers, decoded->operands[decoded->operand_count - 1].offset);
    bool from_next = instruction->branch.rule == BRANCH_JUMP && program->gpu->jumps_from_next;
    uint32_t offset = *value + (absolute ? -program->address : instruction[from_next].offset);
    const struct instruction *target = emu_program_at(program, offset);
    if (!target)
        emu_fault_instruction(thread, "%s to 0x%x, where no instruction of this kernel begins",
                              decoded->name, program->address + offset);
    return target;
}

static const struct instruction *target_of(struct emu_thread *thread,
                                           const struct instruction *instruction)
{
    if (instruction->branch.uip)
        return instruction->branch.uip;
    return target_in_register(thread, instruction,
                              strcmp(instruction->decoded->name, "calla") == 0);
}

static enum outcome enter(struct emu_thread *thread, const struct instruction *target,
                          uint32_t lanes)
{
    if (thread->depth == EMU_MAX_CALL_DEPTH) {
        emu_fault_instruction(thread, "calls are nested more than %d deep", EMU_MAX_CALL_DEPTH);
        thread->fault->violation = EMU_STACK_OVERFLOW;
        return OUTCOME_FAULT;
    }
    suspend(thread, thread->registers.active & ~lanes, thread->next);
    thread->calls[thread->depth++] = (struct emu_call){target->offset, thread->next->offset, lanes};
    thread->lanes_inside[thread->depth] = lanes;
    thread->next = target;
    return OUTCOME_CALLED;
}

/* On skl, IGC calls through a pointer with a jmpi after it has saved the instruction pointer, and
 * returns with another. */
static enum outcome run_jump(struct emu_thread *thread, const struct instruction *instruction)
{
    if (!(predicate_of(&thread->registers, &instruction->channels) & 1))
        return OUTCOME_NEXT;
    const struct instruction *target = target_of(thread, instruction);
    if (!target)
        return OUTCOME_FAULT;
    if (instruction->branch.saves_ip)
        return enter(thread, target, thread->registers.active);
    if (!instruction->branch.uip && thread->depth > 0 &&
        target->offset == thread->calls[thread->depth - 1].return_offset)
        thread->depth--;
    thread->next = target;
    return OUTCOME_NEXT;
}

/* The destination gets the return address and the caller's lanes. */
static enum outcome run_call(struct emu_thread *thread, const struct instruction *instruction)
{
    uint32_t lanes = lanes_taking(thread, instruction);
    if (!lanes)
        return OUTCOME_NEXT;
    const struct instruction *target = target_of(thread, instruction);
    if (!target || enter(thread, target, lanes) == OUTCOME_FAULT)
        return OUTCOME_FAULT;
    uint32_t *link = register_at(&thread->registers, instruction->decoded->operands[0].offset);
    link[0] = thread->group->setup->program->address + instruction[1].offset;
    link[1] = thread->lanes_inside[thread->depth - 1];
    return OUTCOME_CALLED;
}

/* The thread leaves a function with the last of the lanes that called it. */
static enum outcome run_return(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct isa_channels *channels = &instruction->channels;
    uint32_t lanes = lanes_taking(thread, instruction),
             inside = thread->lanes_inside[thread->depth];
    /* IGC may call a function that is narrower than the kernel. The other lanes go along. */
    if (!(inside & ~lanes & lanes_covered(channels)))
        lanes = inside;
    if (!lanes)
        return OUTCOME_NEXT;
    if (thread->depth == 0)
        return emu_fault_instruction(thread, "ret with no call to return from");
    const struct instruction *target = target_in_register(thread, instruction, true);
    if (!target)
        return OUTCOME_FAULT;
    if (target->offset != thread->calls[thread->depth - 1].return_offset)
        return emu_fault_instruction(thread, "ret with a return address that was overwritten");
    suspend(thread, lanes, target);
    thread->lanes_inside[thread->depth] &= ~lanes;
    if (!thread->lanes_inside[thread->depth]) {
        thread->depth--;
        thread->next = target;
    }
    return OUTCOME_NEXT;
}

struct branch_kind {
    const char *name;
    instruction_handler *run;
    /* For each operand: j and u for JIP and UIP, t for a UIP that may be in a register, and r for
     * a register. */
    const char *operands;
};

static const struct branch_kind *find_kind(const struct decoded *decoded)
{
    static const struct branch_kind kinds[] = {
        {"goto", run_forward, "ju"},  {"join", run_join, "j"},    {"jmpi", run_jump, "t"},
        {"call", run_call, "rt"},     {"calla", run_call, "rt"},  {"ret", run_return, "r"},
        {"if", run_if, "ju"},         {"else", run_else, "ju"},   {"endif", run_join, "j"},
        {"while", run_backward, "u"}, {"break", run_break, "ju"}, {"cont", run_forward, "ju"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, decoded->name) == 0)
            return &kinds[i];
    return NULL;
}

bool emu_branch_knows(const struct decoded *decoded)
{
    return find_kind(decoded);
}

static bool decode_operand(struct emu_program *program, struct instruction *instruction, char role,
                           const struct operand *operand, struct error *error)
{
    if (operand->kind == OPERAND_REGISTER && (role == 'r' || role == 't') &&
        operand->offset + 2 * sizeof(uint32_t) <= sizeof(struct registers))
        return true;
    if (operand->kind != OPERAND_IMMEDIATE || role == 'r')
        return error_set(error, "cannot emulate the operands");
    bool absolute = strcmp(instruction->decoded->name, "calla") == 0;
    struct instruction *target =
        emu_program_at(program, absolute ? operand->value - program->address
                                         : operand->value + instruction->offset);
    if (!target)
        return error_set(error, "no instruction of this kernel begins at the target");
    /* The last join of a function names itself. */
    target += role == 'j' && target == instruction;
    target->is_join_point = true;
    *(role == 'j' ? &instruction->branch.jip : &instruction->branch.uip) = target;
    return true;
}

static bool saves_ip(const struct instruction *instruction)
{
    const struct decoded *decoded = instruction->decoded;
    return strcmp(decoded->name, "add") == 0 && decoded->operands[1].kind == OPERAND_IP &&
           !decoded->operands[1].negate;
}

static enum branch_rule rule_of(instruction_handler *handler)
{
    static instruction_handler *const handlers[] = {
        [BRANCH_JOIN] = run_join,
        [BRANCH_FORWARD] = run_forward,
        [BRANCH_FORWARD_ON_FALSE] = run_forward_on_false,
        [BRANCH_BACKWARD] = run_backward,
        [BRANCH_JUMP] = run_jump,
    };
    enum branch_rule rule = COUNT_OF(handlers) - 1;
    while (rule != BRANCH_OTHER && handlers[rule] != handler)
        rule--;
    return rule;
}

bool emu_decode_branch(struct emu_program *program, struct instruction *instruction,
                       struct error *error)
{
    const struct decoded *decoded = instruction->decoded;
    const struct branch_kind *kind = find_kind(decoded);
    if (decoded->operand_count != strlen(kind->operands))
        return error_set(error, "cannot emulate the operands");
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (!decode_operand(program, instruction, kind->operands[i], &decoded->operands[i], error))
            return false;
    instruction->run = kind->run;
    if (kind->run == run_forward && instruction->branch.uip <= instruction)
        instruction->run = run_backward;
    else if (strcmp(decoded->name, "goto") == 0 && program->gpu->skips_on_false)
        instruction->run = run_forward_on_false;
    instruction->branch.rule = rule_of(instruction->run);
    instruction->branch.saves_ip = instruction->offset > 0 && saves_ip(instruction - 1);
    instruction[1].is_join_point = true;
    return true;
}
