#include "debugger/core/history.h"

#include <stdlib.h>
#include <string.h>

#include "debugger/core/epoch.h"

/* An epoch ends after this many instructions, which bounds the time of a step back, or once it
 * holds this part of the limit. */
enum {
    EPOCH_LENGTH = 1 << 20,
    EPOCHS_IN_LIMIT = 16
};

static size_t log_size(const struct epoch *epoch)
{
    return epoch->schedule.slices.capacity * sizeof(struct slice) +
           epoch->writes.capacity * sizeof(struct overwritten) + epoch->old_bytes.capacity;
}

static size_t epoch_size(const struct epoch *epoch)
{
    return sizeof *epoch + log_size(epoch) +
           (epoch->snapshot ? execution_snapshot_size(epoch->snapshot) : 0);
}

static void destroy_epoch(struct epoch *epoch)
{
    execution_snapshot_destroy(epoch->snapshot);
    free(epoch->edit);
    free(epoch->schedule.slices.items);
    free(epoch->writes.items);
    buffer_deinit(&epoch->old_bytes);
    free(epoch);
}

void history_deinit(struct history *history)
{
    for (struct epoch *epoch = history->first, *next; epoch; epoch = next) {
        next = epoch->next;
        destroy_epoch(epoch);
    }
    for (struct edit *edit = history->undone, *next; edit; edit = next) {
        next = edit->next;
        free(edit);
    }
    *history =
        (struct history){.execution = history->execution, .is_lost = true, .turns = history->turns};
}

/* The last epoch always stays. */
static void forget_oldest(struct history *history, size_t room)
{
    struct epoch *oldest = history->first;
    for (struct epoch *next; (next = oldest->next) && history->size + room > history->limit;
         oldest = next) {
        history->size -= epoch_size(oldest);
        history->is_cut = true;
        destroy_epoch(oldest);
    }
    history->first = oldest;
    oldest->previous = NULL;
}

static void begin_epoch(struct history *history, bool starts_group)
{
    struct epoch *epoch = history->is_lost ? NULL : calloc(1, sizeof *epoch);
    if (!epoch || (!starts_group && !(epoch->snapshot = execution_save(history->execution)))) {
        free(epoch);
        history_deinit(history);
        return;
    }
    epoch->group_index = history->execution->group_index;
    epoch->previous = history->last;
    if (history->last) {
        history->last->next = epoch;
        history->size += epoch_size(history->last);
    } else {
        history->first = epoch;
    }
    history->last = epoch;
    /* The new epoch's log may grow to twice the size that ends it. */
    forget_oldest(history, epoch_size(epoch) + 2 * (history->limit / EPOCHS_IN_LIMIT));
}

void history_init(struct history *history, struct execution *execution, size_t limit)
{
    *history = (struct history){.execution = execution, .limit = limit, .is_lost = limit == 0};
    history_start_group(history, 0);
}

void history_start_group(struct history *history, uint64_t index)
{
    history->turns++;
    execution_start_group(history->execution, index);
    begin_epoch(history, true);
}

static void keep_old_bytes(struct epoch *epoch, uint8_t *target, size_t size)
{
    /* Neighbouring lanes mostly write neighbouring bytes. */
    struct overwritten *write = ARRAY_LAST(&epoch->writes);
    if (!write || write->target + write->size != target) {
        write = ARRAY_PUSH(NULL, &epoch->writes);
        if (!write) {
            epoch->old_bytes.failed = true;
            return;
        }
        write->target = target;
    }
    write->size += size;
    buffer_append(&epoch->old_bytes, target, size);
}

static bool epoch_is_full(const struct history *history)
{
    const struct epoch *epoch = history->last;
    return !history->is_replaying &&
           (epoch->length >= EPOCH_LENGTH || log_size(epoch) > history->limit / EPOCHS_IN_LIMIT);
}

struct recorder {
    const struct history *history;
    const struct emu_region *region;
    /* Whoever else asked to be told. */
    const struct emu_control *asker;
};

static bool record_access(void *context, struct emu_thread *thread, unsigned lane,
                          const struct emu_access *access)
{
    struct recorder *recorder = context;
    const struct history *history = recorder->history;
    const struct emu_control *asker = recorder->asker;
    bool stops = asker->observe && asker->observe(asker->context, thread, lane, access);
    if (access->space != EMU_SPACE_GLOBAL || !access->writes)
        return stops;
    const struct emu_region *region = recorder->region;
    if (!region || access->address - region->address >= region->size)
        region = recorder->region =
            emu_memory_find(history->execution->launch->setup.memory, access->address);
    if (region && access->size <= region->size - (access->address - region->address))
        keep_old_bytes(history->last, region->bytes + (access->address - region->address),
                       access->size);
    return stops || epoch_is_full(history);
}

/* Once the epoch is full, record_access gets the store, since it can stop the thread. */
static bool record_store(void *context, uint8_t *bytes, size_t size)
{
    const struct history *history = ((const struct recorder *)context)->history;
    if (epoch_is_full(history))
        return false;
    keep_old_bytes(history->last, bytes, size);
    return true;
}

static bool add_slice(struct epoch *epoch, unsigned thread, uint64_t count)
{
    struct slice *slice = ARRAY_LAST(&epoch->schedule.slices);
    if (!slice || slice->thread != thread)
        slice = ARRAY_PUSH(NULL, &epoch->schedule.slices);
    if (slice)
        *slice = (struct slice){thread, slice->count + count};
    epoch->length += count;
    return slice;
}

static enum emu_stop run_recorded(struct history *history, unsigned thread,
                                  struct emu_control *control, struct emu_fault *fault)
{
    if (!history->is_lost && epoch_is_full(history))
        begin_epoch(history, false);
    if (history->is_lost)
        return execution_run(history->execution, thread, control, fault);
    struct recorder recorder = {history, .asker = control};
    struct emu_control recorded = *control;
    recorded.observe = record_access;
    recorded.take_store = control->observe ? NULL : record_store;
    recorded.context = &recorder;
    recorded.observed |= EMU_OBSERVE_WRITES(EMU_SPACE_GLOBAL);
    enum emu_stop stop = execution_run(history->execution, thread, &recorded, fault);
    if (!add_slice(history->last, thread, control->budget - recorded.budget) ||
        history->last->old_bytes.failed)
        history_deinit(history);
    control->budget = recorded.budget;
    return stop;
}

bool history_write(struct history *history, const struct storage *storage, const void *bytes,
                   size_t size)
{
    const struct execution *execution = history->execution;
    uint8_t *target = storage_find_writable(execution, storage, size);
    if (!target || !size)
        return target;
    if (storage_is_in(storage, EMU_SPACE_GLOBAL) && !history->is_lost)
        keep_old_bytes(history->last, target, size);
    memcpy(target, bytes, size);
    history->turns++;
    if (!history->is_lost && history->last->old_bytes.failed)
        history_deinit(history);
    begin_epoch(history, false);
    struct edit *edit = history->is_lost ? NULL : malloc(sizeof *edit + size);
    if (!edit) {
        history_deinit(history);
        return true;
    }
    const struct hardware_thread *thread = &execution->threads[storage->thread];
    *edit = (struct edit){.group_index = execution->group_index,
                          .executed = thread->executed,
                          .offset = emu_thread_ip(thread->emulated),
                          .storage = *storage,
                          .size = size};
    memcpy(edit->bytes, bytes, size);
    history->last->edit = edit;
    return true;
}

/* Makes the undone changes whose moment has come. Returns the instructions until the thread's next.
 * One whose thread has taken another path this time is dropped. */
static uint64_t redo_edits(struct history *history, unsigned index)
{
    const struct hardware_thread *thread = &history->execution->threads[index];
    for (struct edit **link = &history->undone, *edit; (edit = *link);) {
        if (edit->group_index != history->execution->group_index || edit->storage.thread != index) {
            link = &edit->next;
            continue;
        }
        if (edit->executed > thread->executed)
            return edit->executed - thread->executed;
        *link = edit->next;
        if (edit->executed == thread->executed && edit->offset == emu_thread_ip(thread->emulated))
            history_write(history, &edit->storage, edit->bytes, edit->size);
        free(edit);
        link = &history->undone;
    }
    return UINT64_MAX;
}

enum emu_stop history_run(struct history *history, unsigned thread, struct emu_control *control,
                          struct emu_fault *fault)
{
    if (!history->undone || history->is_replaying)
        return run_recorded(history, thread, control, fault);
    uint64_t distance = redo_edits(history, thread);
    uint64_t rest = distance < control->budget ? control->budget - distance : 0;
    control->budget -= rest;
    enum emu_stop stop = run_recorded(history, thread, control, fault);
    control->budget += rest;
    redo_edits(history, thread);
    return stop;
}

enum emu_stop history_check_deadlock(struct history *history, struct emu_fault *fault)
{
    enum emu_stop stop = emu_group_check_deadlock(history->execution->group, fault);
    /* No instruction has opened that barrier, so a replay would not. */
    if (stop == EMU_STOP_BARRIER)
        begin_epoch(history, false);
    return stop;
}

void history_rewind(struct history *history, struct schedule *schedule)
{
    struct epoch *epoch = history->last;
    if (schedule)
        *schedule = epoch ? epoch->schedule : (struct schedule){0};
    if (!epoch)
        return;
    history->turns++;
    size_t end = epoch->old_bytes.size;
    while (epoch->writes.count) {
        const struct overwritten *write = &epoch->writes.items[--epoch->writes.count];
        end -= write->size;
        memcpy(write->target, epoch->old_bytes.data + end, write->size);
    }
    buffer_truncate(&epoch->old_bytes, 0);
    if (!schedule)
        free(epoch->schedule.slices.items);
    epoch->schedule = (struct schedule){0};
    epoch->length = 0;
    if (epoch->snapshot)
        execution_restore(history->execution, epoch->snapshot);
    else
        execution_start_group(history->execution, epoch->group_index);
}

void history_replay(struct history *history, const struct schedule *schedule, uint64_t ticks)
{
    history->is_replaying = true;
    for (size_t i = 0; i < schedule->slices.count && ticks; i++) {
        struct slice slice = schedule->slices.items[i];
        struct emu_control control = {.budget = slice.count < ticks ? slice.count : ticks};
        struct emu_fault fault;
        ticks -= control.budget;
        if (control.budget)
            history_run(history, slice.thread, &control, &fault);
    }
    history->is_replaying = false;
}

bool history_undo_instruction(struct history *history)
{
    uint64_t length = history->last ? history->last->length : 0;
    if (length == 0)
        return false;
    struct schedule schedule;
    history_rewind(history, &schedule);
    history_replay(history, &schedule, length - 1);
    free(schedule.slices.items);
    return true;
}

bool history_drop_epoch(struct history *history)
{
    struct epoch *dropped = history->last;
    if (dropped == history->first)
        return false;
    history->last = dropped->previous;
    history->last->next = NULL;
    history->size -= epoch_size(history->last);
    destroy_epoch(dropped);
    return true;
}

bool history_epoch_starts_group(const struct history *history)
{
    return history->last && !history->last->snapshot;
}

bool history_has_group(const struct history *history, uint64_t index)
{
    const struct epoch *first = history->first;
    return first && index >= first->group_index + (first->snapshot != NULL);
}

void history_rewind_to_group(struct history *history, uint64_t index)
{
    do {
        history_rewind(history, NULL);
        struct epoch *epoch = history->last;
        if (!epoch || (!epoch->snapshot && epoch->group_index == index))
            return;
        if (epoch->edit && epoch != history->first) {
            epoch->edit->next = history->undone;
            history->undone = epoch->edit;
            epoch->edit = NULL;
        }
    } while (history_drop_epoch(history));
}
