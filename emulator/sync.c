/* Instructions that only wait, and the work-group barrier. A barrier has two halves: a message to
 * the gateway signals it, and sync.bar (on skl, wait) waits until every thread has done so. */
#include <string.h>

#include "base/array.h"
#include "emulator/thread.h"

void emu_barrier_open(struct emu_group *group)
{
    const struct emu_guard *guard = group->setup->guard;
    group->barrier_arrivals = 0;
    group->barrier_round++;
    if (guard && guard->barrier)
        guard->barrier(guard->context);
}

enum outcome emu_barrier_signal(struct emu_thread *thread)
{
    struct emu_group *group = thread->group;
    unsigned other, lane;
    if (thread->signalled)
        return emu_fault_instruction(thread, "a barrier is signalled twice with no wait between");
    thread->barrier_offset = thread->next[-1].offset;
    if (emu_thread_find_stray(thread, &other, &lane)) {
        emu_fault_instruction(thread, "a barrier that only part of the work-group reaches");
        thread->fault->kind = EMU_FAULT_DEADLOCK;
        if (!emu_guard_forgives(thread, thread->barrier_offset))
            return OUTCOME_FAULT;
    }
    thread->signalled = true;
    thread->barrier_round = group->barrier_round;
    if (++group->barrier_arrivals == group->thread_count)
        emu_barrier_open(group);
    return OUTCOME_NEXT;
}

static enum outcome run_wait(struct emu_thread *thread, const struct instruction *instruction)
{
    if (!predicate_of(&thread->registers, &instruction->syntax.channels))
        return OUTCOME_NEXT;
    if (!thread->signalled)
        return emu_fault_instruction(thread, "a wait at a barrier that was not signalled");
    thread->blocked = thread->barrier_round == thread->group->barrier_round;
    thread->signalled = thread->blocked;
    return thread->blocked ? OUTCOME_BLOCKED : OUTCOME_NEXT;
}

/* Each instruction is complete before the next begins, so there is nothing to wait for. */
static enum outcome run_nothing(struct emu_thread *thread, const struct instruction *instruction)
{
    (void)thread;
    (void)instruction;
    return OUTCOME_NEXT;
}

static instruction_handler *find_handler(const struct syntax *syntax)
{
    static const struct {
        const char *name, *function;
        instruction_handler *run;
    } handlers[] = {
        {"nop", "", run_nothing},       {"sync", "nop", run_nothing},
        {"sync", "allrd", run_nothing}, {"sync", "allwr", run_nothing},
        {"sync", "bar", run_wait},      {"wait", "", run_wait},
    };
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (strcmp(handlers[i].name, syntax->name) == 0 &&
            strcmp(handlers[i].function, syntax->function) == 0)
            return handlers[i].run;
    return NULL;
}

static bool knows(const struct syntax *syntax)
{
    return find_handler(syntax);
}

static bool decode(struct emu_program *program, struct instruction *instruction,
                   struct error *error)
{
    (void)program;
    (void)error;
    instruction->run = find_handler(&instruction->syntax);
    return true;
}

const struct family emu_sync_family = {knows, decode};
