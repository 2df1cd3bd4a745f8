#include "debugger/gdb/stops.h"

#include <inttypes.h>
#include <stdio.h>

#include "debugger/gdb/view.h"
#include "runtime/checks/report.h"

void stops_report(struct session *session, struct lane lane, enum gdb_signal signal,
                  const char *reason)
{
    struct process *process = &session->process;
    process->execution->threads[lane.thread].reported |= lane_bit(lane);
    process->stopped_lane = lane;
    session_report_stop(session, threads_id_for(&process->threads, lane), signal, reason);
}

enum gdb_signal stops_note_fault(struct session *session, const struct emu_fault *fault)
{
    static const enum gdb_signal signals[] = {
        [EMU_FAULT_INSTRUCTION] = GDB_SIGNAL_ILL,
        [EMU_FAULT_ACCESS] = GDB_SIGNAL_SEGV,
        [EMU_FAULT_DEADLOCK] = GDB_SIGNAL_ABRT,
    };
    struct process *process = &session->process;
    const struct execution *execution = process->execution;
    process->has_fault = true;
    report_fault(execution->launch, execution->group_index,
                 execution->threads[fault->thread].emulated, fault, &process->fault);
    connection_print(&session->connection, "igcdbg: %s\n", process->fault.message);
    process->execution->threads[fault->thread].reported = UINT32_MAX;
    return (size_t)fault->kind < COUNT_OF(signals) ? signals[fault->kind] : GDB_SIGNAL_ABRT;
}

void stops_report_fault(struct session *session, const struct emu_fault *fault)
{
    stops_report(session, (struct lane){fault->thread, fault->lane},
                 stops_note_fault(session, fault), "");
}

/* GDB shows where the work item is afterwards, which may be another line. */
static void describe_hit(struct session *session, const struct watch_hit *hit, struct lane lane,
                         unsigned others)
{
    const struct execution *execution = session->process.execution;
    const struct model_line *line = model_line_at(execution->model, hit->offset);
    buffer_puts(&session->note, hit->writes ? "[Written by " : "[Read by ");
    threads_describe_item(execution, lane, &session->note);
    if (others)
        buffer_printf(&session->note, " and %u more", others);
    if (line)
        buffer_printf(&session->note, " at %s:%" PRIu32, line->file->name, line->line);
    buffer_puts(&session->note, "]\n");
}

/* GDB compares values to tell whether a write is worth a stop, so one report of a write is enough.
 * But it hears of an expression with local variables only from the thread that they belong to. */
static void report_hit(struct session *session, struct watchpoint *watchpoint)
{
    static const char *const names[] = {
        [WATCH_WRITES] = "watch", [WATCH_READS] = "rwatch", [WATCH_ACCESSES] = "awatch"};
    struct watch_hit *hit = &watchpoint->hit;
    struct lane lane = {hit->thread, hit->first_lane}, told = watchpoint->owner;
    unsigned others = 0;
    if (watchpoint->kind == WATCH_WRITES) {
        others = (unsigned)__builtin_popcount(hit->lanes) - 1;
        told = hit->pending ? lane : told;
        hit->tells_owner = hit->pending && !lane_equals(lane, watchpoint->owner) &&
                           watchpoint_owner_is_running(&session->watchpoints, watchpoint,
                                                       session->process.execution);
        hit->pending = 0;
    } else {
        lane.index = (unsigned)__builtin_ctz(hit->pending);
        told = lane;
        hit->pending &= ~lane_bit(lane);
    }
    char reason[32];
    snprintf(reason, sizeof reason, "%s:%" PRIx64 ";", names[watchpoint->kind],
             watchpoint->address);
    stops_report(session, told, GDB_SIGNAL_TRAP, reason);
    describe_hit(session, hit, lane, others);
}

bool stops_report_watch(struct session *session)
{
    struct watchpoints *watchpoints = &session->watchpoints;
    for (size_t i = 0; watchpoints->has_hits && i < watchpoints->all.count; i++) {
        struct watchpoint *watchpoint = &watchpoints->all.items[i];
        if (watchpoint->is_inserted && (watchpoint->hit.pending || watchpoint->hit.tells_owner)) {
            report_hit(session, watchpoint);
            return true;
        }
    }
    watchpoints_clear_hits(watchpoints);
    return false;
}

struct lane stops_first_lane(const struct execution *execution, unsigned thread)
{
    uint32_t active = emu_thread_active_lanes(execution->threads[thread].emulated);
    return (struct lane){thread, active ? (unsigned)__builtin_ctz(active) : 0};
}

bool stops_find_breakpoint(const struct session *session, const struct breakpoints *breakpoints,
                           unsigned thread, uint32_t lanes, bool highest, struct lane *found)
{
    const struct emu_thread *arrived = session->process.execution->threads[thread].emulated;
    uint32_t offset = emu_thread_ip(arrived);
    if (offset >= breakpoints->code_size || !breakpoints->marks[offset / EMU_CODE_ALIGNMENT])
        return false;
    const struct breakpoint *breakpoint =
        breakpoints_find(breakpoints, breakpoints->code_address + offset);
    lanes &= emu_thread_active_lanes(arrived);
    if (lanes) {
        struct view view =
            view_of_lane(session, (struct lane){thread, (unsigned)__builtin_ctz(lanes)});
        lanes = view_may_stop_at(&view, breakpoint, lanes);
    }
    if (lanes)
        *found = (struct lane){
            thread, (unsigned)(highest ? 31 - __builtin_clz(lanes) : __builtin_ctz(lanes))};
    return lanes;
}
