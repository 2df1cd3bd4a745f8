/* Runs the threads that GDB resumes, one at a time, until one of them stops. This GDB leaves its
 * breakpoints in place, so a thread passes the one at which it was last reported. */
#include <stdlib.h>

#include "debugger/gdb/process.h"
#include "debugger/gdb/stops.h"
#include "debugger/oneapi/oneapi.h"

/* Instructions in a thread's turn, and between looks for Ctrl-C. */
enum {
    TURN_LENGTH = 1 << 18
};

struct action {
    bool resumes, steps;
    /* A step goes on while the thread is in this range. */
    uint64_t range_begin, range_end;
};

struct run {
    struct oneapi *oneapi;
    struct execution *execution;
    /* For each hardware thread. */
    struct action *actions;
    uint64_t turn_left;
};

void oneapi_report_stop(struct oneapi *oneapi, uint32_t id, enum gdb_signal signal,
                        const char *reason)
{
    struct session *session = oneapi->session;
    struct buffer *reply = &session->reply;
    buffer_truncate(reply, 0);
    if (oneapi_thread(oneapi, id)) {
        buffer_printf(reply, "T%02x%s", signal, reason);
        if (oneapi->has_own_descriptions)
            buffer_printf(reply, "tdesc:%x;", oneapi->grf_count);
        buffer_puts(reply, "thread:");
        session_put_thread(session, id);
        buffer_puts(reply, ";");
    } else {
        buffer_puts(reply, "U");
        session_put_thread(session, id);
    }
    session->selected_thread = id;
    buffer_truncate(&session->last_stop, 0);
    buffer_append(&session->last_stop, reply->data, reply->size);
}

/* The first action that names the thread, or no thread, is its own. */
static struct action find_action(const char *text, uint32_t id, enum gdb_signal *signal)
{
    do {
        char letter = *text;
        struct action action = {.resumes = true, .steps = letter != 'c' && letter != 'C'};
        text += letter != '\0';
        uint64_t number =
            letter == 'C' || letter == 'S' || letter == 'r' ? packet_take_number(&text) : 0;
        if (packet_take(&text, ",")) {
            action.range_begin = number;
            action.range_end = packet_take_number(&text);
        } else if (number) {
            *signal = number;
        }
        uint32_t named = packet_take(&text, ":") ? session_take_thread(&text) : 0;
        if (letter && (!named || named == id))
            return action;
    } while (packet_take(&text, ";"));
    return (struct action){0};
}

static bool stop(struct run *run, unsigned thread, enum gdb_signal signal, const char *reason)
{
    run->execution->threads[thread].reported = UINT32_MAX;
    run->oneapi->favourite = thread;
    if (run->oneapi->stepping_thread == thread + 1)
        run->oneapi->stepping_thread = 0;
    oneapi_report_stop(run->oneapi, thread + 1, signal, reason);
    return true;
}

static bool stop_at_fault(struct run *run, const struct emu_fault *fault)
{
    return stop(run, fault->thread, stops_note_fault(run->oneapi->session, fault), "");
}

static bool may_run(const struct run *run, unsigned thread)
{
    return thread < run->execution->thread_count && run->actions[thread].resumes &&
           !run->execution->threads[thread].has_yielded &&
           execution_state(run->execution, thread) == EMU_THREAD_READY;
}

/* A thread that is stepped goes first, then the one that stopped last, then the lowest. So another
 * thread interrupts a "next" only where a barrier makes it. */
static bool choose_thread(struct run *run, unsigned *chosen)
{
    unsigned count = run->execution->thread_count;
    for (unsigned round = 0; round < 2; round++) {
        for (*chosen = 0; *chosen < count; ++*chosen)
            if (run->actions[*chosen].steps && may_run(run, *chosen))
                return true;
        if (may_run(run, *chosen = run->oneapi->favourite))
            return true;
        for (*chosen = 0; *chosen < count; ++*chosen)
            if (may_run(run, *chosen))
                return true;
        for (unsigned i = 0; i < count; i++)
            run->execution->threads[i].has_yielded = false;
    }
    return false;
}

static bool is_at_breakpoint(const struct run *run, unsigned thread)
{
    const struct breakpoints *breakpoints = &run->oneapi->session->breakpoints;
    const struct emu_thread *emulated = run->execution->threads[thread].emulated;
    uint32_t offset = emu_thread_ip(emulated);
    return offset < breakpoints->code_size && breakpoints->marks[offset / EMU_CODE_ALIGNMENT];
}

static bool has_left_range(const struct run *run, unsigned thread)
{
    const struct action *action = &run->actions[thread];
    uint64_t pc = ONEAPI_HEAP_BASE + run->execution->launch->kernel->address +
                  emu_thread_ip(run->execution->threads[thread].emulated);
    return pc < action->range_begin || pc >= action->range_end;
}

static bool is_awaited(const struct run *run)
{
    for (unsigned i = 0; i < run->execution->thread_count; i++)
        if ((run->actions[i].steps || i == run->oneapi->favourite) &&
            execution_state(run->execution, i) == EMU_THREAD_AT_BARRIER)
            return true;
    return false;
}

/* Like all that follow, it returns true once the reply is made. */
static bool take_turn(struct run *run, unsigned thread)
{
    struct session *session = run->oneapi->session;
    if (!run->execution->threads[thread].reported && is_at_breakpoint(run, thread))
        return stop(run, thread, GDB_SIGNAL_TRAP, "swbreak:;");
    bool steps = run->actions[thread].steps;
    /* The others run only as far as they must to let the user's thread through a barrier. */
    uint64_t budget = steps || is_awaited(run) ? 1 : run->turn_left;
    struct emu_control control = {
        .budget = budget, .marks = session->breakpoints.marks, .leave_mark = true};
    struct emu_fault fault;
    enum emu_stop outcome = execution_run(run->execution, thread, &control, &fault);
    run->turn_left -= budget - control.budget;
    if (steps && !is_at_breakpoint(run, thread))
        run->oneapi->stepping_thread = thread + 1;
    if (outcome == EMU_STOP_FAULT)
        return stop_at_fault(run, &fault);
    if (steps && outcome != EMU_STOP_BARRIER &&
        (outcome == EMU_STOP_DONE || has_left_range(run, thread)))
        return stop(run, thread, GDB_SIGNAL_TRAP, "");
    if (run->turn_left > 0)
        return false;
    run->turn_left = outcome == EMU_STOP_DONE ? 1 : TURN_LENGTH;
    run->execution->threads[thread].has_yielded = true;
    return outcome != EMU_STOP_DONE && connection_interrupted(&session->connection) &&
           stop(run, thread, GDB_SIGNAL_INT, "");
}

/* No resumed thread is ready. A GPU would wait for ever here if others are held. */
static bool stop_if_held(struct run *run)
{
    struct execution *execution = run->execution;
    bool is_held = false;
    for (unsigned i = 0; i < execution->thread_count; i++)
        is_held |= execution_state(execution, i) == EMU_THREAD_READY;
    struct emu_fault fault;
    if (!is_held)
        return emu_group_run(execution->group, 1, &fault) == EMU_STOP_FAULT &&
               stop_at_fault(run, &fault);
    unsigned thread = 0;
    while (thread + 1 < run->oneapi->thread_count && !run->actions[thread].resumes)
        thread++;
    connection_print(&run->oneapi->session->connection,
                     "igcdbg: thread %u can go no further while scheduler-locking holds the rest\n",
                     thread + 1);
    oneapi_report_stop(run->oneapi, thread + 1, GDB_SIGNAL_INT, "");
    return true;
}

/* GDB takes up a step that was cut short by putting a breakpoint where the thread is. That must be
 * hit at once, even by a thread that waits at a barrier. */
static bool stop_unfinished_step(struct run *run)
{
    uint32_t id = run->oneapi->stepping_thread;
    if (!oneapi_thread(run->oneapi, id) || !run->actions[id - 1].resumes)
        return false;
    run->oneapi->stepping_thread = 0;
    return is_at_breakpoint(run, id - 1) && stop(run, id - 1, GDB_SIGNAL_TRAP, "swbreak:;");
}

static bool run_groups(struct run *run)
{
    struct execution *execution = run->execution;
    for (;;) {
        for (unsigned thread; choose_thread(run, &thread);)
            if (take_turn(run, thread))
                return true;
        if (stop_if_held(run))
            return true;
        run->oneapi->favourite = 0;
        if (execution->group_index + 1 == execution->launch->group_total)
            return false;
        execution_start_group(execution, execution->group_index + 1);
    }
}

static bool run_launch(struct oneapi *oneapi, const char *request)
{
    struct session *session = oneapi->session;
    struct run run = {oneapi, session->process.execution, .turn_left = TURN_LENGTH};
    enum gdb_signal signal;
    run.actions = calloc(oneapi->thread_count, sizeof *run.actions);
    if (!run.actions) {
        buffer_puts(&session->reply, "E01");
        return true;
    }
    for (unsigned i = 0; i < oneapi->thread_count; i++)
        run.actions[i] = find_action(request, i + 1, &signal);
    bool has_stopped = stop_unfinished_step(&run) || run_groups(&run);
    free(run.actions);
    return has_stopped;
}

static void report_libraries(struct oneapi *oneapi)
{
    oneapi->is_loading = true;
    oneapi_report_stop(oneapi, oneapi->resumed_thread, GDB_SIGNAL_NONE, "");
    buffer_puts(&oneapi->session->reply, ";library");
}

/* The reply tells of the program's end. A GPU's driver unloads the kernels first, which is when
 * swapped files are removed. GDB warns of each unload, so other sessions are spared that. */
static void report_end(struct oneapi *oneapi, int pid)
{
    struct session *session = oneapi->session;
    if (session->options->dialect != STUB_ONEAPI_UNREPAIRED || !oneapi->libraries.count) {
        oneapi_reset(oneapi);
        return;
    }
    buffer_append(&oneapi->end, session->reply.data, session->reply.size);
    while (oneapi->libraries.count)
        oneapi_drop_library(oneapi, 0);
    session->process.pid = pid;
    report_libraries(oneapi);
}

/* When a script's breakpoint commands continue, GDB afterwards gives their thread its old lane
 * back, even if it has stopped in another since. So the swap's catchpoints get a thread that never
 * works. GDB numbers threads as it meets them, which is why each comes with an empty event. */
static bool introduce_thread(struct oneapi *oneapi, const char *request)
{
    const struct session *session = oneapi->session;
    enum gdb_signal signal;
    if (session->options->dialect != STUB_ONEAPI_UNREPAIRED ||
        oneapi->thread_count > session->process.execution->thread_count ||
        !find_action(request, oneapi->thread_count + 1, &signal).resumes)
        return false;
    oneapi->resumed_thread = ++oneapi->thread_count;
    report_libraries(oneapi);
    return true;
}

/* Tells GDB of the launch's threads, and of a change to the library list if there is one. */
static bool announce(struct oneapi *oneapi)
{
    struct session *session = oneapi->session;
    const struct emu_setup *setup = &session->process.execution->launch->setup;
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
    for (size_t i = 0; i < oneapi->libraries.count; i++) {
        if (!oneapi->libraries.items[i].is_acknowledged)
            connection_print(&oneapi->session->connection,
                             "igcdbg: GDB did not acknowledge a kernel; a GPU would hang here\n");
        oneapi->libraries.items[i].is_acknowledged = true;
    }
}

void oneapi_resume(struct oneapi *oneapi, const char *text)
{
    struct session *session = oneapi->session;
    struct process *process = &session->process;
    int pid = process->pid;
    if (!process->server) {
        buffer_puts(&session->reply, oneapi->end.size ? buffer_text(&oneapi->end) : "E01");
        oneapi_reset(oneapi);
        return;
    }
    enum gdb_signal signal = GDB_SIGNAL_NONE;
    oneapi->resumed_thread = 1;
    for (uint32_t id = 1; id <= oneapi->thread_count; id++)
        if (find_action(text, id, &signal).resumes)
            oneapi->resumed_thread = id;
    /* A thread's signal is never the program's. */
    process_continue(session, process->execution ? GDB_SIGNAL_NONE : signal);
    if (process->has_fault && signal != GDB_SIGNAL_NONE)
        process_finish_launch(session, &process->fault);
    process->has_fault = oneapi->is_loading = false;
    check_acknowledgements(oneapi);
    while (process_await_launch(session)) {
        if (introduce_thread(oneapi, text) || announce(oneapi) || run_launch(oneapi, text))
            return;
        process_finish_launch(session, NULL);
    }
    if (process->server)
        oneapi_report_stop(oneapi, oneapi->resumed_thread, GDB_SIGNAL_INT, "");
    else
        report_end(oneapi, pid);
}
