/* Runs a launch forwards until there is a stop to report: a work item's, or a hardware thread's. */
#include "debugger/core/scheduler.h"
#include "runtime/checks/finding.h"

/* How far a thread goes on after an interruption, to get out of code that has no source line. */
enum {
    LINE_SEARCH_LIMIT = 10000
};

struct run {
    struct debugger *debugger;
    const struct breakpoints *breakpoints;
    struct watchpoints *watchpoints;
    struct motion motion;
    /* If not NULL, stops are whole threads', and `motion` is zero. */
    struct thread_action *actions;
    struct scheduler scheduler;
    /* Of a step. A lane that is masked off moves only once its thread has reached it. */
    struct source_position start;
    bool has_moved;
    /* After an interruption, a program instance of Triton's goes on to its next statement, where
     * its variables are whole. A second interruption does not wait. */
    bool is_settling;
    /* Set by a function that returns true. */
    struct stop stop;
};

static bool stop_in(struct run *run, struct lane lane, enum stop_reason reason)
{
    run->stop = debugger_stop_in(run->debugger, lane, reason);
    return true;
}

static bool stop_at_fault(struct run *run, const struct emu_fault *fault)
{
    run->stop = stops_at_fault(run->debugger, fault);
    return true;
}

/* If there is none here, the thread's next run ends at the next. What passes breakpoints passes
 * these too. */
static bool stop_at_nan(struct run *run, unsigned thread)
{
    struct debugger *debugger = run->debugger;
    struct lane lane;
    if (run->breakpoints != &debugger->breakpoints ||
        !nan_stops_take(debugger, thread, &lane, &run->scheduler.limit))
        return false;
    debugger->execution->threads[thread].reported = UINT32_MAX;
    return stop_in(run, lane, STOP_NAN);
}

static bool stop_for_interruption(struct run *run, unsigned thread)
{
    struct debugger *debugger = run->debugger;
    const struct execution *execution = debugger->execution;
    if (model_is_marked(execution->model) && !run->is_settling) {
        run->is_settling = true;
        return false;
    }
    struct emu_fault fault;
    for (unsigned i = 0; i < LINE_SEARCH_LIMIT; i++)
        if (execution_state(execution, thread) != EMU_THREAD_READY ||
            stepping_position(execution, execution_first_lane(execution, thread)).frame.line ||
            history_run(&debugger->history, thread, &(struct emu_control){.budget = 1}, &fault) ==
                EMU_STOP_FAULT)
            break;
    debugger->is_interrupted = execution_state(execution, thread) == EMU_THREAD_DONE;
    return !debugger->is_interrupted &&
           stop_in(run,
                   run->motion.follows ? run->motion.followed
                                       : execution_first_lane(execution, thread),
                   STOP_INTERRUPT);
}

static bool is_at_event(const struct execution *execution, unsigned thread)
{
    uint32_t offset = emu_thread_ip(execution->threads[thread].emulated);
    const struct model_line *row = model_line_from(execution->model, offset);
    return row && row->is_event;
}

static bool run_lanes(struct run *run, unsigned thread)
{
    const struct execution *execution = run->debugger->execution;
    const struct motion *motion = &run->motion;
    uint32_t lanes = stops_lanes_at_breakpoint(run->debugger, run->breakpoints, thread,
                                               stops_allowed_lanes(execution, motion, thread) &
                                                   ~execution->threads[thread].reported);
    if (lanes)
        return stop_in(run, (struct lane){thread, __builtin_ctz(lanes)}, STOP_BREAKPOINT);
    if (stop_at_nan(run, thread))
        return true;

    bool is_followed = motion->follows && thread == motion->followed.thread;
    bool steps = is_followed && motion->step.kind;
    bool settles = run->is_settling && stops_allowed_lanes(execution, motion, thread);
    if (settles && is_at_event(execution, thread))
        return stop_for_interruption(run, thread);
    run->has_moved |= steps && execution_lane_is_active(execution, motion->followed);

    struct emu_fault fault;
    bool was_hit;
    enum emu_stop stop = scheduler_run(&run->scheduler, thread, steps || settles,
                                       run->breakpoints->marks, run->watchpoints, &fault, &was_hit);
    if (stop == EMU_STOP_FAULT)
        return stop_at_fault(run, &fault);
    if (was_hit && stops_take_watch_hit(run->debugger, &run->stop))
        return true;
    if (stop == EMU_STOP_DONE)
        return is_followed && stop_in(run, motion->followed, STOP_ITEM_END);
    if (steps && stop != EMU_STOP_BARRIER && run->has_moved &&
        step_is_over(&motion->step, execution, motion->followed, &run->start))
        return stop_in(run, motion->followed, STOP_STEP);
    return scheduler_is_interrupted(&run->scheduler, thread) && stop_for_interruption(run, thread);
}

static bool stop_in_thread(struct run *run, unsigned thread, enum stop_reason reason)
{
    run->debugger->execution->threads[thread].reported = UINT32_MAX;
    return stop_in(run, (struct lane){thread, 0}, reason);
}

/* A thread passes the breakpoint at which it was last reported. */
static bool run_whole_thread(struct run *run, unsigned index)
{
    const struct execution *execution = run->debugger->execution;
    const struct hardware_thread *thread = &execution->threads[index];
    if (!thread->reported && execution_stopping_lanes(execution, index) &&
        breakpoints_mark(run->breakpoints, emu_thread_ip(thread->emulated)))
        return stop_in_thread(run, index, STOP_BREAKPOINT);
    if (stop_at_nan(run, index))
        return true;

    struct thread_action *action = &run->actions[index];
    bool steps = action->step.kind, was_hit;
    struct emu_fault fault;
    enum emu_stop stop = scheduler_run(&run->scheduler, index, steps, run->breakpoints->marks,
                                       run->watchpoints, &fault, &was_hit);
    uint32_t offset = emu_thread_ip(thread->emulated);
    action->has_stepped |= steps && !breakpoints_mark(run->breakpoints, offset);
    if (stop == EMU_STOP_FAULT)
        return stop_at_fault(run, &fault);
    if (steps && stop != EMU_STOP_BARRIER &&
        (stop == EMU_STOP_DONE || step_has_left_range(&action->step, execution, offset)))
        return stop_in_thread(run, index, STOP_STEP);
    return stop != EMU_STOP_DONE && scheduler_is_interrupted(&run->scheduler, index) &&
           stop_in_thread(run, index, STOP_INTERRUPT);
}

static bool give_up(struct run *run)
{
    run->debugger->is_interrupted = false;
    run->stop = (struct stop){.reason = STOP_LAUNCH_END};
    return true;
}

/* False if no thread is ready any more. */
static bool run_ready_threads(struct run *run)
{
    const struct execution *execution = run->debugger->execution;
    for (unsigned thread; scheduler_choose(&run->scheduler, &thread);) {
        bool has_stopped = run->actions ? run_whole_thread(run, thread) : run_lanes(run, thread);
        if (run->debugger->is_abandoned)
            return give_up(run);
        if (has_stopped)
            return true;
    }
    run->stop = (struct stop){.reason = STOP_HELD};
    for (unsigned i = 0; run->actions && i < execution->thread_count; i++)
        if (execution_state(execution, i) == EMU_THREAD_READY)
            return true;
    return false;
}

/* False if the group has finished. */
static bool run_group(struct run *run)
{
    struct lane focus = run->actions ? run->debugger->stopped_lane : run->motion.followed;
    run->scheduler = (struct scheduler){run->debugger, run->actions,
                                        .has_focus = run->actions || run->motion.follows,
                                        .focus = focus.thread, .spent = run->scheduler.spent};
    while (!run_ready_threads(run)) {
        struct emu_fault fault;
        enum emu_stop stop = history_check_deadlock(&run->debugger->history, &fault);
        if (stop != EMU_STOP_BARRIER)
            return stop == EMU_STOP_FAULT && stop_at_fault(run, &fault);
    }
    return true;
}

/* For a fault that the emulator does not raise, and so has not put to the guard. */
static bool is_forgiven(const struct execution *execution, const struct emu_fault *fault)
{
    const struct emu_guard *guard = execution->launch->setup.guard;
    return guard && guard->forgive &&
           guard->forgive(guard->context, execution->threads[fault->thread].emulated, fault);
}

/* False if it has come to the start of the group numbered `end`, or to the end of the launch. */
static bool run_groups(struct run *run, uint64_t end)
{
    struct execution *execution = run->debugger->execution;
    if (stops_is_abandoned(run->debugger))
        return give_up(run);
    if (execution->launch->kernel->wrong_size.required && !execution->has_shown_size) {
        struct emu_fault fault = finding_wrong_size(execution->launch->kernel, execution->model);
        execution->has_shown_size = true;
        if (!is_forgiven(execution, &fault))
            return stop_at_fault(run, &fault);
    }
    while (execution->group_index < end) {
        if (run_group(run))
            return true;
        if (execution->group_index + 1 == execution->launch->group_total)
            break;
        run->debugger->stopped_lane = (struct lane){0};
        history_start_group(&run->debugger->history, execution->group_index + 1);
    }
    run->debugger->is_interrupted |= run->is_settling;
    return false;
}

struct stop debugger_run_forwards(struct debugger *debugger, const struct motion *motion)
{
    struct run run = {debugger, &debugger->breakpoints, &debugger->watchpoints, .motion = *motion};
    stops_prepare(debugger, false);
    if (motion->step.kind)
        run.start = stepping_position(debugger->execution, motion->followed);
    return stops_take_watch_hit(debugger, &run.stop) || run_groups(&run, UINT64_MAX)
               ? run.stop
               : (struct stop){.reason = STOP_LAUNCH_END};
}

struct stop debugger_run_threads(struct debugger *debugger, struct thread_action *actions)
{
    struct watchpoints no_watchpoints = {0};
    struct run run = {debugger, &debugger->breakpoints, &no_watchpoints, .actions = actions};
    stops_prepare(debugger, false);
    return run_groups(&run, UINT64_MAX) ? run.stop : (struct stop){.reason = STOP_LAUNCH_END};
}

/* Runs the running group until that lane is at the offset. False if it finishes instead. */
static bool approach(struct run *run, struct lane lane, uint32_t offset)
{
    const struct loaded_kernel *kernel = run->debugger->execution->launch->kernel;
    SCOPED(breakpoints) marked = {0};
    run->breakpoints = &marked;
    run->motion = (struct motion){.follows = true, .followed = lane};
    bool has_stopped = breakpoints_select_code(&marked, kernel->address, kernel->code_size) &&
                       breakpoints_insert(&marked, kernel->address + offset) && run_group(run);
    run->breakpoints = NULL;
    return has_stopped && run->stop.reason != STOP_ITEM_END;
}

struct stop debugger_travel(struct debugger *debugger, const struct goal *goal)
{
    const struct execution *execution = debugger->execution;
    struct breakpoints no_breakpoints = {0};
    struct watchpoints no_watchpoints = {0};
    struct run run = {debugger, &no_breakpoints, .watchpoints = &no_watchpoints};
    stops_prepare(debugger, false);
    watchpoints_clear_hits(&debugger->watchpoints);
    if (goal->is_past)
        history_rewind_to_group(&debugger->history, goal->group_index);
    if (run_groups(&run, goal->group_index))
        return run.stop;

    uint32_t entry = execution->launch->setup.entry;
    const struct model_scope *kernel = model_function_at(execution->model, entry);
    const uint32_t offsets[] = {goal->offset, kernel ? kernel->prologue_end : entry, entry};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        if (approach(&run, goal->lane, offsets[i])) {
            if (run.stop.reason == STOP_BREAKPOINT)
                run.stop.reason = i ? STOP_GOAL_MISSED : STOP_GOAL;
            return run.stop;
        }
        if (!history_has_group(&debugger->history, goal->group_index))
            break;
        history_rewind_to_group(&debugger->history, goal->group_index);
    }
    return debugger_run_forwards(debugger, &(struct motion){0});
}

struct stop debugger_run_to_launch_end(struct debugger *debugger)
{
    const struct execution *execution = debugger->execution;
    struct breakpoints no_breakpoints = {0};
    struct watchpoints no_watchpoints = {0};
    struct run run = {debugger, &no_breakpoints, .watchpoints = &no_watchpoints};
    stops_prepare(debugger, false);
    watchpoints_clear_hits(&debugger->watchpoints);
    if (run_groups(&run, UINT64_MAX))
        return run.stop;
    if (!history_undo_instruction(&debugger->history))
        return (struct stop){.reason = STOP_LAUNCH_END};
    unsigned last = 0;
    while (execution_state(execution, last) == EMU_THREAD_DONE)
        last++;
    debugger->execution->threads[last].reported = UINT32_MAX;
    return debugger_stop_in(debugger, execution_first_lane(execution, last),
                            STOP_BEFORE_LAUNCH_END);
}
