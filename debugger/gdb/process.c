#include "debugger/gdb/process.h"

#include <string.h>
#include <sys/wait.h>

#include "base/text.h"
#include "debugger/gdb/addresses.h"

/* Host signals by GDB's numbers. */
static const int host_signals[] = {
    [1] = SIGHUP,   [2] = SIGINT,   [3] = SIGQUIT,  [4] = SIGILL,   [5] = SIGTRAP,  [6] = SIGABRT,
    [8] = SIGFPE,   [9] = SIGKILL,  [10] = SIGBUS,  [11] = SIGSEGV, [12] = SIGSYS,  [13] = SIGPIPE,
    [14] = SIGALRM, [15] = SIGTERM, [24] = SIGXCPU, [25] = SIGXFSZ, [30] = SIGUSR1, [31] = SIGUSR2,
};
enum {
    GDB_SIGNAL_UNKNOWN = 143
};

static char *take_string(struct arena *arena, const char **text)
{
    struct buffer bytes = {0};
    packet_take_hex(text, &bytes, SIZE_MAX);
    char *string = arena_strdup(arena, buffer_text(&bytes));
    arena->failed |= bytes.failed;
    buffer_deinit(&bytes);
    return string;
}

static void append_string(struct arena *arena, char **slot, const char **text)
{
    if (slot)
        *slot = take_string(arena, text);
}

void process_change_environment(struct session *session, const char *text)
{
    append_string(&session->settings, ARRAY_PUSH(&session->settings, &session->environment), &text);
    buffer_puts(&session->reply, session->settings.failed ? "E01" : "OK");
}

void process_reset_environment(struct session *session, const char *text)
{
    (void)text;
    session->environment.count = 0;
    buffer_puts(&session->reply, "OK");
}

void process_set_folder(struct session *session, const char *text)
{
    session->working_folder = *text ? take_string(&session->settings, &text) : NULL;
    buffer_puts(&session->reply, session->settings.failed ? "E01" : "OK");
}

static void end_process(struct session *session)
{
    struct process *process = &session->process;
    history_deinit(&process->history);
    execution_destroy(process->execution);
    if (process->server)
        server_destroy(process->server);
    symbols_deinit(&process->symbols);
    threads_deinit(&process->threads);
    shadows_destroy(process->shadows);
    *process = (struct process){0};
    breakpoints_deinit(&session->breakpoints);
    watchpoints_deinit(&session->watchpoints);
    buffer_truncate(&session->last_stop, 0);
    buffer_truncate(&session->note, 0);
    session->command = COMMAND_CONTINUE;
}

static struct server *start_server(struct session *session, const char *text, struct arena *arena,
                                   struct error *error)
{
    const struct stub_options *given = session->options;
    ARRAY(char *) arguments = {0};
    while (packet_take(&text, ";"))
        append_string(arena, ARRAY_PUSH(arena, &arguments), &text);
    ARRAY_PUSH(arena, &arguments);

    struct server_options options = given->server;
    char **environment = arena_alloc(arena, session->environment.count + 1, sizeof *environment);
    options.environment = environment;
    options.terminal = session->terminal;
    options.working_folder = session->working_folder
                                 ? session->working_folder
                                 : arena_printf(arena, "/proc/%d/cwd", given->gdb_pid);
    if (arena->failed) {
        error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < session->environment.count; i++)
        environment[i] = session->environment.items[i];

    char **program = &arguments.items[0];
    if (*program && (!**program || strcmp(*program, given->stand_in) == 0))
        *program = (char *)session->program;
    if (!*program) {
        error_set(error, "no program was named; start with 'igcdbg gdb python'");
        return NULL;
    }
    return server_start(&options, arguments.items, error);
}

void process_start(struct session *session, const char *text)
{
    end_process(session);
    launched_deinit(&session->launched);
    struct arena arena = {0};
    struct error error;
    struct server *server = start_server(session, text, &arena, &error);
    arena_deinit(&arena);
    if (!server) {
        /* Older GDBs drop the text of an error reply. */
        error_context(&error, "igcdbg");
        text_print(stderr, error.message);
        fputc('\n', stderr);
        buffer_puts(&session->reply, "E01");
        return;
    }
    session->process = (struct process){.server = server, .pid = server_program_pid(server)};
    session_report_stop(session, HOST_THREAD, GDB_SIGNAL_TRAP, "");
}

void process_kill(struct session *session, const char *text)
{
    (void)text;
    end_process(session);
    buffer_puts(&session->reply, "OK");
}

void process_continue(struct session *session, enum gdb_signal signal)
{
    struct process *process = &session->process;
    if (process->is_paused)
        server_signal(process->server, SIGCONT);
    process->is_paused = false;
    if ((size_t)signal < COUNT_OF(host_signals) && host_signals[signal])
        server_signal(process->server, host_signals[signal]);
}

static unsigned gdb_signal_for(int host_signal)
{
    for (unsigned i = 1; i < COUNT_OF(host_signals); i++)
        if (host_signals[i] == host_signal)
            return i;
    return GDB_SIGNAL_UNKNOWN;
}

static void report_end(struct session *session, int status)
{
    bool exited = WIFEXITED(status);
    buffer_printf(&session->reply, "%c%02x;process:%x", exited ? 'W' : 'X',
                  exited ? (unsigned)WEXITSTATUS(status) : gdb_signal_for(WTERMSIG(status)),
                  (unsigned)session->process.pid);
    end_process(session);
    session->launched.is_complete = true;
    session->stops_in_first_kernel = false;
}

static void begin_launch(struct session *session, const struct launch *launch)
{
    struct process *process = &session->process;
    const struct loaded_kernel *kernel = launch->kernel;
    struct error error;
    const struct model *model = symbols_load(&process->symbols, kernel, &error);
    if (model && error.message[0])
        connection_print(&session->connection, "igcdbg: a kernel runs without symbols: %s\n",
                         error.message);
    if (!breakpoints_select_code(&session->breakpoints, kernel->address, kernel->code_size))
        error_no_memory(&error);
    else if (model)
        process->execution = execution_create(launch, model, &error);
    if (!process->execution) {
        connection_print(&session->connection, "igcdbg: %s\n", error.message);
        server_finish_launch(process->server, &error);
        return;
    }
    history_init(&process->history, process->execution, session->history_limit);
    process->stopped_lane = (struct lane){0};
    session->watchpoints.launch_number++;
    launched_add(&session->launched, kernel->id, model);
    const struct model_scope *function = model_function_at(model, launch->setup.entry);
    if (session->stops_in_first_kernel && function && function->file) {
        process->goal = (struct goal){.is_set = true, .offset = function->prologue_end};
        session->stops_in_first_kernel = false;
    }
}

/* False if the reply has been made. */
static bool handle_event(struct session *session)
{
    struct process *process = &session->process;
    struct server_event event;
    struct error error;
    if (!server_wait(process->server, session->connection.descriptor, &event, &error)) {
        connection_print(&session->connection, "igcdbg: %s\n", error.message);
        event = (struct server_event){.kind = SERVER_PROGRAM_ENDED, .wait_status = SIGKILL};
    }
    switch (event.kind) {
    case SERVER_LAUNCH:
        begin_launch(session, event.launch);
        return true;
    case SERVER_KERNEL_UNLOADED:
        symbols_unload(&process->symbols, event.kernel_id);
        return true;
    case SERVER_PROGRAM_ENDED:
        report_end(session, event.wait_status);
        return false;
    default:
        return true;
    }
}

bool process_await_launch(struct session *session)
{
    struct process *process = &session->process;
    while (!process->execution) {
        if (connection_interrupted(&session->connection)) {
            server_signal(process->server, SIGSTOP);
            process->is_paused = true;
            session_report_stop(session, HOST_THREAD, GDB_SIGNAL_INT, "");
            return false;
        }
        if (!handle_event(session))
            return false;
    }
    if (!breakpoints_find(&session->breakpoints, ADDRESS_JIT_HOOK) ||
        !symbols_announce(&process->symbols, &session->breakpoints))
        return true;
    process->is_in_jit_hook = true;
    session_report_stop(session, HOST_THREAD, GDB_SIGNAL_TRAP, "swbreak:;");
    return false;
}

void process_finish_launch(struct session *session, const struct error *failure)
{
    struct process *process = &session->process;
    threads_forget(&process->threads);
    watchpoints_clear_hits(&session->watchpoints);
    shadows_end_launch(process->shadows);
    history_deinit(&process->history);
    execution_destroy(process->execution);
    process->execution = NULL;
    server_finish_launch(process->server, failure);
}
