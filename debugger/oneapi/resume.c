/* The "vCont" packet, and the events that it ends in: a thread's stop, a change to the library
 * list, or the end of the program. */
#include <stdlib.h>

#include "debugger/oneapi/oneapi.h"

void oneapi_report_stop(struct oneapi *oneapi, uint32_t id, enum gdb_signal signal,
                        const char *reason)
{
    struct buffer *reply = &oneapi->remote->reply;
    buffer_truncate(reply, 0);
    if (oneapi_thread(oneapi, id)) {
        buffer_printf(reply, "T%02x%s", signal, reason);
        if (oneapi->has_own_descriptions)
            buffer_printf(reply, "tdesc:%x;", oneapi->grf_count);
        buffer_puts(reply, "thread:");
        remote_put_thread(oneapi->remote, id);
        buffer_puts(reply, ";");
    } else {
        buffer_puts(reply, "U");
        remote_put_thread(oneapi->remote, id);
    }
    remote_keep_stop(oneapi->remote, id);
}

/* The first action that names the thread, or no thread, is its own. */
static struct thread_action find_action(const char *text, uint32_t id, enum gdb_signal *signal)
{
    do {
        char letter = *text;
        struct thread_action action = {
            .runs = true,
            .step.kind = letter != 'c' && letter != 'C' ? STEP_INSTRUCTION : STEP_NONE};
        text += letter != '\0';
        uint64_t number =
            letter == 'C' || letter == 'S' || letter == 'r' ? packet_take_number(&text) : 0;
        if (packet_take(&text, ",")) {
            action.step.begin = number - ONEAPI_HEAP_BASE;
            action.step.end = packet_take_number(&text) - ONEAPI_HEAP_BASE;
        } else if (number) {
            *signal = number;
        }
        uint32_t named = packet_take(&text, ":") ? packet_take_thread(&text) : 0;
        if (letter && (!named || named == id))
            return action;
    } while (packet_take(&text, ";"));
    return (struct thread_action){0};
}

/* GDB takes up a step that another thread's stop has cut short by putting a breakpoint where the
 * thread is. That must be hit at once, even by a thread that waits at a barrier. */
static bool stop_unfinished_step(struct oneapi *oneapi, const struct thread_action *actions,
                                 struct stop *stop)
{
    uint32_t id = oneapi->stepping_thread;
    const struct emu_thread *thread = oneapi_thread(oneapi, id);
    if (!thread || !actions[id - 1].runs)
        return false;
    oneapi->stepping_thread = 0;
    if (!breakpoints_mark(&oneapi->debugger->breakpoints, emu_thread_ip(thread)))
        return false;
    *stop = debugger_stop_in(oneapi->debugger, (struct lane){id - 1, 0}, STOP_BREAKPOINT);
    return true;
}

static void report_thread_stop(struct oneapi *oneapi, const struct thread_action *actions,
                               const struct stop *stop)
{
    uint32_t id = stop->lane.thread + 1;
    if (stop->reason == STOP_HELD) {
        /* A GPU would wait for ever here. */
        while (id < oneapi->thread_count && !actions[id - 1].runs)
            id++;
        connection_print(
            &oneapi->remote->connection,
            "igcdbg: thread %u can go no further while scheduler-locking holds the rest\n", id);
    } else if (oneapi->stepping_thread == id) {
        oneapi->stepping_thread = 0;
    }
    oneapi_report_stop(oneapi, id, remote_announce_stop(oneapi->remote, stop),
                       stop->reason == STOP_BREAKPOINT ? "swbreak:;" : "");
}

/* Like those that follow, it returns true once the reply is made. */
static bool run_launch(struct oneapi *oneapi, const char *request)
{
    struct thread_action *actions = calloc(oneapi->thread_count, sizeof *actions);
    if (!actions) {
        remote_put_status(oneapi->remote, false);
        return true;
    }
    for (unsigned i = 0; i < oneapi->thread_count; i++)
        actions[i] = find_action(request, i + 1, &(enum gdb_signal){0});
    struct stop stop;
    if (!stop_unfinished_step(oneapi, actions, &stop))
        stop = debugger_run_threads(oneapi->debugger, actions);
    for (unsigned i = 0; i < oneapi->thread_count; i++)
        if (actions[i].has_stepped)
            oneapi->stepping_thread = i + 1;
    if (stop.reason != STOP_LAUNCH_END)
        report_thread_stop(oneapi, actions, &stop);
    free(actions);
    return stop.reason != STOP_LAUNCH_END;
}

static void report_libraries(struct oneapi *oneapi)
{
    oneapi->is_loading = true;
    oneapi_report_stop(oneapi, oneapi->resumed_thread, GDB_SIGNAL_NONE, "");
    buffer_puts(&oneapi->remote->reply, ";library");
}

/* The reply tells of the program's end. A GPU's driver unloads the kernels first, which is when
 * swapped files are removed. GDB warns of each unload, so other sessions are spared that. */
static void report_end(struct oneapi *oneapi)
{
    if (oneapi->remote->options->dialect != STUB_ONEAPI_UNREPAIRED || !oneapi->libraries.count) {
        oneapi_reset(oneapi);
        return;
    }
    buffer_append(&oneapi->end, oneapi->remote->reply.data, oneapi->remote->reply.size);
    while (oneapi->libraries.count)
        oneapi_drop_library(oneapi, 0);
    report_libraries(oneapi);
}

/* When a script's breakpoint commands continue, GDB afterwards gives their thread its old lane
 * back, even if it has stopped in another since. So the swap's catchpoints get a thread that never
 * works. GDB numbers threads as it meets them, which is why each comes with an empty event. */
static bool introduce_thread(struct oneapi *oneapi, const char *request)
{
    enum gdb_signal signal;
    if (oneapi->remote->options->dialect != STUB_ONEAPI_UNREPAIRED ||
        oneapi->thread_count > oneapi->debugger->execution->thread_count ||
        !find_action(request, oneapi->thread_count + 1, &signal).runs)
        return false;
    oneapi->resumed_thread = ++oneapi->thread_count;
    report_libraries(oneapi);
    return true;
}

/* Tells GDB of the launch's threads, and of a change to the library list if there is one. */
static bool announce(struct oneapi *oneapi)
{
    const struct emu_setup *setup = &oneapi->debugger->execution->launch->setup;
    if (setup->thread_count > oneapi->thread_count)
        oneapi->thread_count = setup->thread_count;
    if (!oneapi_update_libraries(oneapi)) {
        oneapi->grf_count = setup->grf_count;
        oneapi->has_own_descriptions |= setup->grf_count != ONEAPI_USUAL_GRF_COUNT;
        return false;
    }
    report_libraries(oneapi);
    return true;
}

/* A GPU's driver holds the program until GDB has acknowledged each library. */
static void check_acknowledgements(struct oneapi *oneapi)
{
    FOR_EACH (library, &oneapi->libraries) {
        if (!library->is_acknowledged)
            connection_print(&oneapi->remote->connection,
                             "igcdbg: GDB did not acknowledge a kernel; a GPU would hang here\n");
        library->is_acknowledged = true;
    }
}

void oneapi_resume(struct oneapi *oneapi, const char *text)
{
    if (!oneapi->remote->inferior.server) {
        buffer_puts(&oneapi->remote->reply, oneapi->end.size ? buffer_text(&oneapi->end) : "E01");
        oneapi_reset(oneapi);
        return;
    }
    enum gdb_signal signal = GDB_SIGNAL_NONE;
    oneapi->resumed_thread = 1;
    for (uint32_t id = 1; id <= oneapi->thread_count; id++)
        if (find_action(text, id, &signal).runs)
            oneapi->resumed_thread = id;
    remote_deliver_signal(oneapi->remote, signal);
    oneapi->is_loading = false;
    check_acknowledgements(oneapi);
    enum inferior_event event;
    while ((event = remote_await_launch(oneapi->remote)) == INFERIOR_LAUNCH) {
        if (introduce_thread(oneapi, text) || announce(oneapi) || run_launch(oneapi, text))
            return;
        inferior_finish_launch(&oneapi->remote->inferior);
    }
    if (event == INFERIOR_PAUSED)
        oneapi_report_stop(oneapi, oneapi->resumed_thread, GDB_SIGNAL_INT, "");
    else
        report_end(oneapi);
}
