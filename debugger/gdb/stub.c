#include "debugger/gdb/stub.h"

#include <string.h>

#include "debugger/gdb/condition.h"
#include "debugger/gdb/packets.h"
#include "debugger/gdb/stop-reply.h"
#include "debugger/gdb/view.h"

void session_end_run(struct session *session)
{
    inferior_end(&session->remote.inferior);
    symbols_deinit(&session->process.symbols);
    threads_deinit(&session->process.threads);
    session->process = (struct process){0};
    buffer_truncate(&session->note, 0);
    session->command = COMMAND_CONTINUE;
}

static void start_program(struct session *session, const char *text)
{
    session_end_run(session);
    session->has_ended = false;
    if (remote_start(&session->remote, text))
        stop_reply_thread(session, HOST_THREAD, GDB_SIGNAL_TRAP, "");
}

static void kill_program(struct session *session, const char *text)
{
    (void)text;
    session_end_run(session);
    remote_put_status(&session->remote, true);
}

static void list_features(struct session *session, const char *text)
{
    /* A GDB that reads no XML would ask for no thread's description at all if offered that. */
    if (strstr(text, "xmlRegisters="))
        buffer_puts(&session->remote.reply, "qXfer:threads:read+;");
    buffer_printf(&session->remote.reply,
                  "PacketSize=%x;QStartNoAckMode+;multiprocess+;swbreak+;hwbreak+;vContSupported+;"
                  "ConditionalBreakpoints+;QEnvironmentHexEncoded+;"
                  "QEnvironmentUnset+;QEnvironmentReset+;QSetWorkingDir+;ReverseStep+;"
                  "ReverseContinue+;no-resumed+",
                  CONNECTION_PACKET_LIMIT);
}

static void read_registers(struct session *session, const char *text)
{
    (void)text;
    struct view view = view_of_thread(session, session->remote.selected_thread);
    /* GDB needs eflags and the segment registers too: seven of four bytes. */
    uint64_t registers[VIEW_REGISTER_COUNT + 4] = {0};
    view_registers(&view, registers);
    packet_put_hex(&session->remote.reply, registers, VIEW_REGISTER_COUNT * 8 + 7 * 4);
}

static void read_memory(struct session *session, const char *text)
{
    uint64_t address, size;
    union made_bytes made;
    packet_take_pair(&text, &address, &size);
    struct view view = view_of_thread(session, session->remote.selected_thread);
    remote_put_memory(&session->remote, view_find(&view, address, &made), size);
}

static void write_memory(struct session *session, const char *text)
{
    uint64_t address, size;
    SCOPED(buffer) bytes = {0};
    packet_take_pair(&text, &address, &size);
    packet_take(&text, ":");
    packet_take_hex(&text, &bytes, size);
    struct view view = view_of_thread(session, session->remote.selected_thread);
    struct storage storage;
    remote_put_status(&session->remote,
                      bytes.size == size && view_storage(&view, address, &storage) &&
                          debugger_write(session->debugger, &storage, bytes.data, size));
}

static void insert_breakpoint(struct session *session, const char *text)
{
    uint64_t address, kind;
    packet_take_pair(&text, &address, &kind);
    struct breakpoint *breakpoint = breakpoints_insert(&session->debugger->breakpoints, address);
    if (breakpoint)
        condition_parse(text, &breakpoint->condition);
    remote_put_status(&session->remote, breakpoint && !breakpoint->condition.failed);
}

static void remove_breakpoint(struct session *session, const char *text)
{
    breakpoints_remove(&session->debugger->breakpoints, packet_take_number(&text));
    remote_put_status(&session->remote, true);
}

/* GDB does not say whose address it means, so it is taken to be the selected work item's. */
static void adopt_watchpoint(struct session *session, struct watchpoint *watchpoint)
{
    const struct debugger *debugger = session->debugger;
    struct view view = view_of_thread(session, session->command_thread);
    if (!view.is_work_item)
        view = view_of_lane(session, debugger->stopped_lane);
    watchpoint->variable = view_tracked_at(&view, watchpoint->label);
    watchpoint->owner = watchpoint->variable ? watchpoint->variable->lane : view.lane;
    watchpoint->launch_number = debugger->watchpoints.launch_number;
    watchpoint->group_index = debugger->execution ? debugger->execution->group_index : 0;
    /* An address that is not the GPU's is never hit. */
    if (!view_storage(&view, watchpoint->label, &watchpoint->storage))
        watchpoint->storage = (struct storage){.address = watchpoint->label};
}

/* GDB takes its watchpoints out at every stop, so they are only disabled, and keep their owners. */
static void change_watchpoint(struct session *session, const char *text, bool inserts)
{
    static const enum watch_kind kinds[] = {WATCH_WRITES, WATCH_READS, WATCH_ACCESSES};
    uint64_t kind = packet_take_number(&text) - 2, address, size;
    packet_take(&text, ",");
    packet_take_pair(&text, &address, &size);
    if (kind >= COUNT_OF(kinds))
        return;
    bool is_new;
    struct watchpoint *watchpoint =
        watchpoints_get(&session->debugger->watchpoints, kinds[kind], address, size, &is_new);
    if (watchpoint && is_new)
        adopt_watchpoint(session, watchpoint);
    if (watchpoint)
        watchpoint->is_enabled = inserts;
    remote_put_status(&session->remote, watchpoint);
}

static void insert_watchpoint(struct session *session, const char *text)
{
    change_watchpoint(session, text, true);
}

static void remove_watchpoint(struct session *session, const char *text)
{
    change_watchpoint(session, text, false);
}

/* By the text that a packet begins with. */
static const struct {
    const char *name;
    void (*handle)(struct session *session, const char *text);
} packets[] = {
    {"m", read_memory},
    {"M", write_memory},
    {"g", read_registers},
    {"Z0,", insert_breakpoint},
    {"Z1,", insert_breakpoint},
    {"z0,", remove_breakpoint},
    {"z1,", remove_breakpoint},
    {"Z", insert_watchpoint},
    {"z", remove_watchpoint},
    {"b", resume_backwards},
    {"vCont;", resume_forwards},
    {"T", thread_packet_is_alive},
    {"qXfer:threads:read::", thread_packet_document},
    {"qfThreadInfo", thread_packet_list},
    {"qThreadExtraInfo,", thread_packet_describe},
    {"qRcmd,", monitor_run},
    {"vRun", start_program},
    {"vKill", kill_program},
    {"qSupported", list_features},
};

static bool handle_packet(struct remote *remote, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(packets); i++) {
        if (packet_take(&text, packets[i].name)) {
            packets[i].handle((struct session *)remote, text);
            return true;
        }
    }
    return false;
}

void stub_serve(int descriptor, const struct stub_options *options)
{
    struct session session = {.debugger = &session.remote.inferior.debugger};
    remote_init(&session.remote, descriptor, options);
    session.remote.inferior.history_limit = HISTORY_DEFAULT_LIMIT;
    session.debugger->front_end.test_condition = condition_test;
    remote_serve(&session.remote, handle_packet);
    session_end_run(&session);
    remote_deinit(&session.remote);
    bindings_deinit(&session.bindings);
    buffer_deinit(&session.shown_note);
    buffer_deinit(&session.note);
    buffer_deinit(&session.pending_table);
    buffer_deinit(&session.words);
}
