#include "debugger/core/debugger.h"

void debugger_reset(struct debugger *debugger)
{
    debugger_end_launch(debugger);
    breakpoints_deinit(&debugger->breakpoints);
    watchpoints_deinit(&debugger->watchpoints);
    size_t tracked = debugger->tracking.first_index + debugger->tracking.all.count;
    tracking_deinit(&debugger->tracking);
    *debugger =
        (struct debugger){.front_end = debugger->front_end, .tracking.first_index = tracked};
}

bool debugger_begin_launch(struct debugger *debugger, const struct launch *launch,
                           const struct model *model, size_t history_limit, struct error *error)
{
    const struct loaded_kernel *kernel = launch->kernel;
    if (!breakpoints_select_code(&debugger->breakpoints, kernel->address, kernel->code_size))
        return error_no_memory(error);
    debugger->execution = execution_create(launch, model, error);
    if (!debugger->execution)
        return false;
    history_init(&debugger->history, debugger->execution, history_limit);
    debugger->stopped_lane = (struct lane){0};
    debugger->watchpoints.launch_number++;
    return true;
}

void debugger_end_launch(struct debugger *debugger)
{
    watchpoints_clear_hits(&debugger->watchpoints);
    debugger->watchpoints.result = NULL;
    tracking_end_launch(&debugger->tracking);
    nan_stops_deinit(&debugger->nans);
    history_deinit(&debugger->history);
    execution_destroy(debugger->execution);
    debugger->execution = NULL;
    debugger->has_fault = debugger->is_abandoned = false;
}

bool debugger_write(struct debugger *debugger, const struct storage *storage, const void *bytes,
                    size_t size)
{
    /* Global memory has no thread, so its change belongs to the moment of the stopped one. */
    struct storage timed = *storage;
    if (storage_is_in(storage, EMU_SPACE_GLOBAL))
        timed.thread = debugger->stopped_lane.thread;
    return !storage_is_copy(debugger->execution, storage) &&
           history_write(&debugger->history, &timed, bytes, size);
}

struct stop debugger_stop_in(struct debugger *debugger, struct lane lane, enum stop_reason reason)
{
    debugger->execution->threads[lane.thread].reported |= lane_bit(lane);
    debugger->stopped_lane = lane;
    return (struct stop){.reason = reason, .lane = lane};
}
