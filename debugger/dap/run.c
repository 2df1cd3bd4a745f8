/* Running the program, and putting its stops into words. */
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#include "base/child.h"
#include "debugger/core/work-item.h"
#include "debugger/dap/requests.h"

void run_begin(struct session *session, struct move move)
{
    session->phase = PHASE_RUNNING;
    session->move = move;
    handles_clear(&session->handles);
}

json_t *run_continue(struct session *session, struct request *request)
{
    (void)request;
    session->host.step = HOST_STEP_NONE;
    run_begin(session, (struct move){0});
    return json_pack("{sb}", "allThreadsContinued", true);
}

static json_t *step(struct session *session, struct request *request, struct move move)
{
    const char *granularity = request_text(request, request->arguments, "granularity", "line");
    if (!stack_read_thread(session, request, &move.lane))
        return request_fail(request, "only a work item can be stepped, and not the host");
    if (strcmp(granularity, "instruction") == 0 && move.kind != MOVE_OUT)
        move.kind = MOVE_INSTRUCTION;
    move.hidden_frames = stack_hidden_frames(session, move.lane);
    run_begin(session, move);
    return NULL;
}

json_t *run_next(struct session *session, struct request *request)
{
    return step(session, request, (struct move){.kind = MOVE_OVER});
}

json_t *run_step_in(struct session *session, struct request *request)
{
    return step(session, request, (struct move){.kind = MOVE_INTO});
}

json_t *run_step_out(struct session *session, struct request *request)
{
    return step(session, request, (struct move){.kind = MOVE_OUT});
}

json_t *run_step_back(struct session *session, struct request *request)
{
    return step(session, request, (struct move){MOVE_OVER, .is_backwards = true});
}

json_t *run_reverse_continue(struct session *session, struct request *request)
{
    if (!session->debugger->execution)
        return request_fail(request, "no kernel is running, and history ends with each launch");
    run_begin(session, (struct move){.is_backwards = true});
    return NULL;
}

json_t *run_pause(struct session *session, struct request *request)
{
    if (session->phase == PHASE_SETTING_UP || session->phase == PHASE_ENDED)
        return request_fail(request, "the program is not running");
    session->wants_pause = session->phase == PHASE_RUNNING &&
                           (session->debugger->execution || !host_is_shown(session));
    return NULL;
}

static bool has_report(const struct stop *stop)
{
    return stop->reason == STOP_FAULT || stop->reason == STOP_NAN;
}

static const char *fault_name(const struct stop *stop)
{
    if (stop->reason == STOP_NAN)
        return "GPU NaN or infinity";
    return stop->fault_kind == EMU_FAULT_ACCESS || stop->fault_kind == EMU_FAULT_SUB_GROUP_SIZE
               ? "GPU fault"
           : stop->fault_kind == EMU_FAULT_ASSERTION ? "GPU assertion"
           : stop->fault_kind == EMU_FAULT_DEADLOCK  ? "GPU deadlock"
                                                     : "GPU instruction";
}

static json_t *first_line(const char *text)
{
    return wire_bytes(text, strcspn(text, "\n"));
}

json_t *run_describe_fault(struct session *session, struct request *request)
{
    const char *report = session->debugger->fault.message;
    if (!session->debugger->has_fault && session->arrival.stop.reason != STOP_NAN)
        return request_fail(request, "the program has not stopped at a fault");
    return json_pack("{ss so ss s{so so}}", "exceptionId", fault_name(&session->arrival.stop),
                     "description", wire_text(report), "breakMode", "always", "details", "message",
                     first_line(report), "typeName",
                     json_string(fault_name(&session->arrival.stop)));
}

static const struct {
    const char *reason, *note;
} wordings[] = {
    [STOP_BREAKPOINT] = {"breakpoint", NULL},
    [STOP_WATCHPOINT] = {"data breakpoint", NULL},
    [STOP_STEP] = {"step", NULL},
    [STOP_FAULT] = {"exception", NULL},
    [STOP_NAN] = {"exception", NULL},
    [STOP_INTERRUPT] = {"pause", NULL},
    [STOP_GOAL] = {"goto", NULL},
    [STOP_GOAL_MISSED] = {"goto", "It never comes to the place where you were"},
    [STOP_ITEM_START] = {"step", "This is the start of the work item"},
    [STOP_LAUNCH_START] = {"entry", "This is the start of the launch"},
    [STOP_HISTORY_CUT] = {"step", "History is limited, and has run out"},
    [STOP_HISTORY_LOST] = {"step", "Memory ran out, so this launch has no history"},
};

/* The work item is shown after the access, which may be on another line, so the note names that. */
static void describe_access(const struct session *session, const struct trigger *trigger,
                            struct buffer *note)
{
    const struct execution *execution = session->debugger->execution;
    const struct stop *stop = &session->arrival.stop;
    const struct watch_hit *hit = &stop->watchpoint->hit;
    const struct model_line *row = model_line_at(execution->model, hit->offset);
    buffer_puts(note, triggers_find_data(&session->triggers, trigger->wish.number)->text);
    /* Any of the thread's lanes may have changed what a tracked expression reads. */
    if (stop->watchpoint->variable) {
        buffer_puts(note, " is changed");
    } else {
        buffer_puts(note, hit->writes ? " is written by " : " is read by ");
        work_item_name(execution, stop->lane, note);
    }
    if (stop->other_lanes)
        buffer_printf(note, " and %u more", stop->other_lanes);
    if (row)
        buffer_printf(note, " at %s:%" PRIu32, row->file->name, row->line);
}

static void tell_stop(struct session *session, const char *reason, int thread, json_t *body)
{
    session->phase = PHASE_STOPPED;
    session->wants_pause = session->debugger->is_interrupted = false;
    host_note_kernel_stop(&session->host);
    json_object_update_new(body, json_pack("{ss si sb}", "reason", reason, "threadId", thread,
                                           "allThreadsStopped", true));
    editor_event(&session->editor, "stopped", body);
}

static void tell_stop_in_launch(struct session *session, const char *entry_reason)
{
    static const char *const reasons[] = {[TRIGGER_FUNCTION] = "function breakpoint",
                                          [TRIGGER_INSTRUCTION] = "instruction breakpoint",
                                          [TRIGGER_DATA] = NULL};
    const struct stop *stop = &session->arrival.stop;
    const char *reason = entry_reason ? entry_reason : wordings[stop->reason].reason;
    SCOPED(buffer) note = {0};
    json_t *causes = json_array();
    FOR_EACH (each, &session->triggers.all) {
        if (!(*each)->has_stopped)
            continue;
        json_array_append_new(causes, json_integer((*each)->id));
        reason = reasons[(*each)->wish.kind] ? reasons[(*each)->wish.kind] : reason;
        if (stop->reason == STOP_WATCHPOINT)
            describe_access(session, *each, &note);
    }
    if (wordings[stop->reason].note)
        buffer_puts(&note, wordings[stop->reason].note);
    json_t *body =
        json_pack("{so so* so*}", "hitBreakpointIds", causes, "description",
                  note.size ? wire_text(buffer_text(&note)) : NULL, "text",
                  has_report(stop) ? first_line(session->debugger->fault.message) : NULL);
    if (note.size) {
        buffer_puts(&note, "\n");
        editor_say(&session->editor, buffer_text(&note));
    }
    tell_stop(session, reason, stack_thread_id(session->debugger->execution, stop->lane), body);
}

void run_select(struct session *session, struct lane lane)
{
    session->arrival =
        (struct arrival){{STOP_GOAL, lane, .fault_kind = session->arrival.stop.fault_kind},
                         .hidden_frames = stack_hidden_frames(session, lane)};
    tell_stop(session, wordings[STOP_GOAL].reason,
              stack_thread_id(session->debugger->execution, lane), json_object());
}

static void log_text(void *context, const char *text)
{
    editor_say(&((struct session *)context)->editor, text);
}

/* If "stopOnEntry" or a step from the host waits for this launch, gives the reason for the stop.
 * dpnp's own kernels have no source. */
static const char *aim_at_entry(struct session *session)
{
    const struct execution *execution = session->debugger->execution;
    const struct model_scope *kernel =
        model_function_at(execution->model, execution->launch->setup.entry);
    const char *reason = session->host.step == HOST_STEP_INTO ? "step"
                         : session->stops_on_entry            ? "entry"
                                                              : NULL;
    if (!reason || session->is_quiet || !kernel || !kernel->file)
        return NULL;
    session->stops_on_entry = false;
    session->move = (struct move){MOVE_TO_GOAL, .goal.offset = kernel->prologue_end};
    return reason;
}

/* Returns true if the launch has ended. */
static bool run_launch(struct session *session)
{
    struct debugger *debugger = session->debugger;
    session->is_quiet = session->only_runs || host_is_evaluating(&session->host);
    const char *entry_reason = aim_at_entry(session);
    triggers_place(&session->triggers);
    breakpoints_announce(session);
    session->arrival = move_make(&session->triggers, &session->move, log_text);
    while (session->is_quiet && (session->arrival.stop.reason == STOP_WATCHPOINT ||
                                 session->arrival.stop.reason == STOP_NAN)) {
        if (has_report(&session->arrival.stop))
            debugger->front_end.warn(session, debugger->fault.message);
        session->arrival = move_make(&session->triggers, &session->move, log_text);
    }
    output_forward(&session->output, false);
    enum stop_reason reason = session->arrival.stop.reason;
    if (has_report(&session->arrival.stop))
        debugger->front_end.warn(session, debugger->fault.message);
    if (reason == STOP_LAUNCH_END || (reason == STOP_FAULT && session->is_quiet))
        return true;
    if (!session->wants_end && !session->editor.has_left)
        tell_stop_in_launch(session, reason == STOP_GOAL ? entry_reason : NULL);
    return false;
}

static void finish_launch(struct session *session)
{
    host_note_launch_end(&session->host);
    inferior_finish_launch(&session->inferior);
    session->move = (struct move){0};
}

/* No shell is there to say it, and an editor may not show the exit code. */
static void tell_of_signal(struct session *session, int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return;
    SCOPED(buffer) text = {0};
    buffer_printf(&text, "The program was ended by a signal: %s\n",
                  strsignal(WTERMSIG(wait_status)));
    editor_say(&session->editor, buffer_text(&text));
}

void run_until_stop(struct session *session)
{
    const struct move *move = &session->move;
    enum inferior_event event;
    int status;
    inferior_resume(&session->inferior, 0);
    /* There is no way on from a fault: the launch fails, and the program learns of it. */
    if (session->debugger->has_fault && !move->is_backwards && move->kind != MOVE_TO_GOAL)
        finish_launch(session);
    while ((event = inferior_await_launch(&session->inferior, session->activity, &status)) ==
           INFERIOR_LAUNCH) {
        if (!run_launch(session))
            return;
        finish_launch(session);
    }
    if (event == INFERIOR_ENDED) {
        output_forward(&session->output, true);
        host_serve(session);
        breakpoints_announce_unplaced(session);
        tell_of_signal(session, status);
        run_end(session, status);
    } else if (!session->wants_end && !session->editor.has_left) {
        session->arrival = (struct arrival){.stop.reason = STOP_INTERRUPT};
        tell_stop(session, "pause", HOST_THREAD, json_object());
    }
}

void run_end(struct session *session, int wait_status)
{
    inferior_end(&session->inferior);
    host_link_close(&session->host.link);
    host_forget(session);
    /* What they watch has gone with the debugger's state. */
    triggers_deinit(&session->triggers);
    output_forward(&session->output, true);
    session->phase = PHASE_ENDED;
    editor_event(&session->editor, "exited",
                 json_pack("{si}", "exitCode", child_exit_code(wait_status)));
    editor_event(&session->editor, "terminated", NULL);
}
