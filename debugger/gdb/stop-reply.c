#include "debugger/gdb/stop-reply.h"

#include <inttypes.h>
#include <stdio.h>

#include "debugger/core/work-item.h"
#include "debugger/gdb/view.h"

void stop_reply_thread(struct session *session, uint32_t thread, enum gdb_signal signal,
                       const char *fields)
{
    struct buffer *reply = &session->remote.reply;
    threads_follow_group(&session->process.threads, session->debugger);
    buffer_printf(reply, "T%02x%sthread:", signal, fields);
    remote_put_thread(&session->remote, thread);
    buffer_puts(reply, ";");

    /* Sending the registers along saves GDB a round trip. */
    struct view view = view_of_thread(session, thread);
    uint64_t registers[VIEW_REGISTER_COUNT];
    view_registers(&view, registers);
    for (unsigned i = 0; i < VIEW_REGISTER_COUNT; i++) {
        buffer_printf(reply, "%02x:", i);
        packet_put_hex(reply, &registers[i], sizeof registers[i]);
        buffer_puts(reply, ";");
    }
    remote_keep_stop(&session->remote, thread);
    buffer_truncate(&session->note, 0);
}

static uint32_t thread_of(struct session *session, struct lane lane)
{
    threads_follow_group(&session->process.threads, session->debugger);
    return threads_id_for(&session->process.threads, lane);
}

/* GDB shows where the work item is afterwards, which may be another line, so a note names the
 * access. */
static void reply_hit(struct session *session, const struct stop *stop, struct lane told)
{
    static const char *const names[] = {
        [WATCH_WRITES] = "watch", [WATCH_READS] = "rwatch", [WATCH_ACCESSES] = "awatch"};
    const struct execution *execution = session->debugger->execution;
    const struct watchpoint *watchpoint = stop->watchpoint;
    char fields[32];
    snprintf(fields, sizeof fields, "%s:%" PRIx64 ";", names[watchpoint->kind], watchpoint->label);
    stop_reply_thread(session, thread_of(session, told), GDB_SIGNAL_TRAP, fields);

    const struct model_line *line = model_line_at(execution->model, watchpoint->hit.offset);
    /* Any of the thread's lanes may have changed what an expression reads. */
    if (watchpoint->variable && watchpoint->variable->formula) {
        buffer_puts(&session->note, "[Changed");
    } else {
        buffer_puts(&session->note, watchpoint->hit.writes ? "[Written by " : "[Read by ");
        work_item_name(execution, stop->lane, &session->note);
    }
    if (stop->other_lanes)
        buffer_printf(&session->note, " and %u more", stop->other_lanes);
    if (line)
        buffer_printf(&session->note, " at %s:%" PRIu32, line->file->name, line->line);
    buffer_puts(&session->note, "]\n");
}

static void reply_watchpoint(struct session *session, const struct stop *stop)
{
    const struct debugger *debugger = session->debugger;
    const struct watchpoint *watchpoint = stop->watchpoint;
    struct process *process = &session->process;
    process->repeats_write =
        watchpoint->kind == WATCH_WRITES && !lane_equals(stop->lane, watchpoint->owner) &&
        watchpoint_owner_is_running(&debugger->watchpoints, watchpoint, debugger->execution);
    process->write = *stop;
    process->write_watchpoint = (size_t)(watchpoint - debugger->watchpoints.all.items);
    reply_hit(session, stop, stop->lane);
}

bool stop_reply_repeat_write(struct session *session, bool is_backwards)
{
    struct process *process = &session->process;
    struct debugger *debugger = session->debugger;
    bool repeats = process->repeats_write && debugger->is_going_backwards == is_backwards &&
                   process->write_watchpoint < debugger->watchpoints.all.count;
    process->repeats_write = false;
    if (!repeats)
        return false;
    const struct watchpoint *watchpoint =
        &debugger->watchpoints.all.items[process->write_watchpoint];
    if (!watchpoint->is_enabled || !watchpoint->hit.lanes)
        return false;
    process->write.watchpoint = watchpoint;
    debugger_stop_in(debugger, watchpoint->owner, STOP_WATCHPOINT);
    reply_hit(session, &process->write, watchpoint->owner);
    return true;
}

static const struct {
    const char *fields, *note;
} wordings[] = {
    [STOP_BREAKPOINT] = {"swbreak:;", NULL},
    [STOP_ITEM_END] = {NULL,
                       "This is the end of the work item, and scheduler-locking holds the others"},
    [STOP_GOAL_MISSED] = {NULL, "It never comes to the place where you were"},
    [STOP_BEFORE_LAUNCH_END] = {NULL, "This is the end of the launch: all its results are stored"},
    [STOP_ITEM_START] = {"replaylog:begin;", "This is the start of the work item"},
    [STOP_LAUNCH_START] = {"replaylog:begin;", "This is the start of the launch"},
    [STOP_HISTORY_CUT] = {"replaylog:begin;", NULL},
    [STOP_HISTORY_LOST] = {"replaylog:begin;", "Memory ran out, so this launch has no history"},
};

void stop_reply(struct session *session, const struct stop *stop)
{
    if (stop->reason == STOP_WATCHPOINT) {
        reply_watchpoint(session, stop);
        return;
    }
    const char *fields = wordings[stop->reason].fields, *note = wordings[stop->reason].note;
    uint32_t thread = thread_of(session, stop->lane);
    /* GDB stops going back at the start of a row of the line table only if it has been inside that
     * row, or has come from another line. So on the same line it is first shown the inside. */
    if (stop->is_on_same_line)
        session->process.nudged_thread = thread;
    stop_reply_thread(session, thread, remote_announce_stop(&session->remote, stop),
                      fields ? fields : "");
    if (note)
        buffer_printf(&session->note, "[%s]\n", note);
    if (stop->reason == STOP_HISTORY_CUT)
        buffer_printf(
            &session->note,
            "[History is limited to %zu MiB, and has run out; see 'help history-limit']\n",
            session->debugger->history.limit >> 20);
}
