/* Going back is a search: each epoch of the history, from the last, is run again to find the latest
 * moment at which there is a reason to stop, and then once more up to that moment. */
#include <stdlib.h>

#include "debugger/core/stops.h"

enum event_kind {
    EVENT_NONE,
    EVENT_STEP,
    EVENT_BREAKPOINT,
    EVENT_WATCH
};

/* A thread is about to run an instruction, after `tick` others of the epoch. */
struct event {
    enum event_kind kind;
    unsigned thread;
    uint64_t tick;
};

struct search {
    struct debugger *debugger;
    struct execution *execution;
    const struct motion *motion;
    /* Where the followed lane last was in the source; its line is 0 if that is not known. */
    struct source_position previous;
    uint64_t tick;
    struct event latest;
};

/* A step by line goes back to where the lane came to a line, other than by returning to it. */
static bool ends_step(struct search *search)
{
    struct lane lane = search->motion->followed;
    if (!execution_lane_is_active(search->execution, lane))
        return false;
    if (search->motion->step.kind != STEP_LINE)
        return step_may_end(&search->motion->step, search->execution, lane);
    struct source_position before = search->previous;
    struct source_position now = stepping_position(search->execution, lane);
    if (now.frame.line == 0 || (now.is_not_stmt && now.depth == before.depth))
        return false;
    search->previous = now;
    return now.depth >= before.depth && !now.is_not_stmt &&
           !stepping_is_same_position(&before, &now);
}

static void scan_slice(struct search *search, struct slice slice)
{
    struct debugger *debugger = search->debugger;
    const struct motion *motion = search->motion;
    const struct hardware_thread *thread = &search->execution->threads[slice.thread];
    bool is_stepped = motion->step.kind && slice.thread == motion->followed.thread;
    for (uint64_t ran = 1; slice.count && ran; slice.count -= ran) {
        if (is_stepped && ends_step(search))
            search->latest = (struct event){EVENT_STEP, slice.thread, search->tick};
        if (stops_lanes_at_breakpoint(debugger, &debugger->breakpoints, slice.thread,
                                      stops_allowed_lanes(search->execution, motion, slice.thread) &
                                          ~thread->reported))
            search->latest = (struct event){EVENT_BREAKPOINT, slice.thread, search->tick};

        uint64_t budget = is_stepped ? 1 : slice.count;
        struct emu_control control = {
            .budget = budget, .marks = debugger->breakpoints.marks, .leave_mark = true};
        struct emu_fault fault;
        bool was_hit;
        watchpoints_run(&debugger->watchpoints, &debugger->history, slice.thread, &control, &fault,
                        &was_hit);
        ran = budget - control.budget;
        search->tick += ran;
        if (was_hit)
            search->latest = (struct event){EVENT_WATCH, slice.thread, search->tick - 1};
    }
}

/* Leaves the launch at the latest event of the last epoch, or else at that epoch's start. */
static void search_epoch(struct search *search)
{
    struct history *history = &search->debugger->history;
    struct schedule schedule;
    history_rewind(history, &schedule);
    tracking_restart(&search->debugger->tracking, search->execution);
    history->is_replaying = true;
    search->tick = 0;
    search->previous = (struct source_position){0};
    FOR_EACH (slice, &schedule.slices)
        scan_slice(search, *slice);
    history_rewind(history, NULL);
    history_replay(history, &schedule, search->latest.kind == EVENT_NONE ? 0 : search->latest.tick);
    free(schedule.slices.items);
}

/* Stops the highest lane of a thread that has had its stop at a breakpoint here, if there is one.
 * Any of the `preferred` lanes comes first. */
static bool stop_at_breakpoint(struct debugger *debugger, unsigned thread, uint32_t preferred,
                               struct stop *stop)
{
    const struct execution *execution = debugger->execution;
    uint32_t lanes = stops_lanes_at_breakpoint(debugger, &debugger->breakpoints, thread,
                                               execution->threads[thread].reported &
                                                   execution_stopping_lanes(execution, thread));
    lanes = lanes & preferred ? lanes & preferred : lanes;
    if (lanes)
        *stop = debugger_stop_in(debugger, (struct lane){thread, 31 - __builtin_clz(lanes)},
                                 STOP_BREAKPOINT);
    return lanes;
}

static struct stop stop_with_no_event(const struct search *search, enum stop_reason reason)
{
    unsigned thread = 0;
    while (thread + 1 < search->execution->thread_count &&
           execution_state(search->execution, thread) == EMU_THREAD_DONE)
        thread++;
    return debugger_stop_in(search->debugger,
                            search->motion->follows
                                ? search->motion->followed
                                : execution_first_lane(search->execution, thread),
                            reason);
}

static bool is_at_item_start(const struct search *search)
{
    return search->motion->follows && history_epoch_starts_group(&search->debugger->history);
}

static enum stop_reason reason_for_beginning(const struct search *search)
{
    const struct history *history = &search->debugger->history;
    return history->is_lost           ? STOP_HISTORY_LOST
           : is_at_item_start(search) ? STOP_ITEM_START
           : history->is_cut          ? STOP_HISTORY_CUT
                                      : STOP_LAUNCH_START;
}

/* Returns false if it was interrupted. */
static bool search_history(struct search *search)
{
    do {
        search_epoch(search);
        if (search->latest.kind != EVENT_NONE)
            return true;
        if (stops_is_interrupted(search->debugger))
            return false;
    } while (!is_at_item_start(search) && history_drop_epoch(&search->debugger->history));
    return true;
}

/* The launch is at the event. The motion began at `start`, in the lane `last`. */
static struct stop stop_at_event(const struct search *search, struct lane last,
                                 const struct source_position *start)
{
    struct debugger *debugger = search->debugger;
    const struct motion *motion = search->motion;
    struct event event = search->latest;
    struct stop stop = {0};
    if (!motion->follows)
        search->execution->threads[event.thread].reported = UINT32_MAX;
    if (event.kind == EVENT_WATCH) {
        watchpoints_undo_hit(&debugger->watchpoints);
        stops_take_watch_hit(debugger, &stop);
    } else if (motion->follows) {
        struct source_position end = stepping_position(search->execution, motion->followed);
        stop = debugger_stop_in(debugger, motion->followed, STOP_STEP);
        stop.is_on_same_line = event.kind == EVENT_STEP && motion->step.kind == STEP_LINE &&
                               stepping_is_same_position(start, &end);
    } else {
        bool prefers = motion->prefers_stopped_lane && event.thread == last.thread;
        stop_at_breakpoint(debugger, event.thread, prefers ? lane_bit(last) : 0, &stop);
    }
    return stop;
}

struct stop debugger_run_backwards(struct debugger *debugger, const struct motion *motion)
{
    struct lane last = debugger->stopped_lane;
    struct stop stop;
    stops_prepare(debugger, true);
    if (stops_take_watch_hit(debugger, &stop))
        return stop;
    debugger->execution->threads[last.thread].reported &= ~lane_bit(last);
    if (!motion->follows && stop_at_breakpoint(debugger, last.thread, 0, &stop))
        return stop;

    struct search search = {debugger, debugger->execution, .motion = motion};
    struct source_position start = stepping_position(debugger->execution, motion->followed);
    bool is_interrupted = !search_history(&search);
    if (search.latest.kind != EVENT_WATCH)
        watchpoints_clear_hits(&debugger->watchpoints);
    if (search.latest.kind != EVENT_NONE)
        return stop_at_event(&search, last, &start);
    return stop_with_no_event(&search,
                              is_interrupted ? STOP_INTERRUPT : reason_for_beginning(&search));
}
