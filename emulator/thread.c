/* The loop that runs a hardware thread, and what a debugger may ask of one. */
#include "emulator/thread.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum outcome emu_fault_instruction(struct emu_thread *thread, const char *format, ...)
{
    struct emu_fault *fault = thread->fault;
    *fault = (struct emu_fault){
        .kind = EMU_FAULT_INSTRUCTION, .thread = thread->index, .lane = first_active_lane(thread)};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->cause, sizeof fault->cause, format, arguments);
    va_end(arguments);
    return OUTCOME_FAULT;
}

static inline void arrive(struct emu_thread *thread)
{
    if (thread->resume_filter & resume_filter_bit(thread->next) && thread->next->is_join_point)
        emu_resume_lanes(thread);
}

/* tm0 counts the thread's branches and messages. Arithmetic runs in blocks or, under a debugger, by
 * the instruction, so counting that would make a second run of the thread read other times. */
static inline void tick(struct registers *registers, const struct instruction *instruction)
{
    if (instruction->block_length == 0 && ++registers->timer[0] == 0)
        registers->timer[1]++;
}

static inline enum outcome run_one(struct emu_thread *thread)
{
    const struct instruction *instruction = thread->next++;
    enum outcome outcome = instruction->run(thread, instruction);
    if (outcome >= OUTCOME_ENDED) {
        thread->next = instruction;
        return outcome;
    }
    tick(&thread->registers, instruction);
    arrive(thread);
    return outcome;
}

static bool block_has_mark(const struct instruction *first, const uint8_t *marks)
{
    size_t begin = first[1].offset / EMU_CODE_ALIGNMENT;
    return memchr(marks + begin, 1, first[first->block_length].offset / EMU_CODE_ALIGNMENT - begin);
}

/* Runs the rest of a block at once, if nothing could stop the thread inside it. */
static inline bool run_block(struct emu_thread *thread, const struct instruction *first,
                             uint32_t mode, const uint8_t *marks, uint64_t budget)
{
    if (first->block_length == 0 || first->block_length > budget)
        return false;
    struct registers *registers = &thread->registers;
    uint32_t unusual = (registers->control[0] ^ mode) & first->arithmetic.mode_used;
    if (unusual & ~MODE_ROUNDING || (marks && block_has_mark(first, marks)))
        return false;
    bool whole = !(first->arithmetic.lanes & ~registers->active);
    thread->next = first + first->block_length;
    run_uops(registers, whole ? first->arithmetic.whole : first->arithmetic.partial, unusual);
    arrive(thread);
    return true;
}

/* Returns at an instruction that the translated code leaves to this loop. */
static inline void run_translated(struct emu_thread *thread, const struct emu_program *program,
                                  uint64_t *budget)
{
    const void *address = program->resumptions[thread->next - program->instructions];
    if (!address)
        return;
    struct progress progress = program->resume(thread, (int64_t)*budget, address);
    *budget = progress.budget > 0 ? progress.budget : 0;
    thread->next = progress.next;
    arrive(thread);
}

static inline enum emu_stop run_until_stop(struct emu_thread *thread, uint64_t *budget)
{
    const struct emu_control *control = thread->control;
    const uint8_t *marks = control->marks;
    const struct emu_program *program = thread->group->setup->program;
    uint32_t code_size = program->size, mode = program->mode;
    const struct emu_guard *guard = thread->group->setup->guard;
    /* That code has no marks or observers, and keeps to a budget only roughly. It leaves an access
     * that needs admission to this loop. */
    bool is_free = program->resume && thread->group->dispatch.is_unobserved && !marks &&
                   (!thread->watched || (guard && (guard->waive || guard->admits_only_writes))) &&
                   *budget > 1 && *budget <= INT64_MAX;
    /* A thread that waits at a mark has already stopped there once. */
    for (bool leaving = control->leave_mark || thread->awaited;; leaving = false) {
        if (is_free && *budget)
            run_translated(thread, program, budget);
        const struct instruction *next = thread->next;
        if (marks && !leaving && next->offset < code_size &&
            marks[next->offset / EMU_CODE_ALIGNMENT])
            return EMU_STOP_MARK;
        if (run_block(thread, next, mode, marks, *budget)) {
            *budget -= next->block_length;
            continue;
        }
        if (*budget == 0)
            return EMU_STOP_BUDGET;
        enum outcome outcome = run_one(thread);
        if (outcome != OUTCOME_FAULT)
            --*budget;
        if (outcome == OUTCOME_NEXT || (outcome == OUTCOME_CALLED && !control->stop_in_calls))
            continue;
        static const enum emu_stop stops[] = {
            [OUTCOME_CALLED] = EMU_STOP_CALL, [OUTCOME_OBSERVED] = EMU_STOP_OBSERVER,
            [OUTCOME_ENDED] = EMU_STOP_DONE,  [OUTCOME_BLOCKED] = EMU_STOP_BARRIER,
            [OUTCOME_FAULT] = EMU_STOP_FAULT,
        };
        return stops[outcome];
    }
}

enum emu_stop emu_thread_run(struct emu_thread *thread, struct emu_control *control,
                             struct emu_fault *fault)
{
    if (thread->done)
        return EMU_STOP_DONE;
    thread->control = control;
    thread->fault = fault;
    const struct emu_guard *guard = thread->group->setup->guard;
    bool watches_all = (guard && (guard->watch || (guard->admit && !guard->admits_only_writes))) ||
                       (control->observe && !control->observed);
    thread->watched = watches_all ? UINT_MAX : control->observe ? control->observed : 0;
    if (guard && guard->admits_only_writes)
        thread->watched |= EMU_OBSERVE_WRITES(EMU_SPACE_GLOBAL);

    uint64_t budget = control->budget ? control->budget : UINT64_MAX;
    enum emu_stop stop = run_until_stop(thread, &budget);
    if (control->budget)
        control->budget = budget;
    if (stop == EMU_STOP_FAULT)
        fault->offset = thread->next->offset;
    thread->done = stop == EMU_STOP_DONE;
    return stop;
}

uint8_t *emu_thread_registers(struct emu_thread *thread, enum emu_register_file file, size_t *size)
{
    const struct emu_setup *setup = thread->group->setup;
    size_t grf_size = setup->program->gpu->grf_size;
    struct registers *registers = &thread->registers;
    switch (file) {
    case EMU_FILE_GRF:
        *size = setup->grf_count * grf_size;
        return registers->grf;
    case EMU_FILE_ADDRESS:
        *size = sizeof registers->address;
        return (uint8_t *)registers->address;
    case EMU_FILE_FLAGS:
        *size = sizeof registers->flags;
        return (uint8_t *)registers->flags;
    case EMU_FILE_ACCUMULATORS:
        *size = ACCUMULATOR_COUNT * grf_size;
        return registers->accumulators;
    }
    *size = 0;
    return NULL;
}

uint8_t *emu_thread_memory(struct emu_thread *thread, enum emu_space space, size_t *size)
{
    struct segment *segment = segment_of(thread, space);
    if (segment)
        segment->used = segment->size;
    return (uint8_t *)emu_thread_view(thread, space, size);
}

const uint8_t *emu_thread_view(const struct emu_thread *thread, enum emu_space space, size_t *size)
{
    const struct segment *segment = segment_of((struct emu_thread *)thread, space);
    *size = segment ? segment->size : 0;
    return segment ? segment->bytes : NULL;
}

uint64_t emu_thread_private_address(const struct emu_thread *thread)
{
    return thread->private_address;
}

enum emu_thread_state emu_thread_state(const struct emu_thread *thread)
{
    return thread_state(thread);
}

uint32_t emu_thread_ip(const struct emu_thread *thread)
{
    return thread->next->offset;
}

uint32_t emu_thread_observed_ip(const struct emu_thread *thread)
{
    return thread->next[-1].offset;
}

uint32_t emu_thread_active_lanes(const struct emu_thread *thread)
{
    return thread->done ? 0 : thread->registers.active;
}

const struct emu_call *emu_thread_calls(const struct emu_thread *thread, unsigned *count)
{
    *count = thread->depth;
    return thread->calls;
}

uint32_t emu_thread_lane_ip(const struct emu_thread *thread, unsigned lane, unsigned *depth)
{
    uint32_t bit = 1U << lane;
    *depth = thread->depth;
    while (*depth > 0 && !(thread->lanes_inside[*depth] & bit))
        --*depth;
    return thread->waiting & bit ? thread->resume_offsets[lane] : thread->next->offset;
}
