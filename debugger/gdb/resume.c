/* GDB thinks that its threads move one by one, but the lanes of a hardware thread move together.
 * Two rules bridge that:
 *
 * - When several lanes arrive at a breakpoint, they are reported one by one while the hardware
 *   thread stands still. GDB steps each one off the breakpoint before it goes on. That step runs
 *   nothing: the lane is only nudged, that is, shown a few bytes into the instruction.
 * - While the user steps, one lane is followed. Its hardware thread really runs, and no other lane
 *   may stop. */
#include "debugger/core/work-item.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/packets.h"
#include "debugger/gdb/stop-reply.h"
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
    for (bool has_more = *text; has_more; has_more = packet_take(&text, ";") && *text) {
        char action = *text++;
        if (action == 'C' || action == 'S')
            request.signal = packet_take_number(&text);
        if (action == 'r')
            packet_take_pair(&text, &request.range_begin, &request.range_end);
        request.steps |= action != 'c' && action != 'C';
        uint32_t thread = packet_take(&text, ":") ? packet_take_thread(&text) : 0;
        if (!thread)
            request.resumes_others = true;
        else if (!request.thread)
            request.thread = thread;
    }
    return request;
}

/* GDB decides where the user's command ends. A step by line passes over the instructions at which
 * it would only ask for another step, or would stop for want of a line. */
static struct motion plan_motion(const struct session *session, const struct request *request)
{
    struct motion motion = {.step = {STEP_NONE, request->range_begin, .end = request->range_end},
                            .prefers_stopped_lane = session->process.was_stepping};
    uint32_t followed = request->steps || !request->resumes_others ? request->thread
                        : session->command != COMMAND_CONTINUE     ? session->command_thread
                                                                   : 0;
    motion.follows = threads_find(&session->process.threads, session->debugger->execution, followed,
                                  &motion.followed);
    if (motion.follows && request->steps)
        motion.step.kind = session->command == COMMAND_STEP ? STEP_LINE : STEP_INSTRUCTION;
    return motion;
}

static void nudge(struct session *session, const struct view *view)
{
    session->process.nudged_thread = view->thread;
    if (execution_lane_is_active(session->debugger->execution, view->lane))
        session->debugger->execution->threads[view->lane.thread].reported |= lane_bit(view->lane);
    stop_reply_thread(session, view->thread, GDB_SIGNAL_TRAP, "");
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
        stop_reply_thread(session, HOST_THREAD, GDB_SIGNAL_TRAP, "");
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

static uint32_t end_nudge(struct session *session)
{
    uint32_t last_nudged = session->process.nudged_thread;
    session->process.nudged_thread = 0;
    return last_nudged;
}

/* The followed work item has finished, so all may stop again. */
static struct stop run_the_rest(struct session *session, struct lane finished)
{
    SCOPED(buffer) name = {0};
    work_item_name(session->debugger->execution, finished, &name);
    connection_print(&session->remote.connection, "[%s has finished]\n", buffer_text(&name));
    session->command = COMMAND_CONTINUE;
    return debugger_run_forwards(session->debugger, &(struct motion){0});
}

static struct stop run_forwards(struct session *session, const struct request *request)
{
    struct motion motion = plan_motion(session, request);
    /* With no range, GDB is stepping off a breakpoint that it wants to put back at once. */
    if (motion.step.kind == STEP_LINE && request->range_end == 0)
        motion.step.kind = STEP_TO_SOURCE;
    struct stop stop = debugger_run_forwards(session->debugger, &motion);
    return stop.reason == STOP_ITEM_END && request->resumes_others
               ? run_the_rest(session, stop.lane)
               : stop;
}

/* If the only thread that it has resumed were gone, GDB would refuse every command that runs. */
static void stop_before_end(struct session *session, struct lane lane)
{
    if (history_undo_instruction(&session->debugger->history)) {
        struct stop stop = debugger_stop_in(session->debugger, lane, STOP_ITEM_END);
        stop_reply(session, &stop);
    } else {
        /* "No thread that you resumed is left." */
        buffer_puts(&session->remote.reply, "N");
    }
}

/* NULL if the running kernel has no debug information, as those of dpnp have none. */
static const struct model_scope *kernel_with_source(const struct session *session)
{
    const struct execution *execution = session->debugger->execution;
    const struct model_scope *kernel =
        model_function_at(execution->model, execution->launch->setup.entry);
    return kernel && kernel->file ? kernel : NULL;
}

/* Returns true if the launch has ended; otherwise it has made the reply. */
static bool run_launch(struct session *session, const struct request *request)
{
    struct process *process = &session->process;
    bool goes_to_end = session->stops_at_launch_end && kernel_with_source(session);
    if (!process->has_goal && !goes_to_end && stop_reply_repeat_write(session, false))
        return false;
    struct stop stop = goes_to_end         ? debugger_run_to_launch_end(session->debugger)
                       : process->has_goal ? debugger_travel(session->debugger, &process->goal)
                                           : run_forwards(session, request);
    process->has_goal = false;
    session->stops_at_launch_end &= !goes_to_end;
    if (stop.reason == STOP_ITEM_END)
        stop_before_end(session, stop.lane);
    else if (stop.reason != STOP_LAUNCH_END)
        stop_reply(session, &stop);
    return stop.reason == STOP_LAUNCH_END;
}

/* Returns true if GDB has the symbols of the launch; otherwise it has made the reply. */
static bool prepare_launch(struct session *session)
{
    struct process *process = &session->process;
    const struct execution *execution = session->debugger->execution;
    const struct model_scope *kernel = kernel_with_source(session);
    if (session->stops_in_first_kernel && kernel) {
        process->has_goal = true;
        process->goal = (struct goal){.offset = kernel->prologue_end};
        session->stops_in_first_kernel = false;
    }
    threads_follow_group(&process->threads, session->debugger);
    struct error error;
    const struct stub_options *options = session->remote.options;
    size_t known = process->symbols.files.count;
    if (!symbols_add(&process->symbols, execution, options->speaks_mi ? NULL : options->folder,
                     &error))
        connection_print(&session->remote.connection, "igcdbg: %s\n", error.message);
    if (process->symbols.files.count > known)
        unresolved_tell_moves(session, execution->model);
    process->is_in_jit_hook = breakpoints_find(&session->debugger->breakpoints, ADDRESS_JIT_HOOK) &&
                              symbols_announce(&process->symbols, &session->remote.inferior,
                                               !options->speaks_mi && !session->has_disabled);
    if (process->is_in_jit_hook)
        stop_reply_thread(session, HOST_THREAD, GDB_SIGNAL_TRAP, "swbreak:;");
    return !process->is_in_jit_hook;
}

static void run_program(struct session *session, const struct request *request)
{
    enum inferior_event event;
    session->process.is_in_jit_hook = false;
    while ((event = remote_await_launch(&session->remote)) == INFERIOR_LAUNCH) {
        if (!prepare_launch(session) || !run_launch(session, request))
            return;
        inferior_finish_launch(&session->remote.inferior);
    }
    if (event == INFERIOR_PAUSED) {
        stop_reply_thread(session, HOST_THREAD, GDB_SIGNAL_INT, "");
        return;
    }
    session_end_run(session);
    session->has_ended = true;
    session->stops_in_first_kernel = session->stops_at_launch_end = false;
}

void resume_forwards(struct session *session, const char *text)
{
    if (!session->remote.inferior.server) {
        remote_put_status(&session->remote, false);
        return;
    }
    struct request request = parse_request(text);
    /* "work-item" leaves a fault behind, whatever signal GDB passes on. */
    bool leaves_fault = session->process.has_goal && session->debugger->has_fault;
    remote_deliver_signal(&session->remote, leaves_fault ? GDB_SIGNAL_NONE : request.signal);
    if (!step_off(session, &request, end_nudge(session)))
        run_program(session, &request);
}

static bool is_at_callee_start(const struct execution *execution, struct lane lane)
{
    unsigned depth, count;
    uint32_t offset = execution_lane_offset(execution, lane, &depth);
    const struct emu_call *calls =
        emu_thread_calls(execution->threads[lane.thread].emulated, &count);
    return depth > 0 && calls[depth - 1].target == offset;
}

static void run_backwards(struct session *session, const struct request *request)
{
    struct motion motion = plan_motion(session, request);
    /* From a function's start GDB expects to come to the call itself. */
    if (motion.step.kind && is_at_callee_start(session->debugger->execution, motion.followed))
        motion.step.kind = STEP_INSTRUCTION;
    struct stop stop = debugger_run_backwards(session->debugger, &motion);
    stop_reply(session, &stop);
}

void resume_backwards(struct session *session, const char *text)
{
    struct remote *remote = &session->remote;
    if (!remote->inferior.server) {
        remote_put_status(remote, false);
        return;
    }
    if (!session->debugger->execution) {
        stop_reply_thread(session, HOST_THREAD, GDB_SIGNAL_TRAP, "replaylog:begin;");
        buffer_puts(&session->note, "[No kernel is running, and history ends with each launch]\n");
        return;
    }
    uint32_t last_nudged = end_nudge(session);
    /* These packets name a thread, through "Hc", only when it is resumed alone. */
    struct request request = {.thread = remote->resumed_thread,
                              .steps = packet_take(&text, "s"),
                              .resumes_others = !remote->resumed_thread};
    if (request.resumes_others && request.steps)
        request.thread =
            session->command_thread ? session->command_thread : remote->selected_thread;
    if (request.steps && session->command == COMMAND_STEP && request.thread == last_nudged)
        stop_reply_thread(session, request.thread, GDB_SIGNAL_TRAP, "");
    else if (!step_off(session, &request, last_nudged) && !stop_reply_repeat_write(session, true))
        run_backwards(session, &request);
}
