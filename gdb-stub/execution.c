#include "gdb-stub/execution.h"

#include <stdlib.h>

struct execution *execution_create(const struct launch *launch, const struct model *model,
                                   struct error *error)
{
    struct execution *execution =
        calloc(1, sizeof *execution + launch->setup.thread_count * sizeof execution->threads[0]);
    if (!execution) {
        error_no_memory(error);
        return NULL;
    }
    execution->launch = launch;
    execution->model = model;
    execution->group = emu_group_create(&launch->setup, error);
    if (!execution->group) {
        execution_destroy(execution);
        return NULL;
    }
    execution_start_group(execution, 0);
    return execution;
}

void execution_destroy(struct execution *execution)
{
    if (!execution)
        return;
    for (unsigned i = 0; i < execution->launch->setup.thread_count; i++)
        buffer_deinit(&execution->threads[i].callers);
    emu_group_destroy(execution->group);
    free(execution);
}

void execution_start_group(struct execution *execution, uint64_t index)
{
    launch_start_group(execution->launch, execution->group, index);
    execution->group_index = index;
    execution->thread_count = emu_group_thread_count(execution->group);
    for (unsigned i = 0; i < execution->thread_count; i++) {
        struct hardware_thread *thread = &execution->threads[i];
        thread->emulated = emu_group_thread(execution->group, i);
        thread->reported = 0;
        thread->has_yielded = false;
        buffer_truncate(&thread->callers, 0);
    }
}

enum {
    FILE_COUNT = EMU_FILE_ACCUMULATORS + 1
};

/* Where a register file begins in a caller's copy; FILE_COUNT gives the copy's size. */
static size_t file_offset(struct emu_thread *thread, unsigned file)
{
    size_t offset = 0;
    for (unsigned before = 0; before < file; before++) {
        size_t size;
        emu_thread_registers(thread, before, &size);
        offset += size;
    }
    return offset;
}

static void save_caller(struct hardware_thread *thread, unsigned depth)
{
    buffer_truncate(&thread->callers, depth * file_offset(thread->emulated, FILE_COUNT));
    for (unsigned file = 0; file < FILE_COUNT; file++) {
        size_t size;
        const uint8_t *registers = emu_thread_registers(thread->emulated, file, &size);
        buffer_append(&thread->callers, registers, size);
    }
}

enum emu_stop execution_run(struct execution *execution, unsigned thread,
                            struct emu_control *control, struct emu_fault *fault)
{
    struct hardware_thread *running = &execution->threads[thread];
    uint64_t budget = control->budget;
    enum emu_stop stop;
    control->stop_in_calls = true;
    while ((stop = emu_thread_run(running->emulated, control, fault)) == EMU_STOP_CALL) {
        save_caller(running, execution_call_depth(execution, thread) - 1);
        control->leave_mark = false;
        if (control->budget == 0) {
            stop = EMU_STOP_BUDGET;
            break;
        }
    }
    if (stop == EMU_STOP_BARRIER)
        running->reported = UINT32_MAX;
    else if (control->budget != budget)
        running->reported = 0;
    return stop;
}

uint8_t *execution_registers(const struct execution *execution, unsigned thread, unsigned depth,
                             enum emu_register_file file, size_t *size)
{
    const struct hardware_thread *owner = &execution->threads[thread];
    uint8_t *live = emu_thread_registers(owner->emulated, file, size);
    unsigned innermost = execution_call_depth(execution, thread);
    if (depth >= innermost)
        return depth == innermost ? live : NULL;
    if (owner->callers.failed)
        return NULL;
    return owner->callers.data + depth * file_offset(owner->emulated, FILE_COUNT) +
           file_offset(owner->emulated, file);
}

unsigned execution_call_depth(const struct execution *execution, unsigned thread)
{
    unsigned depth;
    emu_thread_calls(execution->threads[thread].emulated, &depth);
    return depth;
}

enum emu_thread_state execution_state(const struct execution *execution, unsigned thread)
{
    return emu_thread_state(execution->threads[thread].emulated);
}

bool execution_lane_is_active(const struct execution *execution, struct lane lane)
{
    return emu_thread_active_lanes(execution->threads[lane.thread].emulated) >> lane.index & 1;
}

bool execution_work_item(const struct execution *execution, struct lane lane,
                         struct work_item *item)
{
    return launch_work_item(execution->launch, execution->group_index, lane.thread, lane.index,
                            item);
}
