/* The requests that begin and end a session. */
#include <unistd.h>

#include "debugger/dap/launch-arguments.h"
#include "debugger/dap/requests.h"

static const char *const capabilities[] = {
    "supportsClipboardContext",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsDisassembleRequest",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsInstructionBreakpoints",
    "supportsLoadedSourcesRequest",
    "supportsLogPoints",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsTerminateRequest",
};

json_t *setup_initialize(struct session *session, struct request *request)
{
    if (session->is_initialized)
        return request_fail(request, "'initialize' may come only once");
    if (strcmp(request_text(request, request->arguments, "pathFormat", "path"), "path") != 0)
        return request_fail(request, "'pathFormat' must be \"path\"");
    session->editor.lines_start_at_0 = request_denies(request, request->arguments, "linesStartAt1");
    session->editor.columns_start_at_0 =
        request_denies(request, request->arguments, "columnsStartAt1");
    if (request->has_failed)
        return NULL;
    session->is_initialized = true;
    editor_event(&session->editor, "initialized", NULL);
    json_t *body =
        json_pack("{so}", "exceptionBreakpointFilters", breakpoints_list_exception_filters());
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        json_object_set_new(body, capabilities[i], json_true());
    return body;
}

/* The program is started at once, so that a failure is that of its request, but none of its
 * launches is served before the breakpoints are set. */
static void run_when_ready(struct session *session)
{
    if (session->phase == PHASE_SETTING_UP && session->is_configured && session->inferior.server) {
        host_link_watch(&session->host.link, session->activity);
        run_begin(session, (struct move){0});
    }
}

static const char *path_in(const char *folder, const char *path, struct arena *arena)
{
    const char *joined = folder && *path != '/' ? arena_printf(arena, "%s/%s", folder, path) : NULL;
    return joined ? joined : path;
}

static bool listen_for_host(void *link, const char *session_folder, struct error *error)
{
    return host_link_listen(link, session_folder, error);
}

static bool read_suppressions(struct session *session, const struct launch_arguments *launch,
                              struct arena *arena, struct error *error)
{
    struct suppressions *suppressions = &session->suppressions;
    suppressions_deinit(suppressions);
    session->inferior.reporter.suppressions = suppressions;
    return (!launch->suppress ||
            suppressions_read(suppressions, path_in(launch->folder, launch->suppress, arena),
                              error)) &&
           (launch->omits_default_suppressions || suppressions_add_defaults(suppressions, error));
}

static bool start(struct session *session, struct launch_arguments *launch, struct arena *arena,
                  struct error *error)
{
    const struct dap_options *options = session->options;
    struct dap_capture capture = {.arguments = launch->words.items};
    if (!read_suppressions(session, launch, arena, error))
        return false;
    if (launch->replay &&
        !options->open_capture(options->context, path_in(launch->folder, launch->replay, arena),
                               &launch->device, &capture, error))
        return false;
    /* Python would say so too, but only once the session has begun. */
    if (launch->python && launch->program &&
        access(path_in(launch->folder, launch->program, arena), F_OK) != 0)
        return error_errno(error, "cannot open %s", launch->program);
    session->sources.captured = capture.sources;
    session->triggers.sources_have_moved = launch->replay;
    session->stops_on_entry = launch->stops_on_entry && !launch->only_runs;
    session->inferior.finds_nans = launch->finds_nans;
    session->only_runs = launch->only_runs;
    session->host.steps_in_libraries = launch->steps_in_libraries;
    host_link_close(&session->host.link);
    session->inferior.history_limit = launch->only_runs ? 0 : HISTORY_DEFAULT_LIMIT;
    const struct server_options server = {
        .device = launch->device,
        .device_library = options->device_library,
        .under_debugger = true,
        .full_debug_info = !launch->is_optimized && !launch->only_runs,
        .adds_line_tables = launch->finds_nans,
        .working_folder = launch->folder,
        .streams = session->output.streams,
        .environment = launch->environment.items,
        .prepare = launch->only_runs ? NULL : listen_for_host,
        .context = &session->host.link,
    };
    return inferior_start(&session->inferior, &server, capture.arguments, error);
}

json_t *setup_launch(struct session *session, struct request *request)
{
    struct launch_arguments launch;
    struct error error;
    request->tells_user = true;
    if (session->inferior.server || session->phase != PHASE_SETTING_UP)
        return request_fail(request, "a session has only one launch");
    if (!launch_arguments_read(request, &launch))
        return NULL;
    if (!start(session, &launch, &request->arena, &error))
        return request_fail_with(request, &error);
    const char *name = launch.replay ? launch.replay : launch.program;
    editor_event(&session->editor, "process",
                 json_pack("{ss si sb ss}", "name", name ? name : launch.python, "systemProcessId",
                           server_program_pid(session->inferior.server), "isLocalProcess", true,
                           "startMethod", "launch"));
    run_when_ready(session);
    return NULL;
}

json_t *setup_finish(struct session *session, struct request *request)
{
    (void)request;
    session->is_configured = true;
    run_when_ready(session);
    return NULL;
}

json_t *setup_terminate(struct session *session, struct request *request)
{
    (void)request;
    session->wants_end = true;
    return NULL;
}

/* The program has no GPU without us, so it cannot be left running. */
json_t *setup_disconnect(struct session *session, struct request *request)
{
    (void)request;
    session->editor.has_left = true;
    return NULL;
}
