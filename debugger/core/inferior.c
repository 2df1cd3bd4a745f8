#include "debugger/core/inferior.h"

#include <stdlib.h>

#include "debugger/core/image-variables.h"
#include "debugger/core/stops.h"

void inferior_end(struct inferior *inferior)
{
    debugger_reset(&inferior->debugger);
    if (inferior->server)
        server_destroy(inferior->server);
    inferior->server = NULL;
    inferior->is_paused = false;
    FOR_EACH (kernel, &inferior->kernels)
        model_destroy(kernel->model);
    inferior->kernels.count = 0;
    open_dumps_deinit(&inferior->dumps);
    reporter_deinit(&inferior->reporter);
}

void inferior_deinit(struct inferior *inferior)
{
    inferior_end(inferior);
    free(inferior->kernels.items);
    launched_deinit(&inferior->launched);
}

bool inferior_start(struct inferior *inferior, const struct server_options *options,
                    char *const arguments[], struct error *error)
{
    inferior_end(inferior);
    launched_deinit(&inferior->launched);
    inferior->server = server_start(options, arguments, error);
    return inferior->server;
}

void inferior_resume(struct inferior *inferior, int signal_number)
{
    if (inferior->is_paused)
        server_signal(inferior->server, SIGCONT);
    inferior->is_paused = false;
    if (signal_number)
        server_signal(inferior->server, signal_number);
}

static int compare_ids(const void *left, const void *right)
{
    const struct inferior_kernel *a = left, *b = right;
    return COMPARE(a->id, b->id);
}

const struct inferior_kernel *inferior_find_kernel(const struct inferior *inferior, uint64_t id)
{
    const struct inferior_kernel key = {.id = id};
    return inferior->kernels.count ? bsearch(&key, inferior->kernels.items, inferior->kernels.count,
                                             sizeof key, compare_ids)
                                   : NULL;
}

static void warn(const struct inferior *inferior, const struct error *error)
{
    const struct front_end *front_end = &inferior->debugger.front_end;
    front_end->warn(front_end->context, error->message);
}

static const struct model *load_model(struct inferior *inferior, const struct loaded_kernel *kernel,
                                      struct error *error)
{
    const struct inferior_kernel *known = inferior_find_kernel(inferior, kernel->id);
    if (known)
        return known->model;
    struct model *model = open_dumps_load_model(&inferior->dumps, kernel, error);
    if (!model) {
        error_context(error, "a kernel runs without symbols");
        warn(inferior, error);
        model = model_load(NULL, kernel->name, kernel->code, kernel->code_size, error);
    }
    if (!model || !ARRAY_APPEND(NULL, &inferior->kernels,
                                {kernel->id, kernel->address, kernel->program, model})) {
        model_destroy(model);
        error_no_memory(error);
        return NULL;
    }
    image_variables_describe(model, kernel->info);
    size_t count = inferior->kernels.count;
    if (count > 1 && inferior->kernels.items[count - 2].id > kernel->id)
        ARRAY_SORT(&inferior->kernels, compare_ids);
    launched_add(&inferior->launched, model);
    return model;
}

static void unload_model(struct inferior *inferior, uint64_t id)
{
    const struct inferior_kernel *kernel = inferior_find_kernel(inferior, id);
    open_dumps_forget_kernel(&inferior->dumps, id);
    reporter_forget_kernel(&inferior->reporter, id);
    if (!kernel)
        return;
    model_destroy(kernel->model);
    ARRAY_REMOVE(&inferior->kernels, (size_t)(kernel - inferior->kernels.items));
}

static bool has_requester_gone(void *server)
{
    server_keep_up(server);
    return server_launch_is_abandoned(server);
}

static bool is_suppressed(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    struct sieve *sieve = context;
    struct finding finding = finding_from_fault(sieve->launch->kernel->program, thread,
                                                emu_thread_group_number(thread), fault);
    return sieve_suppresses(sieve, &finding);
}

static const struct launch *guard_launch(struct inferior *inferior, const struct launch *launch)
{
    inferior->sieve = (struct sieve){&inferior->reporter, .launch = launch};
    inferior->guard = (struct emu_guard){&inferior->sieve, .forgive = is_suppressed};
    inferior->guarded = *launch;
    inferior->guarded.setup.guard = &inferior->guard;
    return &inferior->guarded;
}

static void tell_of_suppressed(const struct inferior *inferior)
{
    const struct front_end *front_end = &inferior->debugger.front_end;
    if (!inferior->reporter.suppressions)
        return;
    FOR_EACH (suppression, &inferior->reporter.suppressions->all) {
        if (!suppression->count)
            continue;
        SCOPED(buffer) text = {0};
        reporter_put_suppressed(suppression, false, &text);
        front_end->warn(front_end->context, buffer_text(&text));
    }
}

static void begin_launch(struct inferior *inferior, const struct launch *launch)
{
    struct error error;
    inferior->debugger.has_requester_gone = has_requester_gone;
    inferior->debugger.requester = inferior->server;
    inferior->debugger.nans.sieve = inferior->finds_nans ? &inferior->sieve : NULL;
    const struct model *model = load_model(inferior, launch->kernel, &error);
    if (model && debugger_begin_launch(&inferior->debugger, guard_launch(inferior, launch), model,
                                       inferior->history_limit, &error))
        return;
    warn(inferior, &error);
    server_finish_launch(inferior->server, &error);
}

/* False if the program has ended. */
static bool handle_event(struct inferior *inferior, int descriptor, int *wait_status)
{
    struct server_event event;
    struct error error;
    if (!server_wait(inferior->server, descriptor, &event, &error)) {
        warn(inferior, &error);
        event = (struct server_event){.kind = SERVER_PROGRAM_ENDED, .wait_status = SIGKILL};
    }
    if (event.kind == SERVER_LAUNCH)
        begin_launch(inferior, event.launch);
    else if (event.kind == SERVER_KERNEL_UNLOADED)
        unload_model(inferior, event.kernel_id);
    *wait_status = event.wait_status;
    return event.kind != SERVER_PROGRAM_ENDED;
}

enum inferior_event inferior_await_launch(struct inferior *inferior, int descriptor,
                                          int *wait_status)
{
    while (!inferior->debugger.execution) {
        if (stops_is_interrupted(&inferior->debugger)) {
            server_signal(inferior->server, SIGSTOP);
            inferior->is_paused = true;
            return INFERIOR_PAUSED;
        }
        if (!handle_event(inferior, descriptor, wait_status)) {
            tell_of_suppressed(inferior);
            inferior_end(inferior);
            return INFERIOR_ENDED;
        }
    }
    return INFERIOR_LAUNCH;
}

void inferior_finish_launch(struct inferior *inferior)
{
    struct debugger *debugger = &inferior->debugger;
    static const struct error ended = {"the program has ended"};
    const struct error *failure = debugger->has_fault      ? &debugger->fault
                                  : debugger->is_abandoned ? &ended
                                                           : NULL;
    debugger_end_launch(debugger);
    server_finish_launch(inferior->server, failure);
}
