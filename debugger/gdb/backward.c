/* Going back is a search: each epoch of the history, from the last, is run again to find the latest
 * moment at which there is a reason to stop, and then once more up to that moment. */
#include "debugger/gdb/backward.h"

#include <stdlib.h>

#include "debugger/gdb/stepping.h"
#include "debugger/gdb/stops.h"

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
    struct session *session;
    struct execution *execution;
    const struct motion *motion;
    bool by_line;
    /* Where the followed lane last was in the source; its line is 0 if that is not known. */
    struct source_position previous;
    uint64_t tick;
    struct event latest;
};

static uint32_t lanes_that_may_stop(const struct motion *motion, unsigned thread)
{
    return !motion->follows                    ? UINT32_MAX
           : thread == motion->followed.thread ? lane_bit(motion->followed)
                                               : 0;
}

/* A step by line goes back to where the lane came to a line, other than by returning to it. */
static bool ends_step(struct search *search)
{
    struct lane lane = search->motion->followed;
    if (!execution_lane_is_active(search->execution, lane))
        return false;
    if (!search->by_line)
        return true;
    struct source_position before = search->previous;
    struct source_position now = stepping_position(search->execution, lane);
    if (now.frame.line == 0)
        return false;
    search->previous = now;
    return now.depth >= before.depth && !stepping_is_same_position(&before, &now);
}

static void scan_slice(struct search *search, struct slice slice)
{
    struct session *session = search->session;
    const struct motion *motion = search->motion;
    const struct hardware_thread *thread = &search->execution->threads[slice.thread];
    bool is_stepped = motion->steps && slice.thread == motion->followed.thread;
    for (uint64_t ran = 1; slice.count && ran; slice.count -= ran) {
        struct lane found;
        if (is_stepped && ends_step(search))
            search->latest = (struct event){EVENT_STEP, slice.thread, search->tick};
        if (stops_find_breakpoint(session, &session->breakpoints, slice.thread,
                                  lanes_that_may_stop(motion, slice.thread) & ~thread->reported,
                                  true, &found))
            search->latest = (struct event){EVENT_BREAKPOINT, slice.thread, search->tick};

        uint64_t budget = is_stepped ? 1 : slice.count;
        struct emu_control control = {
            .budget = budget, .marks = session->breakpoints.marks, .leave_mark = true};
        struct emu_fault fault;
        bool was_hit;
        watchpoints_run(&session->watchpoints, &session->process.history, slice.thread, &control,
                        &fault, &was_hit);
        ran = budget - control.budget;
        search->tick += ran;
        if (was_hit)
            search->latest = (struct event){EVENT_WATCH, slice.thread, search->tick - 1};
    }
}

/* Leaves the launch at the latest event of the last epoch, or else at that epoch's start. */
static void search_epoch(struct search *search)
{
    struct history *history = &search->session->process.history;
    struct schedule schedule;
    history_rewind(history, &schedule);
    shadows_restart(search->session->process.shadows);
    history->is_replaying = true;
    search->tick = 0;
    search->previous = (struct source_position){0};
    for (size_t i = 0; i < schedule.slices.count; i++)
        scan_slice(search, schedule.slices.items[i]);
    history_rewind(history, NULL);
    history_replay(history, &schedule, search->latest.kind == EVENT_NONE ? 0 : search->latest.tick);
    free(schedule.slices.items);
}

/* The lanes that are marked as reported are those whose stop lies in the past. */
static bool report_breakpoint(struct session *session, const struct motion *motion, unsigned thread,
                              uint32_t preferred)
{
    uint32_t lanes =
        session->process.execution->threads[thread].reported & lanes_that_may_stop(motion, thread);
    struct lane found;
    if (!stops_find_breakpoint(session, &session->breakpoints, thread, lanes & preferred, true,
                               &found) &&
        !stops_find_breakpoint(session, &session->breakpoints, thread, lanes, true, &found))
        return false;
    stops_report(session, found, GDB_SIGNAL_TRAP, "swbreak:;");
    return true;
}

static void report_no_event(const struct search *search, enum gdb_signal signal, const char *reason)
{
    unsigned thread = 0;
    while (thread + 1 < search->execution->thread_count &&
           execution_state(search->execution, thread) == EMU_THREAD_DONE)
        thread++;
    stops_report(search->session,
                 search->motion->follows ? search->motion->followed
                                         : stops_first_lane(search->execution, thread),
                 signal, reason);
}

static void report_beginning(const struct search *search)
{
    const struct history *history = &search->session->process.history;
    struct buffer *note = &search->session->note;
    report_no_event(search, GDB_SIGNAL_TRAP, "replaylog:begin;");
    if (history->is_lost)
        buffer_puts(note, "[Memory ran out, so this launch has no history]\n");
    else if (search->motion->follows && history_epoch_starts_group(history))
        buffer_puts(note, "[This is the start of the work item]\n");
    else if (history->is_cut)
        buffer_printf(note, "[History is limited to %zu MiB, and has run out; see 'help %s']\n",
                      history->limit >> 20, "history-limit");
    else
        buffer_puts(note, "[This is the start of the launch]\n");
}

/* GDB stops going back at the start of a row of the line table only if it has been inside that row,
 * or has come from another line. So on the same line it is first shown the inside. */
static void report_step(const struct search *search, const struct source_position *start)
{
    struct process *process = &search->session->process;
    struct lane lane = search->motion->followed;
    struct source_position end = stepping_position(search->execution, lane);
    if (search->by_line && stepping_is_same_position(start, &end))
        process->nudged_thread = threads_id_for(&process->threads, lane);
    stops_report(search->session, lane, GDB_SIGNAL_TRAP, "");
}

static bool is_at_callee_start(const struct execution *execution, struct lane lane)
{
    unsigned depth, count;
    uint32_t offset = execution_lane_offset(execution, lane, &depth);
    const struct emu_call *calls =
        emu_thread_calls(execution->threads[lane.thread].emulated, &count);
    return depth > 0 && calls[depth - 1].target == offset;
}

/* Returns false if it was interrupted. */
static bool search_history(struct search *search)
{
    struct process *process = &search->session->process;
    uint64_t group_index = search->execution->group_index;
    bool is_interrupted;
    do {
        search_epoch(search);
        if (search->execution->group_index != group_index)
            threads_forget(&process->threads);
        is_interrupted = search->latest.kind == EVENT_NONE &&
                         connection_interrupted(&search->session->connection);
    } while (search->latest.kind == EVENT_NONE && !is_interrupted &&
             !(search->motion->follows && history_epoch_starts_group(&process->history)) &&
             history_drop_epoch(&process->history));
    return !is_interrupted;
}

void backward_run(struct session *session, const struct motion *motion)
{
    struct process *process = &session->process;
    struct execution *execution = process->execution;
    struct lane last = process->stopped_lane;
    if (stops_report_watch(session))
        return;
    execution->threads[last.thread].reported &= ~lane_bit(last);
    if (!motion->follows && report_breakpoint(session, motion, last.thread, 0))
        return;

    /* From a function's start GDB expects to come to the call itself. */
    struct search search = {session, execution, motion,
                            .by_line = motion->steps && session->command == COMMAND_STEP &&
                                       !is_at_callee_start(execution, motion->followed)};
    struct source_position start = {0};
    if (search.by_line)
        start = stepping_position(execution, motion->followed);
    bool is_interrupted = !search_history(&search);
    struct event event = search.latest;
    if (event.kind == EVENT_WATCH)
        watchpoints_undo_hit(&session->watchpoints);
    else
        watchpoints_clear_hits(&session->watchpoints);
    if (event.kind != EVENT_NONE && !motion->follows)
        execution->threads[event.thread].reported = UINT32_MAX;

    /* Someone who has been stepping a work item expects to meet that one first. */
    uint32_t preferred = process->was_stepping && event.thread == last.thread ? lane_bit(last) : 0;
    if (is_interrupted)
        report_no_event(&search, GDB_SIGNAL_INT, "");
    else if (event.kind == EVENT_NONE)
        report_beginning(&search);
    else if (event.kind == EVENT_WATCH)
        stops_report_watch(session);
    else if (motion->follows)
        report_step(&search, event.kind == EVENT_STEP ? &start : &(struct source_position){0});
    else
        report_breakpoint(session, motion, event.thread, preferred);
}
