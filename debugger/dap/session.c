/* Reads requests and hands them out. There is one thread: while the program runs, the core calls
 * back between time slices, and requests are answered from there. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "debugger/dap/requests.h"

enum need {
    NEEDS_NOTHING,
    NEEDS_INITIALIZE,
    NEEDS_STOP,
};

static const struct command {
    const char *name;
    request_handler *handle;
    enum need need;
    /* Takes its place while the host is stopped. */
    request_handler *handle_on_host;
} commands[] = {
    {"initialize", setup_initialize, NEEDS_NOTHING, NULL},
    {"launch", setup_launch, NEEDS_INITIALIZE, NULL},
    {"configurationDone", setup_finish, NEEDS_INITIALIZE, NULL},
    {"terminate", setup_terminate, NEEDS_INITIALIZE, NULL},
    {"disconnect", setup_disconnect, NEEDS_NOTHING, NULL},
    {"setBreakpoints", breakpoints_on_lines, NEEDS_INITIALIZE, NULL},
    {"setFunctionBreakpoints", breakpoints_on_functions, NEEDS_INITIALIZE, NULL},
    {"setInstructionBreakpoints", breakpoints_on_instructions, NEEDS_INITIALIZE, NULL},
    {"setDataBreakpoints", breakpoints_on_data, NEEDS_INITIALIZE, NULL},
    {"setExceptionBreakpoints", breakpoints_on_exceptions, NEEDS_INITIALIZE, NULL},
    {"dataBreakpointInfo", breakpoints_describe_data, NEEDS_STOP, host_describe_data},
    {"continue", run_continue, NEEDS_STOP, host_continue},
    {"next", run_next, NEEDS_STOP, host_step},
    {"stepIn", run_step_in, NEEDS_STOP, host_step},
    {"stepOut", run_step_out, NEEDS_STOP, host_step},
    {"stepBack", run_step_back, NEEDS_STOP, host_refuse},
    {"reverseContinue", run_reverse_continue, NEEDS_STOP, host_refuse},
    {"pause", run_pause, NEEDS_INITIALIZE, NULL},
    {"exceptionInfo", run_describe_fault, NEEDS_STOP, host_forward},
    {"threads", stack_threads, NEEDS_INITIALIZE, host_forward},
    {"stackTrace", stack_trace, NEEDS_STOP, host_forward},
    {"scopes", stack_scopes, NEEDS_STOP, host_forward},
    {"source", stack_source, NEEDS_INITIALIZE, host_source},
    {"loadedSources", stack_loaded_sources, NEEDS_INITIALIZE, NULL},
    {"variables", variables_list, NEEDS_STOP, host_forward},
    {"evaluate", console_evaluate, NEEDS_STOP, host_forward},
    {"setVariable", console_set_variable, NEEDS_STOP, host_forward},
    {"setExpression", console_set_expression, NEEDS_STOP, host_forward},
    {"disassemble", machine_disassemble, NEEDS_STOP, host_refuse},
};

static json_t *dispatch(struct session *session, struct request *request)
{
    const struct command *command = commands;
    while (command < commands + COUNT_OF(commands) && strcmp(command->name, request->command) != 0)
        command++;
    if (command == commands + COUNT_OF(commands))
        return request_fail(request, "'%s' is not supported", request->command);
    if (command->need != NEEDS_NOTHING && !session->is_initialized)
        return request_fail(request, "'initialize' must come first");
    if (command->handle_on_host && host_is_shown(session))
        return command->handle_on_host(session, request);
    if (command->need == NEEDS_STOP && session->phase != PHASE_STOPPED)
        return request_fail(request, "the program is not stopped");
    return command->handle(session, request);
}

/* False if no whole message has come. */
static bool answer_one(struct session *session)
{
    SCOPED(request) request = {.command = ""};
    const char *text;
    size_t size;
    enum wire_outcome outcome = wire_take(&session->wire, &text, &size, &request.error);
    if (outcome == WIRE_INCOMPLETE)
        return false;
    request.has_failed = outcome == WIRE_REFUSED;
    if (!request.has_failed)
        request_parse(&request, text, size);
    editor_hold_events(&session->editor);
    json_t *body = request.has_failed ? NULL : dispatch(session, &request);
    if (request.arena.failed)
        request_fail(&request, "out of memory");
    editor_respond(&session->editor, &request, body);
    return true;
}

void session_serve(struct session *session)
{
    struct pollfd sources[] = {{session->options->input, POLLIN, 0},
                               {session->options->ending, POLLIN, 0}};
    output_forward(&session->output, false);
    host_serve(session);
    poll(sources, COUNT_OF(sources), 0);
    session->editor.has_left |=
        sources[1].revents || (sources[0].revents && !wire_read(&session->wire, sources[0].fd));
    while (!session->editor.has_left && answer_one(session)) {
    }
}

static bool watch(struct session *session, int descriptor, struct error *error)
{
    /* A regular file is refused, but there is never a wait for one. */
    return epoll_ctl(session->activity, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){.events = EPOLLIN}) == 0 ||
           errno == EPERM || error_errno(error, "cannot wait for the editor");
}

static bool is_interrupted(void *context)
{
    struct session *session = context;
    session_serve(session);
    bool pauses =
        session->wants_pause && (session->debugger->execution || !host_pause(&session->host));
    return pauses || session->wants_end || session->editor.has_left;
}

static uint32_t test_condition(void *context, const struct buffer *condition, unsigned thread,
                               uint32_t lanes)
{
    struct session *session = context;
    return session->is_quiet ? 0 : triggers_test(&session->triggers, condition, thread, lanes);
}

static void warn(void *context, const char *message)
{
    struct session *session = context;
    SCOPED(buffer) text = {0};
    buffer_printf(&text, "igcdbg: %s\n", message);
    editor_say(&session->editor, buffer_text(&text));
}

static bool open_session(struct session *session, struct error *error)
{
    host_init(&session->host);
    session->debugger = session->triggers.debugger = &session->inferior.debugger;
    session->debugger->front_end =
        (struct front_end){session, is_interrupted, test_condition, warn};
    if (!output_init(&session->output, &session->editor, error))
        return false;
    session->activity = epoll_create1(EPOLL_CLOEXEC);
    return watch(session, session->options->input, error) &&
           watch(session, session->options->ending, error) &&
           watch(session, session->output.pipes[0].ends[0], error) &&
           watch(session, session->output.pipes[1].ends[0], error);
}

static void close_session(struct session *session)
{
    inferior_deinit(&session->inferior);
    suppressions_deinit(&session->suppressions);
    triggers_deinit(&session->triggers);
    host_deinit(&session->host);
    sources_deinit(&session->sources);
    handles_clear(&session->handles);
    output_deinit(&session->output);
    wire_deinit(&session->wire);
    if (session->activity >= 0)
        close(session->activity);
}

bool dap_serve(const struct dap_options *options, struct error *error)
{
    struct session session = {options, .editor.output = options->output, .activity = -1};
    bool ok = open_session(&session, error);
    while (ok && !session.editor.has_left) {
        struct pollfd sources[] = {{session.activity, POLLIN, 0}, {options->input, POLLIN, 0}};
        if (session.wants_end && session.phase != PHASE_ENDED)
            run_end(&session, SIGKILL);
        else if (session.phase == PHASE_RUNNING)
            run_until_stop(&session);
        else if (poll(sources, COUNT_OF(sources), -1) > 0)
            session_serve(&session);
    }
    close_session(&session);
    return ok;
}
