#include "debugger/gdb/stub.h"

#include <string.h>

#include "debugger/gdb/monitor.h"
#include "debugger/gdb/process.h"
#include "debugger/gdb/resume.h"
#include "debugger/gdb/thread-packets.h"
#include "debugger/gdb/view.h"
#include "debugger/oneapi/oneapi.h"

static void list_features(struct session *session, const char *text)
{
    /* A GDB that reads no XML would ask for no thread's description at all if offered that. */
    if (strstr(text, "xmlRegisters="))
        buffer_puts(&session->reply, "qXfer:threads:read+;");
    buffer_printf(&session->reply,
                  "PacketSize=%x;QStartNoAckMode+;multiprocess+;swbreak+;hwbreak+;vContSupported+;"
                  "ConditionalBreakpoints+;QEnvironmentHexEncoded+;"
                  "QEnvironmentUnset+;QEnvironmentReset+;QSetWorkingDir+;ReverseStep+;"
                  "ReverseContinue+;no-resumed+",
                  CONNECTION_PACKET_LIMIT);
}

static void stop_acknowledging(struct session *session, const char *text)
{
    (void)text;
    session->connection.acknowledges = false;
    buffer_puts(&session->reply, "OK");
}

static void repeat_stop(struct session *session, const char *text)
{
    (void)text;
    buffer_puts(&session->reply,
                session->process.server ? buffer_text(&session->last_stop) : "W00");
}

static void read_registers(struct session *session, const char *text)
{
    (void)text;
    struct view view = view_of_thread(session, session->selected_thread);
    /* GDB needs eflags and the segment registers too: seven of four bytes. */
    uint64_t registers[VIEW_REGISTER_COUNT + 4] = {0};
    view_registers(&view, registers);
    packet_put_hex(&session->reply, registers, VIEW_REGISTER_COUNT * 8 + 7 * 4);
}

static void take_range(const char **text, uint64_t *address, uint64_t *size)
{
    *address = packet_take_number(text);
    packet_take(text, ",");
    *size = packet_take_number(text);
}

static void read_memory(struct session *session, const char *text)
{
    static uint8_t bytes[CONNECTION_PACKET_LIMIT / 2];
    uint64_t address, size;
    take_range(&text, &address, &size);
    struct view view = view_of_thread(session, session->selected_thread);
    size = view_read(&view, address, bytes, size < sizeof bytes ? size : sizeof bytes);
    if (size)
        packet_put_hex(&session->reply, bytes, size);
    else
        buffer_puts(&session->reply, "E01");
}

static void write_memory(struct session *session, const char *text)
{
    uint64_t address, size;
    struct buffer bytes = {0};
    take_range(&text, &address, &size);
    packet_take(&text, ":");
    packet_take_hex(&text, &bytes, size);
    struct view view = view_of_thread(session, session->selected_thread);
    uint8_t *target = bytes.size == size ? view_writable(&view, address, size) : NULL;
    struct watched_place place;
    if (target && size)
        history_write(&session->process.history, target, bytes.data, size,
                      view_place(&view, address, &place) && !place.is_register &&
                          place.space == EMU_SPACE_GLOBAL);
    buffer_puts(&session->reply, target ? "OK" : "E01");
    buffer_deinit(&bytes);
}

static void insert_breakpoint(struct session *session, const char *text)
{
    uint64_t address, kind;
    take_range(&text, &address, &kind);
    buffer_puts(&session->reply,
                breakpoints_insert(&session->breakpoints, address, text) ? "OK" : "E01");
}

static void remove_breakpoint(struct session *session, const char *text)
{
    breakpoints_remove(&session->breakpoints, packet_take_number(&text));
    buffer_puts(&session->reply, "OK");
}

/* GDB does not say whose address it means, so it is taken to be the selected work item's. */
static void adopt_watchpoint(struct session *session, struct watchpoint *watchpoint)
{
    const struct process *process = &session->process;
    struct view view = view_of_thread(session, session->command_thread);
    if (!view.is_work_item)
        view = view_of_lane(session, process->stopped_lane);
    watchpoint->owner = view.lane;
    watchpoint->launch_number = session->watchpoints.launch_number;
    watchpoint->group_index = process->execution ? process->execution->group_index : 0;
    /* An address that is not the GPU's is never hit. */
    if (!view_place(&view, watchpoint->address, &watchpoint->place))
        watchpoint->place = (struct watched_place){.address = watchpoint->address};
    if (watchpoint->place.shadow)
        watchpoint->owner = watchpoint->place.shadow->lane;
}

static void change_watchpoint(struct session *session, const char *text, bool inserts)
{
    uint64_t kind = packet_take_number(&text), address, size;
    packet_take(&text, ",");
    take_range(&text, &address, &size);
    if (kind < WATCH_WRITES || kind > WATCH_ACCESSES)
        return;
    bool is_new;
    struct watchpoint *watchpoint =
        watchpoints_get(&session->watchpoints, kind, address, size, &is_new);
    if (watchpoint && is_new)
        adopt_watchpoint(session, watchpoint);
    if (watchpoint)
        watchpoint->is_inserted = inserts;
    buffer_puts(&session->reply, watchpoint ? "OK" : "E01");
}

static void insert_watchpoint(struct session *session, const char *text)
{
    change_watchpoint(session, text, true);
}

static void remove_watchpoint(struct session *session, const char *text)
{
    change_watchpoint(session, text, false);
}

/* By the text that a packet begins with. One that is not here gets the empty reply. */
static const struct {
    const char *name;
    void (*handle)(struct session *session, const char *text);
    const char *fixed_reply;
} packets[] = {
    {"m", read_memory, NULL},
    {"M", write_memory, NULL},
    {"g", read_registers, NULL},
    /* The x86 registers only point at the real state, so they cannot be set. */
    {"G", NULL, "E01"},
    {"P", NULL, "E01"},
    {"Z0,", insert_breakpoint, NULL},
    {"Z1,", insert_breakpoint, NULL},
    {"z0,", remove_breakpoint, NULL},
    {"z1,", remove_breakpoint, NULL},
    {"Z", insert_watchpoint, NULL},
    {"z", remove_watchpoint, NULL},
    {"b", resume_backwards, NULL},
    {"vCont?", NULL, "vCont;c;C;s;S;r"},
    {"vCont", resume_forwards, NULL},
    {"H", thread_packet_select, NULL},
    {"T", thread_packet_is_alive, NULL},
    {"qXfer:threads:read::", thread_packet_document, NULL},
    {"qfThreadInfo", thread_packet_list, NULL},
    {"qsThreadInfo", NULL, "l"},
    {"qThreadExtraInfo,", thread_packet_describe, NULL},
    {"qCRC", NULL, ""},
    {"qC", thread_packet_current, NULL},
    {"qRcmd,", monitor_run, NULL},
    {"vRun", process_start, NULL},
    {"vKill", process_kill, NULL},
    {"QEnvironmentHexEncoded:", process_change_environment, NULL},
    {"QEnvironmentUnset:", process_change_environment, NULL},
    {"QEnvironmentReset", process_reset_environment, NULL},
    {"QSetWorkingDir:", process_set_folder, NULL},
    {"qSupported", list_features, NULL},
    {"QStartNoAckMode", stop_acknowledging, NULL},
    {"?", repeat_stop, NULL},
    {"!", NULL, "OK"},
    {"qAttached", NULL, "0"},
    {"qSymbol", NULL, "OK"},
    /* The program has no GPU without us, so it cannot be let go. */
    {"D", NULL, "E01"},
};

static void handle_packet(struct session *session, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(packets); i++) {
        if (!packet_take(&text, packets[i].name))
            continue;
        if (packets[i].handle)
            packets[i].handle(session, text);
        else
            buffer_puts(&session->reply, packets[i].fixed_reply);
        return;
    }
}

void stub_serve(int descriptor, const struct stub_options *options)
{
    struct session session = {
        .options = options, .program = options->program, .history_limit = HISTORY_DEFAULT_LIMIT};
    struct oneapi oneapi = {.session = &session};
    struct buffer packet = {0};
    connection_init(&session.connection, descriptor);
    while (connection_receive(&session.connection, &packet)) {
        buffer_truncate(&session.reply, 0);
        if (options->dialect == STUB_STOCK || !oneapi_handle_packet(&oneapi, buffer_text(&packet)))
            handle_packet(&session, buffer_text(&packet));
        connection_send(&session.connection, &session.reply);
    }
    oneapi_reset(&oneapi);
    process_kill(&session, "");
    connection_deinit(&session.connection);
    arena_deinit(&session.settings);
    buffer_deinit(&session.reply);
    buffer_deinit(&session.last_stop);
    buffer_deinit(&session.note);
    buffer_deinit(&session.words);
    launched_deinit(&session.launched);
    buffer_deinit(&packet);
}
