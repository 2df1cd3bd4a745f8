#include "debugger/remote/remote.h"

#include <string.h>
#include <sys/wait.h>

#include "base/message.h"

/* Host signals by GDB's numbers. */
static const int host_signals[] = {
    [1] = SIGHUP,   [2] = SIGINT,   [3] = SIGQUIT,  [4] = SIGILL,   [5] = SIGTRAP,  [6] = SIGABRT,
    [8] = SIGFPE,   [9] = SIGKILL,  [10] = SIGBUS,  [11] = SIGSEGV, [12] = SIGSYS,  [13] = SIGPIPE,
    [14] = SIGALRM, [15] = SIGTERM, [24] = SIGXCPU, [25] = SIGXFSZ, [30] = SIGUSR1, [31] = SIGUSR2,
};
enum {
    GDB_SIGNAL_UNKNOWN = 143
};

static bool is_interrupted(void *remote)
{
    return connection_interrupted(&((struct remote *)remote)->connection);
}

static void warn(void *remote, const char *message)
{
    connection_print(&((struct remote *)remote)->connection, "igcdbg: %s\n", message);
}

void remote_init(struct remote *remote, int descriptor, const struct stub_options *options)
{
    *remote = (struct remote){
        .options = options,
        .connection = {descriptor, .acknowledges = true},
        .program = options->program,
        .inferior.reporter.suppressions = options->suppressions,
        .inferior.finds_nans = options->finds_nans,
        .inferior.debugger.front_end = {remote, .is_interrupted = is_interrupted, .warn = warn},
    };
}

void remote_deinit(struct remote *remote)
{
    inferior_deinit(&remote->inferior);
    connection_deinit(&remote->connection);
    arena_deinit(&remote->settings);
    buffer_deinit(&remote->reply);
    buffer_deinit(&remote->last_stop);
}

void remote_put_thread(struct remote *remote, uint32_t thread)
{
    buffer_printf(&remote->reply, "p%x.%x", remote->pid, thread);
}

void remote_put_status(struct remote *remote, bool is_ok)
{
    buffer_puts(&remote->reply, is_ok ? "OK" : "E01");
}

void remote_put_memory(struct remote *remote, struct span span, uint64_t size)
{
    size = size < span.size ? size : span.size;
    if (size)
        packet_put_hex(&remote->reply, span.bytes,
                       size < MEMORY_READ_LIMIT ? size : MEMORY_READ_LIMIT);
    else
        remote_put_status(remote, false);
}

void remote_put_document(struct remote *remote, const char *text, const struct buffer *xml)
{
    uint64_t offset, size;
    packet_take_pair(&text, &offset, &size);
    size_t left = offset < xml->size ? xml->size - offset : 0;
    buffer_puts(&remote->reply, xml->failed ? "E01" : left > size ? "m" : "l");
    if (left && !xml->failed)
        buffer_append(&remote->reply, xml->data + offset, left > size ? size : left);
}

void remote_keep_stop(struct remote *remote, uint32_t thread)
{
    remote->selected_thread = thread;
    buffer_truncate(&remote->last_stop, 0);
    buffer_append(&remote->last_stop, remote->reply.data, remote->reply.size);
}

static char *take_string(struct arena *arena, const char **text)
{
    SCOPED(buffer) bytes = {0};
    packet_take_hex(text, &bytes, SIZE_MAX);
    arena->failed |= bytes.failed;
    return arena_strdup(arena, buffer_text(&bytes));
}

static bool start_program(struct remote *remote, const char *text, struct arena *arena,
                          struct error *error)
{
    const struct stub_options *given = remote->options;
    ARRAY(char *) arguments = {0};
    while (packet_take(&text, ";"))
        ARRAY_APPEND(arena, &arguments, take_string(arena, &text));
    ARRAY_PUSH(arena, &arguments);

    struct server_options options = given->server;
    char **environment = arena_alloc(arena, remote->environment.count + 1, sizeof *environment);
    options.environment = environment;
    options.terminal = remote->terminal;
    options.working_folder = remote->working_folder
                                 ? remote->working_folder
                                 : arena_printf(arena, "/proc/%d/cwd", given->gdb_pid);
    if (arena->failed)
        return error_no_memory(error);
    for (size_t i = 0; i < remote->environment.count; i++)
        environment[i] = remote->environment.items[i];

    char **program = &arguments.items[0];
    if (*program && (!**program || strcmp(*program, given->stand_in) == 0))
        *program = (char *)remote->program;
    if (!*program)
        return error_set(error, "no program was named; start with 'igcdbg gdb python'");
    return inferior_start(&remote->inferior, &options, arguments.items, error);
}

bool remote_start(struct remote *remote, const char *text)
{
    SCOPED(arena) arena = {0};
    struct error error;
    if (start_program(remote, text, &arena, &error)) {
        remote->pid = (unsigned)server_program_pid(remote->inferior.server);
        return true;
    }
    /* Older GDBs drop the text of an error reply. */
    message_print("%s", error.message);
    remote_put_status(remote, false);
    return false;
}

void remote_deliver_signal(struct remote *remote, enum gdb_signal signal)
{
    struct inferior *inferior = &remote->inferior;
    bool is_programs = !inferior->debugger.execution && (size_t)signal < COUNT_OF(host_signals);
    inferior_resume(inferior, is_programs ? host_signals[signal] : 0);
    if (inferior->debugger.has_fault && signal != GDB_SIGNAL_NONE)
        inferior_finish_launch(inferior);
    /* The front end may answer without a motion, and a later signal is not this fault's. */
    inferior->debugger.has_fault = false;
}

static unsigned gdb_signal_for(int host_signal)
{
    for (unsigned i = 1; i < COUNT_OF(host_signals); i++)
        if (host_signals[i] == host_signal)
            return i;
    return GDB_SIGNAL_UNKNOWN;
}

enum inferior_event remote_await_launch(struct remote *remote)
{
    int status;
    enum inferior_event event =
        inferior_await_launch(&remote->inferior, remote->connection.descriptor, &status);
    if (event == INFERIOR_ENDED)
        buffer_printf(&remote->reply, "%c%02x;process:%x", WIFEXITED(status) ? 'W' : 'X',
                      WIFEXITED(status) ? (unsigned)WEXITSTATUS(status)
                                        : gdb_signal_for(WTERMSIG(status)),
                      remote->pid);
    return event;
}

enum gdb_signal remote_announce_stop(struct remote *remote, const struct stop *stop)
{
    switch (stop->reason) {
    case STOP_FAULT:
        warn(remote, remote->inferior.debugger.fault.message);
        return stop->fault_kind == EMU_FAULT_INSTRUCTION ? GDB_SIGNAL_ILL
               : stop->is_division                       ? GDB_SIGNAL_FPE
               : stop->is_misaligned                     ? GDB_SIGNAL_BUS
               : stop->fault_kind == EMU_FAULT_ACCESS    ? GDB_SIGNAL_SEGV
                                                         : GDB_SIGNAL_ABRT;
    case STOP_NAN:
        warn(remote, remote->inferior.debugger.fault.message);
        return GDB_SIGNAL_FPE;
    case STOP_INTERRUPT:
    case STOP_HELD:
        return GDB_SIGNAL_INT;
    case STOP_ITEM_END:
    case STOP_BEFORE_LAUNCH_END:
    case STOP_GOAL:
    case STOP_GOAL_MISSED:
        return GDB_SIGNAL_NONE;
    default:
        return GDB_SIGNAL_TRAP;
    }
}

static void change_environment(struct remote *remote, const char *text)
{
    ARRAY_APPEND(&remote->settings, &remote->environment, take_string(&remote->settings, &text));
    remote_put_status(remote, !remote->settings.failed);
}

static void reset_environment(struct remote *remote, const char *text)
{
    (void)text;
    remote->environment.count = 0;
}

static void set_folder(struct remote *remote, const char *text)
{
    remote->working_folder = *text ? take_string(&remote->settings, &text) : NULL;
    remote_put_status(remote, !remote->settings.failed);
}

static void stop_acknowledging(struct remote *remote, const char *text)
{
    (void)text;
    remote->connection.acknowledges = false;
}

static void repeat_stop(struct remote *remote, const char *text)
{
    (void)text;
    buffer_puts(&remote->reply, remote->inferior.server ? buffer_text(&remote->last_stop) : "W00");
}

static void select_thread(struct remote *remote, const char *text)
{
    bool is_for_resuming = !packet_take(&text, "g") && packet_take(&text, "c");
    uint32_t thread = packet_take_thread(&text);
    if (is_for_resuming)
        remote->resumed_thread = thread;
    else if (thread)
        remote->selected_thread = thread;
}

static void name_current_thread(struct remote *remote, const char *text)
{
    if (remote->inferior.server && !*text) {
        buffer_puts(&remote->reply, "QC");
        remote_put_thread(remote, remote->selected_thread);
    }
}

/* By the text that a packet begins with. */
static const struct {
    const char *name;
    void (*handle)(struct remote *remote, const char *text);
    const char *fixed_reply;
} packets[] = {
    {"vCont?", NULL, "vCont;c;C;s;S;r"},
    {"H", select_thread, "OK"},
    {"qC", name_current_thread, ""},
    {"qsThreadInfo", NULL, "l"},
    {"QEnvironmentHexEncoded:", change_environment, ""},
    {"QEnvironmentUnset:", change_environment, ""},
    {"QEnvironmentReset", reset_environment, "OK"},
    {"QSetWorkingDir:", set_folder, ""},
    {"QStartNoAckMode", stop_acknowledging, "OK"},
    {"?", repeat_stop, ""},
    {"!", NULL, "OK"},
    {"qAttached", NULL, "0"},
    {"qSymbol", NULL, "OK"},
    /* Stock GDB's x86 registers only point at the real state, so they cannot be set. */
    {"G", NULL, "E01"},
    {"P", NULL, "E01"},
    /* The program has no GPU without us, so it cannot be let go. */
    {"D", NULL, "E01"},
};

static void handle_packet(struct remote *remote, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(packets); i++) {
        if (!packet_take(&text, packets[i].name))
            continue;
        if (packets[i].handle)
            packets[i].handle(remote, text);
        buffer_puts(&remote->reply, packets[i].fixed_reply);
        return;
    }
}

void remote_serve(struct remote *remote, bool (*handle)(struct remote *remote, const char *text))
{
    SCOPED(buffer) packet = {0};
    while (connection_receive(&remote->connection, &packet)) {
        buffer_truncate(&remote->reply, 0);
        if (!handle(remote, buffer_text(&packet)))
            handle_packet(remote, buffer_text(&packet));
        connection_send(&remote->connection, &remote->reply);
    }
}
