/* The work-group barrier. A barrier has two halves: a message to
 * the gateway signals it, and sync.bar (on skl, wait) waits until every thread has done so. */
#include "emulator/thread.h"

void emu_barrier_open(struct emu_group *group)
{
    const struct emu_guard *guard = group->setup->guard;
    group->barrier_arrivals = 0;
    group->barrier_round++;
    if (guard && guard->barrier)
        guard->barrier(guard->context);
}

bool emu_barrier_fault(struct emu_thread *thread, uint32_t offset)
{
    emu_fault_instruction(thread, "a barrier that only part of the work-group reaches");
    thread->fault->kind = EMU_FAULT_DEADLOCK;
    return emu_guard_forgives(thread, offset);
}

enum outcome emu_barrier_signal(struct emu_thread *thread)
{
    struct emu_group *group = thread->group;
    unsigned other, lane;
    if (thread->signalled)
        return emu_fault_instruction(thread, "a barrier is signalled twice with no wait between");
    thread->barrier_offset = thread->next[-1].offset;
    if (emu_thread_find_absent(thread, &other, &lane) &&
        !emu_barrier_fault(thread, thread->barrier_offset))
        return OUTCOME_FAULT;
    thread->signalled = true;
    thread->barrier_round = group->barrier_round;
    if (++group->barrier_arrivals == group->thread_count)
        emu_barrier_open(group);
    return OUTCOME_NEXT;
}

static enum outcome run_wait(struct emu_thread *thread, const struct instruction *instruction)
{
    if (!predicate_of(&thread->registers, &instruction->decoded.channels))
        return OUTCOME_NEXT;
    if (!thread->signalled)
        return emu_fault_instruction(thread, "a wait at a barrier that was not signalled");
    thread->blocked = thread->barrier_round == thread->group->barrier_round;
    thread->signalled = thread->blocked;
    return thread->blocked ? OUTCOME_BLOCKED : OUTCOME_NEXT;
}

bool emu_decode_barrier(struct emu_program *program, struct instruction *instruction,
                        struct error *error)
{
    (void)program;
    (void)error;
    instruction->run = run_wait;
    return true;
}
