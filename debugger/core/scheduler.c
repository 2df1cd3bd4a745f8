#include "debugger/core/scheduler.h"

/* In instructions. */
enum {
    TIME_SLICE = 1 << 18
};

static bool may_run(const struct scheduler *scheduler, unsigned thread)
{
    const struct execution *execution = scheduler->debugger->execution;
    return !execution->threads[thread].has_yielded &&
           (!scheduler->actions || scheduler->actions[thread].runs) &&
           execution_state(execution, thread) == EMU_THREAD_READY;
}

static bool choose_unyielded(const struct scheduler *scheduler, unsigned *thread)
{
    unsigned count = scheduler->debugger->execution->thread_count;
    for (*thread = 0; scheduler->actions && *thread < count; ++*thread)
        if (scheduler->actions[*thread].step.kind && may_run(scheduler, *thread))
            return true;
    if (scheduler->has_focus && may_run(scheduler, *thread = scheduler->focus))
        return true;
    for (*thread = scheduler->finished; *thread < count; ++*thread)
        if (may_run(scheduler, *thread))
            return true;
    return false;
}

bool scheduler_choose(struct scheduler *scheduler, unsigned *thread)
{
    struct execution *execution = scheduler->debugger->execution;
    if (choose_unyielded(scheduler, thread))
        return true;
    for (unsigned i = 0; i < execution->thread_count; i++)
        execution->threads[i].has_yielded = false;
    return choose_unyielded(scheduler, thread);
}

/* If so, the others run only as far as they must to let that thread through. */
static bool user_waits_at_barrier(const struct scheduler *scheduler)
{
    const struct execution *execution = scheduler->debugger->execution;
    for (unsigned i = 0; scheduler->actions && i < execution->thread_count; i++)
        if (scheduler->actions[i].step.kind &&
            execution_state(execution, i) == EMU_THREAD_AT_BARRIER)
            return true;
    return scheduler->has_focus &&
           execution_state(execution, scheduler->focus) == EMU_THREAD_AT_BARRIER;
}

enum emu_stop scheduler_run(struct scheduler *scheduler, unsigned thread, bool steps,
                            const uint8_t *marks, struct watchpoints *watchpoints,
                            struct emu_fault *fault, bool *was_hit)
{
    /* A thread that ends on its slice's last instruction leaves that slice to the next to end. */
    bool is_single = steps || scheduler->spent >= TIME_SLICE || user_waits_at_barrier(scheduler);
    uint64_t budget = is_single ? 1 : TIME_SLICE - scheduler->spent;
    budget = scheduler->limit && scheduler->limit < budget ? scheduler->limit : budget;
    struct emu_control control = {.budget = budget, .marks = marks, .leave_mark = true};
    enum emu_stop stop = watchpoints_run(watchpoints, &scheduler->debugger->history, thread,
                                         &control, fault, was_hit);
    scheduler->spent += budget - control.budget;
    scheduler->finished += stop == EMU_STOP_DONE && thread == scheduler->finished;
    return stop;
}

bool scheduler_is_interrupted(struct scheduler *scheduler, unsigned thread)
{
    if (scheduler->spent < TIME_SLICE)
        return false;
    scheduler->spent = 0;
    scheduler->debugger->execution->threads[thread].has_yielded = true;
    return stops_is_abandoned(scheduler->debugger) || stops_is_interrupted(scheduler->debugger);
}
