/* GDB thinks that its threads move one by one, but the lanes of a hardware thread move together.
 * Two rules bridge that:
 *
 * - When several lanes arrive at a breakpoint, each is reported in turn while the hardware thread
 *   stands still. GDB steps each one off the breakpoint before it goes on. That step runs nothing:
 *   the lane is only nudged, that is, shown a few bytes into the instruction.
 * - While the user steps, one lane is followed. Its hardware thread really runs, and no other lane
 *   may stop. */
#include "debugger/gdb/resume.h"

#include "debugger/gdb/backward.h"
#include "debugger/gdb/process.h"
#include "debugger/gdb/view.h"

struct request {
    /* The thread that has an action of its own, or 0. */
    uint32_t thread;
    bool steps, resumes_others;
    uint64_t range_begin, range_end;
    enum gdb_signal signal;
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

static struct motion plan_motion(const struct session *session, const struct request *request)
{
    const struct process *process = &session->process;
    struct motion motion = {.range_begin = request->range_begin, .range_end = request->range_end};
    uint32_t followed = request->steps || !request->resumes_others ? request->thread
                        : session->command != COMMAND_CONTINUE     ? session->command_thread
                                                                   : 0;
    motion.follows =
        threads_find(&process->threads, process->execution, followed, &motion.followed);
    motion.steps = motion.follows && request->steps;
    motion.is_alone = motion.follows && !request->resumes_others;
    return motion;
}

static void nudge(struct session *session, const struct view *view)
{
    struct process *process = &session->process;
    process->nudged_thread = view->thread;
    if (execution_lane_is_active(process->execution, view->lane))
        process->execution->threads[view->lane.thread].reported |= lane_bit(view->lane);
    session_report_stop(session, view->thread, GDB_SIGNAL_TRAP, "");
}

/* Answers GDB's own step off a breakpoint. */
static bool step_off(struct session *session, const struct request *request, uint32_t last_nudged)
{
    struct process *process = &session->process;
    struct view view = view_of_thread(session, request->thread);
    if (!request->steps)
        return false;
    if (request->thread == HOST_THREAD && process->is_in_jit_hook) {
        process->is_in_jit_hook = false;
        session_report_stop(session, HOST_THREAD, GDB_SIGNAL_TRAP, "");
        return true;
    }
    bool is_followed = session->command != COMMAND_CONTINUE &&
                       (request->thread == session->command_thread || !session->command_thread);
    if (!view.is_work_item || is_followed || request->resumes_others || request->range_end != 0 ||
        request->thread == last_nudged)
        return false;
    nudge(session, &view);
    return true;
}

/* Returns the thread that was nudged until now, or 0. */
static uint32_t prepare(struct session *session, bool is_backwards)
{
    struct process *process = &session->process;
    uint32_t last_nudged = process->nudged_thread;
    if (process->is_going_backwards != is_backwards)
        watchpoints_clear_hits(&session->watchpoints);
    process->is_going_backwards = is_backwards;
    process->nudged_thread = 0;
    process->has_fault = false;
    return last_nudged;
}

static bool run_launch(struct session *session, const struct request *request)
{
    struct goal goal = session->process.goal;
    session->process.goal = (struct goal){0};
    if (goal.is_set)
        return forward_travel(session, &goal);
    struct motion motion = plan_motion(session, request);
    return forward_run(session, &motion);
}

void resume_forwards(struct session *session, const char *text)
{
    struct process *process = &session->process;
    if (!process->server) {
        buffer_puts(&session->reply, "E01");
        return;
    }
    struct request request = parse_request(text);
    if (process->has_fault && request.signal != GDB_SIGNAL_NONE) {
        if (!process->goal.is_set)
            process_finish_launch(session, &process->fault);
        request.signal = GDB_SIGNAL_NONE;
    }
    uint32_t last_nudged = prepare(session, false);
    /* A work item's signal is never the program's. */
    process_continue(session, process->execution ? GDB_SIGNAL_NONE : request.signal);
    if (step_off(session, &request, last_nudged))
        return;
    process->is_in_jit_hook = false;
    while (process_await_launch(session) && run_launch(session, &request))
        process_finish_launch(session, NULL);
}

void resume_backwards(struct session *session, const char *text)
{
    struct process *process = &session->process;
    if (!process->server) {
        buffer_puts(&session->reply, "E01");
        return;
    }
    if (!process->execution) {
        session_report_stop(session, HOST_THREAD, GDB_SIGNAL_TRAP, "replaylog:begin;");
        buffer_puts(&session->note, "[No kernel is running, and history ends with each launch]\n");
        return;
    }
    uint32_t last_nudged = prepare(session, true);
    /* These packets name a thread, through "Hc", only when it is resumed alone. */
    struct request request = {.thread = session->resumed_thread,
                              .steps = packet_take(&text, "s"),
                              .resumes_others = !session->resumed_thread};
    if (request.resumes_others && request.steps)
        request.thread =
            session->command_thread ? session->command_thread : session->selected_thread;
    if (request.steps && session->command == COMMAND_STEP && request.thread == last_nudged) {
        session_report_stop(session, request.thread, GDB_SIGNAL_TRAP, "");
    } else if (!step_off(session, &request, last_nudged)) {
        struct motion motion = plan_motion(session, &request);
        backward_run(session, &motion);
    }
}
