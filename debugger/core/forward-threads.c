/* Runs a launch forwards until a hardware thread stops. A thread passes the breakpoint at which it
 * was last reported. */
#include "debugger/core/scheduler.h"

struct run {
    struct debugger *debugger;
    struct thread_action *actions;
    struct scheduler scheduler;
    /* Set by a function that returns true. */
    struct stop stop;
};

static bool stop_in(struct run *run, unsigned thread, enum stop_reason reason)
{
    run->debugger->execution->threads[thread].reported = UINT32_MAX;
    run->stop = debugger_stop_in(run->debugger, (struct lane){thread, 0}, reason);
    return true;
}

static bool stop_at_fault(struct run *run, const struct emu_fault *fault)
{
    run->stop = stops_at_fault(run->debugger, fault);
    return true;
}

static bool run_thread(struct run *run, unsigned index)
{
    const struct execution *execution = run->debugger->execution;
    const struct breakpoints *breakpoints = &run->debugger->breakpoints;
    const struct hardware_thread *thread = &execution->threads[index];
    if (!thread->reported && breakpoints_mark(breakpoints, emu_thread_ip(thread->emulated)))
        return stop_in(run, index, STOP_BREAKPOINT);

    struct thread_action *action = &run->actions[index];
    bool steps = action->step.kind, was_hit;
    struct emu_fault fault;
    enum emu_stop stop = scheduler_run(&run->scheduler, index, steps, breakpoints->marks,
                                       &(struct watchpoints){0}, &fault, &was_hit);
    uint32_t offset = emu_thread_ip(thread->emulated);
    action->has_stepped |= steps && !breakpoints_mark(breakpoints, offset);
    if (stop == EMU_STOP_FAULT)
        return stop_at_fault(run, &fault);
    if (steps && stop != EMU_STOP_BARRIER &&
        (stop == EMU_STOP_DONE || step_has_left_range(&action->step, execution, offset)))
        return stop_in(run, index, STOP_STEP);
    return stop != EMU_STOP_DONE && scheduler_is_interrupted(&run->scheduler, index) &&
           stop_in(run, index, STOP_INTERRUPT);
}

/* False if the group has finished. */
static bool run_group(struct run *run)
{
    const struct execution *execution = run->debugger->execution;
    run->scheduler = (struct scheduler){run->debugger, run->actions, .has_focus = true,
                                        .focus = run->debugger->stopped_lane.thread,
                                        .spent = run->scheduler.spent};
    for (unsigned thread; scheduler_choose(&run->scheduler, &thread);)
        if (run_thread(run, thread))
            return true;
    run->stop = (struct stop){.reason = STOP_HELD};
    for (unsigned i = 0; i < execution->thread_count; i++)
        if (execution_state(execution, i) == EMU_THREAD_READY)
            return true;
    struct emu_fault fault;
    return emu_group_run(execution->group, 1, &fault) == EMU_STOP_FAULT &&
           stop_at_fault(run, &fault);
}

struct stop debugger_run_threads(struct debugger *debugger, struct thread_action *actions)
{
    const struct execution *execution = debugger->execution;
    struct run run = {debugger, .actions = actions};
    stops_prepare(debugger, false);
    while (!run_group(&run)) {
        if (execution->group_index + 1 == execution->launch->group_total)
            return (struct stop){.reason = STOP_LAUNCH_END};
        debugger->stopped_lane = (struct lane){0};
        history_start_group(&debugger->history, execution->group_index + 1);
    }
    return run.stop;
}
