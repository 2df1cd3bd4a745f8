#include "debugger/core/stops.h"

#include "runtime/checks/report.h"
#include "runtime/protocol/trap.h"

void stops_prepare(struct debugger *debugger, bool is_backwards)
{
    if (debugger->is_going_backwards != is_backwards)
        watchpoints_clear_hits(&debugger->watchpoints);
    debugger->is_going_backwards = is_backwards;
    debugger->has_fault = false;
}

bool stops_is_interrupted(struct debugger *debugger)
{
    bool was_pending = debugger->is_interrupted;
    debugger->is_interrupted = false;
    return was_pending || debugger->front_end.is_interrupted(debugger->front_end.context);
}

bool stops_is_abandoned(struct debugger *debugger)
{
    debugger->is_abandoned |=
        debugger->has_requester_gone && debugger->has_requester_gone(debugger->requester);
    return debugger->is_abandoned;
}

struct stop stops_at_fault(struct debugger *debugger, const struct emu_fault *fault)
{
    struct execution *execution = debugger->execution;
    struct hardware_thread *thread = &execution->threads[fault->thread];
    watchpoints_clear_hits(&debugger->watchpoints);
    debugger->has_fault = true;
    report_fault(execution->launch, execution->group_index, thread->emulated, fault,
                 &debugger->fault);
    thread->reported = UINT32_MAX;
    struct stop stop =
        debugger_stop_in(debugger, (struct lane){fault->thread, fault->lane}, STOP_FAULT);
    enum trap_kind trap = trap_kind_at(fault->access.address);
    stop.fault_kind = fault->kind;
    stop.is_division = trap == TRAP_DIVISION;
    stop.is_misaligned = fault->violation == EMU_MISALIGNED || trap == TRAP_MISALIGNED_READ ||
                         trap == TRAP_MISALIGNED_WRITE;
    return stop;
}

static struct stop take_hit(struct debugger *debugger, struct watchpoint *watchpoint)
{
    struct watch_hit *hit = &watchpoint->hit;
    bool is_write = watchpoint->kind == WATCH_WRITES;
    struct lane lane = {hit->thread,
                        is_write ? hit->first_lane : (unsigned)__builtin_ctz(hit->pending)};
    hit->pending &= is_write ? 0 : ~lane_bit(lane);
    struct stop stop = debugger_stop_in(debugger, lane, STOP_WATCHPOINT);
    stop.watchpoint = watchpoint;
    stop.other_lanes = is_write ? (unsigned)__builtin_popcount(hit->lanes) - 1 : 0;
    return stop;
}

bool stops_take_watch_hit(struct debugger *debugger, struct stop *stop)
{
    struct watchpoints *watchpoints = &debugger->watchpoints;
    FOR_EACH (watchpoint, &watchpoints->all) {
        if (watchpoint->is_enabled && watchpoint->hit.pending) {
            *stop = take_hit(debugger, watchpoint);
            return true;
        }
    }
    watchpoints_clear_hits(watchpoints);
    return false;
}

uint32_t stops_allowed_lanes(const struct execution *execution, const struct motion *motion,
                             unsigned thread)
{
    return !motion->follows                    ? execution_stopping_lanes(execution, thread)
           : thread == motion->followed.thread ? lane_bit(motion->followed)
                                               : 0;
}

uint32_t stops_lanes_at_breakpoint(const struct debugger *debugger,
                                   const struct breakpoints *breakpoints, unsigned thread,
                                   uint32_t lanes)
{
    const struct emu_thread *arrived = debugger->execution->threads[thread].emulated;
    uint32_t offset = emu_thread_ip(arrived);
    if (!breakpoints_mark(breakpoints, offset))
        return 0;
    const struct buffer *condition =
        &breakpoints_find(breakpoints, breakpoints->code_address + offset)->condition;
    const struct front_end *front_end = &debugger->front_end;
    lanes &= emu_thread_active_lanes(arrived);
    return lanes && condition->size
               ? front_end->test_condition(front_end->context, condition, thread, lanes)
               : lanes;
}
