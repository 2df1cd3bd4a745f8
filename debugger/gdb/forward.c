#include "debugger/gdb/forward.h"

#include "debugger/gdb/stepping.h"
#include "debugger/gdb/stops.h"

/* Instructions in a hardware thread's turn, and between looks for Ctrl-C. */
enum {
    TURN_LENGTH = 1 << 18
};
/* How far a thread goes on after Ctrl-C, to get out of code that has no source line. */
enum {
    LINE_SEARCH_LIMIT = 10000
};

struct run {
    struct session *session;
    struct execution *execution;
    const struct breakpoints *breakpoints;
    struct watchpoints *watchpoints;
    struct motion motion;
    struct stepping stepping;
    uint64_t turn_left;
    /* The running group's threads below this one are done. */
    unsigned finished;
};

enum outcome {
    KEEP_GOING,
    /* The reply has been made. */
    STOPPED,
    /* The lane in `found` is at a breakpoint. */
    ARRIVED,
    FOLLOWED_FINISHED,
    GROUP_OVER,
};

static bool may_run(const struct execution *execution, unsigned thread)
{
    return !execution->threads[thread].has_yielded &&
           execution_state(execution, thread) == EMU_THREAD_READY;
}

/* The followed thread goes first, then the lowest, so that work items stop in order. */
static bool choose_thread(const struct run *run, unsigned *chosen)
{
    struct execution *execution = run->execution;
    for (unsigned round = 0; round < 2; round++) {
        *chosen = run->motion.followed.thread;
        if (run->motion.follows && may_run(execution, *chosen))
            return true;
        for (*chosen = run->finished; *chosen < execution->thread_count; ++*chosen)
            if (may_run(execution, *chosen))
                return true;
        for (unsigned i = 0; i < execution->thread_count; i++)
            execution->threads[i].has_yielded = false;
    }
    return false;
}

static bool is_interrupted(struct run *run, unsigned thread)
{
    struct execution *execution = run->execution;
    if (!connection_interrupted(&run->session->connection))
        return false;
    struct emu_fault fault;
    for (unsigned i = 0; i < LINE_SEARCH_LIMIT; i++)
        if (execution_state(execution, thread) != EMU_THREAD_READY ||
            stepping_position(execution, stops_first_lane(execution, thread)).frame.line ||
            history_run(&run->session->process.history, thread, &(struct emu_control){.budget = 1},
                        &fault) == EMU_STOP_FAULT)
            break;
    run->session->connection.is_interrupted = execution_state(execution, thread) == EMU_THREAD_DONE;
    if (run->session->connection.is_interrupted)
        return false;
    stops_report(run->session,
                 run->motion.follows ? run->motion.followed : stops_first_lane(execution, thread),
                 GDB_SIGNAL_INT, "");
    return true;
}

static enum outcome take_turn(struct run *run, unsigned thread)
{
    struct session *session = run->session;
    const struct motion *motion = &run->motion;
    bool is_followed = motion->follows && thread == motion->followed.thread;
    bool is_stepped = is_followed && motion->steps;
    /* Others run only as far as they must to let the followed lane through a barrier. */
    bool is_helping = motion->follows && execution_state(run->execution, motion->followed.thread) ==
                                             EMU_THREAD_AT_BARRIER;
    uint64_t budget = is_stepped || is_helping ? 1 : run->turn_left;
    if (is_stepped)
        stepping_note_start(&run->stepping);

    struct emu_control control = {
        .budget = budget, .marks = run->breakpoints->marks, .leave_mark = true};
    struct emu_fault fault;
    bool was_hit;
    enum emu_stop stop = watchpoints_run(run->watchpoints, &session->process.history, thread,
                                         &control, &fault, &was_hit);
    run->turn_left -= budget - control.budget;

    if (stop == EMU_STOP_FAULT) {
        watchpoints_clear_hits(run->watchpoints);
        stops_report_fault(session, &fault);
        return STOPPED;
    }
    if (was_hit && stops_report_watch(session))
        return STOPPED;
    if (stop == EMU_STOP_DONE) {
        run->turn_left += run->turn_left == 0;
        run->finished += thread == run->finished;
        return is_followed ? FOLLOWED_FINISHED : KEEP_GOING;
    }
    if (is_stepped && stop != EMU_STOP_BARRIER && stepping_is_over(&run->stepping)) {
        stops_report(session, motion->followed, GDB_SIGNAL_TRAP, "");
        return STOPPED;
    }
    if (run->turn_left > 0)
        return KEEP_GOING;
    run->turn_left = TURN_LENGTH;
    run->execution->threads[thread].has_yielded = true;
    return is_interrupted(run, thread) ? STOPPED : KEEP_GOING;
}

static enum outcome run_group(struct run *run, struct lane *found)
{
    const struct motion *motion = &run->motion;
    run->finished = 0;
    for (unsigned thread; choose_thread(run, &thread);) {
        uint32_t lanes = !motion->follows                    ? UINT32_MAX
                         : thread == motion->followed.thread ? lane_bit(motion->followed)
                                                             : 0;
        lanes &= ~run->execution->threads[thread].reported;
        if (stops_find_breakpoint(run->session, run->breakpoints, thread, lanes, false, found))
            return ARRIVED;
        enum outcome outcome = take_turn(run, thread);
        if (outcome != KEEP_GOING)
            return outcome;
    }
    /* No thread is ready: the group has either finished or hung. */
    struct emu_fault fault;
    if (emu_group_run(run->execution->group, 1, &fault) != EMU_STOP_FAULT)
        return GROUP_OVER;
    stops_report_fault(run->session, &fault);
    return STOPPED;
}

static bool start_next_group(struct run *run)
{
    struct process *process = &run->session->process;
    uint64_t next = run->execution->group_index + 1;
    if (next == run->execution->launch->group_total)
        return false;
    threads_forget(&process->threads);
    history_start_group(&process->history, next);
    return true;
}

static void stop_following(struct run *run)
{
    struct buffer name = {0};
    threads_describe_item(run->execution, run->motion.followed, &name);
    connection_print(&run->session->connection, "[%s has finished]\n", buffer_text(&name));
    buffer_deinit(&name);
    run->motion = (struct motion){0};
    run->session->command = COMMAND_CONTINUE;
}

/* If the only thread that it has resumed were gone, GDB would refuse every command that runs. */
static void stop_before_end(struct session *session, struct lane lane)
{
    if (!history_undo_instruction(&session->process.history)) {
        /* "No thread that you resumed is left." */
        buffer_puts(&session->reply, "N");
        return;
    }
    stops_report(session, lane, GDB_SIGNAL_NONE, "");
    buffer_puts(&session->note,
                "[This is the end of the work item, and scheduler-locking holds the others]\n");
}

bool forward_run(struct session *session, const struct motion *motion)
{
    struct run run = {
        session, session->process.execution, &session->breakpoints, &session->watchpoints,
        *motion, .turn_left = TURN_LENGTH};
    if (motion->steps)
        stepping_init(&run.stepping, run.execution, motion->followed, motion->range_begin,
                      motion->range_end, session->command == COMMAND_STEP);
    if (stops_report_watch(session))
        return false;
    for (struct lane found;;) {
        switch (run_group(&run, &found)) {
        case ARRIVED:
            stops_report(session, found, GDB_SIGNAL_TRAP, "swbreak:;");
            return false;
        case FOLLOWED_FINISHED:
            if (motion->is_alone) {
                stop_before_end(session, motion->followed);
                return false;
            }
            stop_following(&run);
            break;
        case GROUP_OVER:
            if (!start_next_group(&run))
                return true;
            break;
        default:
            return false;
        }
    }
}

static void go_back_to_group(struct process *process, uint64_t index)
{
    if (index != process->execution->group_index)
        threads_forget(&process->threads);
    history_rewind_to_group(&process->history, index);
}

/* Runs the goal's group, which is the running one, until its lane is at the offset. */
static enum outcome approach(struct run *run, const struct goal *goal, uint32_t offset)
{
    const struct loaded_kernel *kernel = run->execution->launch->kernel;
    struct breakpoints marked = {0};
    struct run towards = *run;
    towards.breakpoints = &marked;
    towards.motion = (struct motion){.follows = true, .followed = goal->lane};
    struct lane found;
    enum outcome outcome = ARRIVED;
    if (breakpoints_select_code(&marked, kernel->address, kernel->code_size) &&
        breakpoints_insert(&marked, kernel->address + offset, ""))
        outcome = run_group(&towards, &found);
    breakpoints_deinit(&marked);
    return outcome;
}

bool forward_travel(struct session *session, const struct goal *goal)
{
    struct process *process = &session->process;
    struct execution *execution = process->execution;
    struct breakpoints no_breakpoints = {0};
    struct watchpoints no_watchpoints = {0};
    struct run run = {session, execution, &no_breakpoints, &no_watchpoints,
                      .turn_left = TURN_LENGTH};
    watchpoints_clear_hits(&session->watchpoints);
    if (goal->is_past)
        go_back_to_group(process, goal->group_index);
    for (struct lane found; execution->group_index < goal->group_index; start_next_group(&run))
        if (run_group(&run, &found) == STOPPED)
            return false;

    uint32_t entry = execution->launch->setup.entry;
    const struct model_scope *kernel = model_function_at(execution->model, entry);
    const uint32_t offsets[] = {goal->offset, kernel ? kernel->prologue_end : entry, entry};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        enum outcome outcome = approach(&run, goal, offsets[i]);
        if (outcome == ARRIVED) {
            stops_report(session, goal->lane, GDB_SIGNAL_NONE, "");
            buffer_puts(&session->note, i ? "[It never comes to the place where you were]\n" : "");
        }
        if (outcome == ARRIVED || outcome == STOPPED)
            return false;
        if (!history_has_group(&process->history, goal->group_index))
            break;
        go_back_to_group(process, goal->group_index);
    }
    return forward_run(session, &(struct motion){0});
}
