/* Translates a program's control flow, for threads that nothing observes. The code calls the
 * blocks' functions, does loads and stores, and takes the branches on which all lanes agree. At
 * anything else it returns to the interpreter, which does one step and comes back.
 *
 * The budget is in rbp. It is tested only at backward jumps. */
#include <string.h>

#include "emulator/x86-translation.h"

/* From a branch to where its lanes wait. */
#define MAX_JOINS 8

void x86_require_lanes(struct translation *translation, const struct instruction *instruction,
                       uint32_t lanes)
{
    if (!lanes)
        return;
    x86_set(&translation->code, EAX, lanes);
    x86_scalar(&translation->code, X86_AND, EAX, THREAD_FIELD(registers.active));
    x86_scalar_immediate(&translation->code, X86_COMPARE, EAX, lanes);
    jump_to(translation, X86_IF_NOT_ZERO, instruction, LABEL_MASKED);
}

void x86_load_predicate(struct x86_code *code, const struct isa_channels *channels)
{
    if (channels->predicate == PREDICATE_NONE) {
        x86_set(code, EAX, low_bits(channels->count));
        return;
    }
    x86_scalar(code, X86_LOAD, EAX, x86_field(REGISTER_OFFSET(flags) + 4 * channels->flag));
    x86_scalar_shift(code, EAX, -channels->flag_bit);
    if (channels->inverted)
        x86_scalar_immediate(code, X86_XOR, EAX, UINT32_MAX);
    x86_scalar_immediate(code, X86_AND, EAX, low_bits(channels->count));
}

/* ---- Arithmetic ---- */

static void call_block(struct translation *translation, const struct instruction *block,
                       enum label_kind kind)
{
    x86_scalar(&translation->code, X86_LOAD | X86_W1, EDI, x86_register(EBX));
    jump_to(translation, X86_AS_CALL, block, kind);
}

static void translate_block(struct translation *translation, const struct instruction *block)
{
    struct x86_code *code = &translation->code;
    if (block->arithmetic.mode_used) {
        x86_scalar(code, X86_LOAD, EAX, THREAD_FIELD(registers.control));
        x86_scalar_immediate(code, X86_XOR, EAX, translation->program->mode);
        x86_scalar_immediate(code, X86_AND, EAX, block->arithmetic.mode_used);
        jump_to(translation, X86_IF_NOT_ZERO, block, LABEL_LEAVE);
    }
    x86_require_lanes(translation, block, block->arithmetic.lanes);
    call_block(translation, block, LABEL_WHOLE);
}

/* ---- Branches ---- */

static bool is_branch(const struct instruction *instruction)
{
    return instruction->decoded->opcode->kind == ISA_BRANCH && instruction->branch.rule &&
           (instruction->branch.uip || instruction->branch.rule == BRANCH_JOIN) &&
           !instruction->branch.saves_ip && has_plain_predicate(&instruction->channels);
}

static void go(struct translation *translation, const struct instruction *from,
               const struct instruction *to)
{
    if (to <= from) {
        x86_scalar(&translation->code, X86_TEST | X86_W1, EBP, x86_register(EBP));
        jump_to(translation, X86_IF_NEGATIVE, to, LABEL_LEAVE);
    }
    jump_to(translation, X86_ALWAYS, to, LABEL_ARRIVE);
}

/* Puts the active lanes into ecx, and those of them that branch into eax. */
static void load_lanes(struct x86_code *code, const struct instruction *branch)
{
    const struct isa_channels *channels = &branch->channels;
    x86_load_predicate(code, channels);
    if (branch->branch.rule == BRANCH_FORWARD_ON_FALSE)
        x86_scalar_immediate(code, X86_XOR, EAX, low_bits(channels->count));
    if (channels->count == 1) {
        x86_scalar_immediate(code, X86_XOR, EAX, UINT32_MAX);
        x86_scalar_immediate(code, X86_ADD, EAX, 1);
    } else {
        x86_scalar_shift(code, EAX, channels->first);
    }
    x86_scalar(code, X86_LOAD, ECX, THREAD_FIELD(registers.active));
    x86_scalar(code, X86_AND, EAX, x86_register(ECX));
}

/* Whether a thread with no lane on goes from the branch to its UIP through nothing but joins. */
static bool falls_to_target(const struct instruction *branch)
{
    const struct instruction *at = branch->branch.jip;
    for (int i = 0; i < MAX_JOINS && at != branch->branch.uip; i++)
        if (is_branch(at) && at->branch.rule == BRANCH_JOIN)
            at = at->branch.jip;
    return at == branch->branch.uip;
}

static void translate_goto(struct translation *translation, const struct instruction *branch)
{
    struct x86_code *code = &translation->code;
    bool is_forward = branch->branch.rule != BRANCH_BACKWARD;
    load_lanes(code, branch);
    jump_to(translation, X86_IF_ZERO, branch, LABEL_MASKED);
    x86_scalar(code, X86_XOR, EAX, x86_register(ECX));
    /* Lanes that wait at a join on the way would be the next to run. */
    if (is_forward && branch->branch.jip != branch->branch.uip)
        x86_scalar(code, X86_OR, EAX, THREAD_FIELD(waiting));
    bool can_go = !is_forward || falls_to_target(branch);
    jump_to(translation, can_go ? X86_IF_NOT_ZERO : X86_ALWAYS, branch, LABEL_LEAVE);
    go(translation, branch, branch->branch.uip);
    x86_place(code, label_of(translation, branch, LABEL_MASKED));
}

static void translate_branch(struct translation *translation, const struct instruction *branch)
{
    struct x86_code *code = &translation->code;
    enum branch_rule rule = branch->branch.rule;
    if (rule == BRANCH_JUMP) {
        x86_load_predicate(code, &branch->channels);
        x86_scalar_immediate(code, X86_AND, EAX, 1);
        jump_to(translation, X86_IF_ZERO, branch + 1, LABEL_ARRIVE);
        go(translation, branch, branch->branch.uip);
        return;
    }
    if (rule == BRANCH_JOIN)
        x86_scalar(code, X86_LOAD, ECX, THREAD_FIELD(registers.active));
    else
        translate_goto(translation, branch);
    if (rule == BRANCH_BACKWARD)
        return;
    x86_scalar(code, X86_TEST, ECX, x86_register(ECX));
    if (branch->branch.jip > branch)
        jump_to(translation, X86_IF_ZERO, branch->branch.jip, LABEL_ARRIVE);
    else
        jump_to(translation, X86_IF_ZERO, branch, LABEL_LEAVE);
}

/* ---- The program ---- */

static bool is_access(const struct instruction *instruction)
{
    return instruction->decoded->opcode->kind == ISA_SEND && instruction->send.access &&
           has_plain_predicate(&instruction->channels);
}

static bool is_translated(const struct instruction *step)
{
    return step->block_length || is_branch(step) || is_access(step);
}

static void leave(struct translation *translation, const struct instruction *step)
{
    x86_set(&translation->code, EAX, (uintptr_t)step);
    x86_jump(&translation->code, X86_ALWAYS, translation->resume + 1);
}

static void translate_step(struct translation *translation, const struct instruction *step)
{
    struct x86_code *code = &translation->code;
    x86_place(code, label_of(translation, step, LABEL_ARRIVE));
    if (!is_translated(step)) {
        leave(translation, step);
        return;
    }
    if (step->is_join_point) {
        x86_set(code, EAX, resume_filter_bit(step));
        x86_scalar(code, X86_TEST | X86_W1, EAX, THREAD_FIELD(resume_filter));
        jump_to(translation, X86_IF_NOT_ZERO, step, LABEL_LEAVE);
    }
    x86_place(code, label_of(translation, step, LABEL_BEGIN));
    x86_scalar_immediate(code, X86_SUBTRACT | X86_W1, EBP, step_length(step));
    if (step->block_length)
        translate_block(translation, step);
    else if (is_branch(step))
        translate_branch(translation, step);
    else
        x86_translate_access(translation, step);
}

static void translate_rare_ways(struct translation *translation, const struct instruction *step)
{
    if (step->block_length && begin_rare(translation, step, LABEL_MASKED)) {
        call_block(translation, step, LABEL_PARTIAL);
        jump_to(translation, X86_ALWAYS, step + step->block_length, LABEL_ARRIVE);
    }
    if (is_access(step))
        x86_translate_rare_access(translation, step);
    if (begin_rare(translation, step, LABEL_LEAVE))
        leave(translation, step);
}

/* The interpreter counts its ticks. */
static bool reads_timer(const struct emu_program *program)
{
    for (size_t i = 0; i < program->instruction_count; i++)
        for (unsigned j = 0; j < program->decoded[i].operand_count; j++) {
            const struct operand *operand = &program->decoded[i].operands[j];
            if (operand->kind == OPERAND_REGISTER && operand->offset >= REGISTER_OFFSET(timer) &&
                operand->offset < REGISTER_OFFSET(address))
                return true;
        }
    return false;
}

void x86_translate_flow(struct translation *translation)
{
    struct emu_program *program = translation->program;
    struct x86_code *code = &translation->code;
    if (reads_timer(program))
        return;
    translation->resume = x86_new_labels(code, 2);
    x86_begin_resumption(code, translation->resume);
    x86_place(code, translation->resume + 1);
    x86_end_resumption(code);
    FOR_EACH_STEP (step, program)
        translate_step(translation, step);
    const struct instruction *end = program->instructions + program->instruction_count;
    x86_place(code, label_of(translation, end, LABEL_ARRIVE));
    leave(translation, end);
    program->window_count = 0;
    FOR_EACH_STEP (step, program)
        translate_rare_ways(translation, step);
}

void x86_install_flow(struct translation *translation)
{
    struct emu_program *program = translation->program;
    if (translation->resume)
        program->resumptions =
            arena_alloc(&program->arena, program->instruction_count + 1, sizeof(void *));
    if (!program->resumptions)
        return;
    program->resume = (__typeof__(program->resume))(uintptr_t)x86_address_of(
        &translation->code, &program->host_code, translation->resume);
    FOR_EACH_STEP (step, program)
        if (is_translated(step))
            program->resumptions[step - program->instructions] = x86_address_of(
                &translation->code, &program->host_code, label_of(translation, step, LABEL_BEGIN));
}
