/* GDB thinks that its threads move one by one, but the lanes of a hardware thread move together.
 * Two rules bridge that:
 *
 * - When several lanes arrive at a breakpoint, each is reported in turn while the hardware thread
 *   stands still. GDB steps each one off the breakpoint before it goes on. That step runs nothing:
 *   the lane is only nudged, that is, shown a few bytes into the instruction.
 * - While the user steps, one lane is followed. Its hardware thread really runs, and no other lane
 *   may stop. */
#include "gdb-stub/resume.h"

#include "gdb-stub/process.h"
#include "gdb-stub/stepping.h"
#include "gdb-stub/view.h"

/* Instructions in a hardware thread's turn, and between looks for Ctrl-C. */
enum {
    TURN_LENGTH = 1 << 18
};

struct request {
    /* The thread that has an action of its own, or 0. */
    uint32_t thread;
    bool steps, resumes_others;
    uint64_t range_begin, range_end;
    enum gdb_signal signal;
};

struct run {
    struct session *session;
    struct execution *execution;
    bool follows, steps;
    struct lane followed;
    struct stepping stepping;
    uint64_t turn_left;
};

enum outcome {
    KEEP_GOING,
    STOPPED,
    LAUNCH_OVER
};

static struct request parse_request(const char *text)
{
    struct request request = {0};
    while (packet_take(&text, ";") && *text) {
        char action = *text++;
        if (action == 'C' || action == 'S')
            request.signal = packet_take_number(&text);
        if (action == 'r') {
            request.range_begin = packet_take_number(&text);
            packet_take(&text, ",");
            request.range_end = packet_take_number(&text);
        }
        request.steps |= action != 'c' && action != 'C';
        uint32_t thread = packet_take(&text, ":") ? session_take_thread(&text) : 0;
        if (!thread)
            request.resumes_others = true;
        else if (!request.thread)
            request.thread = thread;
    }
    return request;
}

static enum outcome stop_lane(struct run *run, struct lane lane, enum gdb_signal signal,
                              const char *reason)
{
    run->execution->threads[lane.thread].reported |= UINT32_C(1) << lane.index;
    session_report_stop(run->session, threads_id_for(&run->session->process.threads, lane), signal,
                        reason);
    return STOPPED;
}

/* Stops the followed lane, or else the first one that the thread is running. */
static enum outcome stop_thread(struct run *run, unsigned thread, enum gdb_signal signal)
{
    uint32_t active = emu_thread_active_lanes(run->execution->threads[thread].emulated);
    struct lane first = {thread, active ? (unsigned)__builtin_ctz(active) : 0};
    return stop_lane(run, run->follows ? run->followed : first, signal, "");
}

static enum outcome stop_at_fault(struct run *run, const struct emu_fault *fault)
{
    static const enum gdb_signal signals[] = {
        [EMU_FAULT_INSTRUCTION] = GDB_SIGNAL_ILL,
        [EMU_FAULT_ACCESS] = GDB_SIGNAL_SEGV,
        [EMU_FAULT_DEADLOCK] = GDB_SIGNAL_ABRT,
    };
    struct process *process = &run->session->process;
    process->has_fault = true;
    launch_describe_fault(run->execution->launch, run->execution->group_index, fault,
                          &process->fault);
    connection_print(&run->session->connection, "igcdbg: %s\n", process->fault.message);
    run->execution->threads[fault->thread].reported = UINT32_MAX;
    return stop_lane(
        run, (struct lane){fault->thread, fault->lane},
        (size_t)fault->kind < COUNT_OF(signals) ? signals[fault->kind] : GDB_SIGNAL_ABRT, "");
}

static enum outcome report_breakpoint(struct run *run, unsigned thread)
{
    const struct hardware_thread *arrived = &run->execution->threads[thread];
    const struct breakpoints *breakpoints = &run->session->breakpoints;
    uint32_t offset = emu_thread_ip(arrived->emulated);
    if (offset >= breakpoints->code_size || !breakpoints->marks[offset / EMU_CODE_ALIGNMENT])
        return KEEP_GOING;
    const struct breakpoint *breakpoint =
        breakpoints_find(breakpoints, breakpoints->code_address + offset);
    uint32_t waiting = emu_thread_active_lanes(arrived->emulated) & ~arrived->reported;
    for (; waiting; waiting &= waiting - 1) {
        struct lane lane = {thread, (unsigned)__builtin_ctz(waiting)};
        struct view view = view_of_lane(run->session, lane);
        if ((!run->follows || lane_equals(lane, run->followed)) &&
            view_may_stop_at(&view, breakpoint))
            return stop_lane(run, lane, GDB_SIGNAL_TRAP, "swbreak:;");
    }
    return KEEP_GOING;
}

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
        *chosen = run->followed.thread;
        if (run->follows && may_run(execution, *chosen))
            return true;
        for (*chosen = 0; *chosen < execution->thread_count; ++*chosen)
            if (may_run(execution, *chosen))
                return true;
        for (unsigned i = 0; i < execution->thread_count; i++)
            execution->threads[i].has_yielded = false;
    }
    return false;
}

static void stop_following(struct run *run)
{
    struct buffer name = {0};
    threads_describe_item(run->execution, run->followed, &name);
    connection_print(&run->session->connection, "[%s has finished]\n", buffer_text(&name));
    buffer_deinit(&name);
    run->follows = run->steps = false;
    run->session->command = COMMAND_CONTINUE;
}

static enum outcome take_turn(struct run *run, unsigned thread)
{
    struct execution *execution = run->execution;
    bool is_followed = run->follows && thread == run->followed.thread;
    bool is_stepped = is_followed && run->steps;
    /* Others run only as far as they must to let the followed lane through a barrier. */
    bool is_helping =
        run->follows && execution_state(execution, run->followed.thread) == EMU_THREAD_AT_BARRIER;
    uint64_t budget = is_stepped || is_helping ? 1 : run->turn_left;
    if (is_stepped)
        stepping_note_start(&run->stepping);

    struct emu_control control = {
        .budget = budget, .marks = run->session->breakpoints.marks, .leave_mark = true};
    struct emu_fault fault;
    enum emu_stop stop = execution_run(execution, thread, &control, &fault);
    run->turn_left -= budget - control.budget;

    if (stop == EMU_STOP_FAULT)
        return stop_at_fault(run, &fault);
    if (stop == EMU_STOP_DONE) {
        run->turn_left += run->turn_left == 0;
        if (is_followed)
            stop_following(run);
    } else if (is_stepped && stop != EMU_STOP_BARRIER && stepping_is_over(&run->stepping)) {
        return stop_lane(run, run->followed, GDB_SIGNAL_TRAP, "");
    }
    if (run->turn_left > 0)
        return KEEP_GOING;
    run->turn_left = TURN_LENGTH;
    execution->threads[thread].has_yielded = true;
    return connection_interrupted(&run->session->connection)
               ? stop_thread(run, thread, GDB_SIGNAL_INT)
               : KEEP_GOING;
}

/* No thread is ready: the group has either finished or hung. */
static enum outcome leave_group(struct run *run)
{
    struct execution *execution = run->execution;
    struct emu_fault fault;
    if (emu_group_run(execution->group, 1, &fault) == EMU_STOP_FAULT)
        return stop_at_fault(run, &fault);
    if (execution->group_index + 1 == execution->launch->group_total)
        return LAUNCH_OVER;
    threads_forget(&run->session->process.threads);
    execution_start_group(execution, execution->group_index + 1);
    return KEEP_GOING;
}

static struct run plan_run(struct session *session, const struct request *request)
{
    struct process *process = &session->process;
    struct run run = {session, process->execution, .turn_left = TURN_LENGTH};
    uint32_t followed = request->steps || !request->resumes_others ? request->thread
                        : session->command != COMMAND_CONTINUE     ? session->command_thread
                                                                   : 0;
    run.follows = threads_find(&process->threads, run.execution, followed, &run.followed);
    run.steps = run.follows && request->steps;
    if (run.steps)
        stepping_init(&run.stepping, run.execution, run.followed, request->range_begin,
                      request->range_end, session->command == COMMAND_STEP);
    return run;
}

static enum outcome run_launch(struct session *session, const struct request *request)
{
    struct run run = plan_run(session, request);
    enum outcome outcome = KEEP_GOING;
    while (outcome == KEEP_GOING) {
        unsigned thread;
        if (!choose_thread(&run, &thread))
            outcome = leave_group(&run);
        else if ((outcome = report_breakpoint(&run, thread)) == KEEP_GOING)
            outcome = take_turn(&run, thread);
    }
    return outcome;
}

/* Answers GDB's own step off a breakpoint. */
static bool step_off(struct session *session, const struct request *request, uint32_t last_nudged)
{
    struct process *process = &session->process;
    struct view view = view_of_thread(session, request->thread);
    if (view.is_work_item && session->command == COMMAND_CONTINUE && !request->resumes_others &&
        request->range_end == 0 && request->thread != last_nudged) {
        process->nudged_thread = request->thread;
        if (execution_lane_is_active(process->execution, view.lane))
            process->execution->threads[view.lane.thread].reported |= UINT32_C(1)
                                                                      << view.lane.index;
    } else if (request->thread == HOST_THREAD && process->is_in_jit_hook) {
        process->is_in_jit_hook = false;
    } else {
        return false;
    }
    session_report_stop(session, request->thread, GDB_SIGNAL_TRAP, "");
    return true;
}

void resume_forwards(struct session *session, const char *text)
{
    struct process *process = &session->process;
    if (!process->server) {
        buffer_puts(&session->reply, "E01");
        return;
    }
    struct request request = parse_request(text);
    uint32_t last_nudged = process->nudged_thread;
    process->nudged_thread = 0;
    if (process->has_fault && request.signal != GDB_SIGNAL_NONE) {
        process_finish_launch(session, &process->fault);
        request.signal = GDB_SIGNAL_NONE;
    }
    process->has_fault = false;
    process_continue(session, request.signal);
    if (request.steps && step_off(session, &request, last_nudged))
        return;
    process->is_in_jit_hook = false;
    while (process_await_launch(session) && run_launch(session, &request) == LAUNCH_OVER)
        process_finish_launch(session, NULL);
}
