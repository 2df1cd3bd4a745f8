#include "debugger/core/execution.h"

#include <stdlib.h>

#include "dwarf/model/entry-copy.h"
#include "runtime/payload.h"

struct entry_copy {
    bool is_filled;
    uint64_t group_index;
    unsigned thread;
    uint8_t registers[GRF_FILE_LIMIT];
};

struct execution *execution_create(const struct launch *launch, const struct model *model,
                                   struct error *error)
{
    return execution_create_in(launch, model, NULL, error);
}

struct execution *execution_create_in(const struct launch *launch, const struct model *model,
                                      struct emu_group *group, struct error *error)
{
    struct execution *execution =
        calloc(1, sizeof *execution + launch->setup.thread_count * sizeof execution->threads[0]);
    if (!execution) {
        error_no_memory(error);
        return NULL;
    }
    execution->launch = launch;
    execution->model = model;
    execution->borrows_group = group;
    execution->group = group ? group : emu_group_create(&launch->setup, error);
    execution->entry_copy = calloc(1, sizeof *execution->entry_copy);
    unsigned width = launch->setup.simd_width;
    size_t lanes = (size_t)launch->setup.thread_count * width, *size = &execution->group_size;
    execution->first_group = calloc(lanes, sizeof *execution->first_group);
    if (!execution->group ||
        !((execution->entry_copy && execution->first_group) || error_no_memory(error))) {
        execution_destroy(execution);
        return NULL;
    }
    while (*size < lanes && launch_work_item(launch, 0, *size / width, *size % width,
                                             &execution->first_group[*size]))
        ++*size;
    return execution;
}

void execution_destroy(struct execution *execution)
{
    if (!execution)
        return;
    for (unsigned i = 0; i < execution->launch->setup.thread_count; i++)
        buffer_deinit(&execution->threads[i].callers);
    if (!execution->borrows_group)
        emu_group_destroy(execution->group);
    free(execution->entry_copy);
    free(execution->first_group);
    free(execution);
}

static void take_threads(struct execution *execution, uint64_t index)
{
    execution->group_index = index;
    launch_work_item(execution->launch, index, 0, 0, &execution->first_item);
    execution->thread_count = emu_group_thread_count(execution->group);
    for (unsigned i = 0; i < execution->thread_count; i++) {
        struct hardware_thread *thread = &execution->threads[i];
        thread->emulated = emu_group_thread(execution->group, i);
        thread->executed = thread->retired = thread->reported = 0;
        thread->has_yielded = false;
        buffer_truncate(&thread->callers, 0);
    }
}

void execution_start_group(struct execution *execution, uint64_t index)
{
    launch_start_group(execution->launch, execution->group, index);
    take_threads(execution, index);
}

struct execution_snapshot {
    uint64_t group_index;
    struct emu_snapshot *group;
    /* For each thread: `executed`, `retired`, the size of its `callers`, and their bytes. */
    struct buffer threads;
};

struct execution_snapshot *execution_save(const struct execution *execution)
{
    struct execution_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return NULL;
    struct error error;
    snapshot->group_index = execution->group_index;
    snapshot->group = emu_group_save(execution->group, &error);
    for (unsigned i = 0; i < execution->thread_count; i++) {
        const struct buffer *callers = &execution->threads[i].callers;
        size_t size = execution_state(execution, i) == EMU_THREAD_DONE ? 0 : callers->size;
        buffer_uint(&snapshot->threads, execution->threads[i].executed, 8);
        buffer_uint(&snapshot->threads, execution->threads[i].retired, 8);
        buffer_uint(&snapshot->threads, size, 8);
        buffer_append(&snapshot->threads, buffer_text(callers), size);
    }
    if (snapshot->group && !snapshot->threads.failed)
        return snapshot;
    execution_snapshot_destroy(snapshot);
    return NULL;
}

void execution_snapshot_destroy(struct execution_snapshot *snapshot)
{
    if (!snapshot)
        return;
    emu_snapshot_destroy(snapshot->group);
    buffer_deinit(&snapshot->threads);
    free(snapshot);
}

size_t execution_snapshot_size(const struct execution_snapshot *snapshot)
{
    return sizeof *snapshot + emu_snapshot_size(snapshot->group) + snapshot->threads.capacity;
}

void execution_restore(struct execution *execution, const struct execution_snapshot *snapshot)
{
    emu_group_restore(execution->group, snapshot->group);
    take_threads(execution, snapshot->group_index);
    struct cursor saved = cursor_make(snapshot->threads.data, snapshot->threads.size);
    for (unsigned i = 0; i < execution->thread_count; i++) {
        execution->threads[i].executed = cursor_u64(&saved);
        execution->threads[i].retired = cursor_u64(&saved);
        size_t size = cursor_u64(&saved);
        buffer_append(&execution->threads[i].callers, cursor_bytes(&saved, size), size);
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
    running->executed += budget - control->budget;
    running->retired += budget - control->budget - (stop == EMU_STOP_BARRIER);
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

const uint8_t *execution_entry_registers(const struct execution *execution, unsigned thread)
{
    struct entry_copy *copy = execution->entry_copy;
    if (!copy->is_filled || copy->group_index != execution->group_index || copy->thread != thread) {
        struct emu_dispatch dispatch =
            payload_dispatch(execution->launch, execution->first_item.group_id);
        emu_dispatch_fill(&dispatch, thread, copy->registers);
        uint32_t offset = emu_thread_private_address(execution->threads[thread].emulated) -
                          execution->launch->setup.private_address;
        memcpy(copy->registers + ENTRY_COPY_PRIVATE_OFFSET, &offset, sizeof offset);
        copy->is_filled = true;
        copy->group_index = execution->group_index;
        copy->thread = thread;
    }
    return copy->registers;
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

bool execution_has_started(const struct execution *execution, unsigned thread)
{
    return emu_thread_ip(execution->threads[thread].emulated) != execution->launch->setup.entry;
}

bool execution_lane_is_active(const struct execution *execution, struct lane lane)
{
    return emu_thread_active_lanes(execution->threads[lane.thread].emulated) >> lane.index & 1;
}

uint32_t execution_lane_offset(const struct execution *execution, struct lane lane, unsigned *depth)
{
    unsigned unused;
    return emu_thread_lane_ip(execution->threads[lane.thread].emulated, lane.index,
                              depth ? depth : &unused);
}

struct lane execution_first_lane(const struct execution *execution, unsigned thread)
{
    uint32_t active = emu_thread_active_lanes(execution->threads[thread].emulated);
    return (struct lane){thread, active ? (unsigned)__builtin_ctz(active) : 0};
}

bool execution_work_item(const struct execution *execution, struct lane lane,
                         struct work_item *item)
{
    unsigned width = execution->launch->setup.simd_width;
    size_t index = (size_t)lane.thread * width + lane.index;
    if (execution->launch->uneven)
        return launch_work_item(execution->launch, execution->group_index, lane.thread, lane.index,
                                item);
    if (lane.index >= width || index >= execution->group_size)
        return false;
    *item = execution->first_item;
    for (size_t i = 0; i < COUNT_OF(item->local_id); i++) {
        item->local_id[i] = execution->first_group[index].local_id[i];
        item->global_id[i] += item->local_id[i];
    }
    return true;
}
