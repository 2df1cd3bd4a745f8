#include "debugger/core/why/rerun.h"

#include <sys/param.h>

static bool continues_group(const struct epoch *epoch)
{
    return epoch->snapshot && epoch->previous;
}

struct moment moment_before(struct moment moment, uint64_t ticks)
{
    while (ticks >= moment.tick && continues_group(moment.epoch)) {
        ticks -= moment.tick;
        moment = (struct moment){moment.epoch->previous, moment.epoch->previous->length};
    }
    moment.tick -= MIN(ticks, moment.tick);
    return moment;
}

struct moment moment_after(struct moment moment, uint64_t ticks)
{
    moment.tick += ticks;
    while (moment.tick >= moment.epoch->length && moment.epoch->next &&
           moment.epoch->next->snapshot)
        moment = (struct moment){moment.epoch->next, moment.tick - moment.epoch->length};
    return moment;
}

bool moment_starts_group(struct moment moment)
{
    return moment.tick == 0 && !moment.epoch->snapshot;
}

/* ---- Going there ---- */

static bool undo_epoch(struct journal *undone, const struct epoch *epoch)
{
    size_t end = epoch->old_bytes.size;
    for (size_t i = epoch->writes.count; i-- > 0;) {
        const struct overwritten *write = &epoch->writes.items[i];
        journal_note(undone, (uintptr_t)write->target, write->target, write->size);
        if (undone->failed)
            return false;
        end -= write->size;
        memcpy(write->target, epoch->old_bytes.data + end, write->size);
    }
    return true;
}

/* The thread that runs next. The epoch must not be over. */
static struct slice next_slice(struct rerun *rerun)
{
    const struct slice *slices = rerun->now.epoch->schedule.slices.items;
    for (; rerun->spent == slices[rerun->slice].count; rerun->slice++)
        rerun->spent = 0;
    return (struct slice){slices[rerun->slice].thread, slices[rerun->slice].count - rerun->spent};
}

/* Without the trace, within one epoch. It returns early if an observer stops it. */
static enum emu_stop run_plainly(struct rerun *rerun, uint64_t end, struct emu_control control)
{
    enum emu_stop stop = EMU_STOP_BUDGET;
    while (rerun->now.tick < end && stop != EMU_STOP_OBSERVER) {
        struct slice slice = next_slice(rerun);
        uint64_t budget = control.budget = MIN(slice.count, end - rerun->now.tick);
        stop = execution_run(rerun->execution, slice.thread, &control, &(struct emu_fault){0});
        if (control.budget == budget)
            return EMU_STOP_FAULT;
        rerun->spent += budget - control.budget;
        rerun->now.tick += budget - control.budget;
    }
    return stop;
}

static bool go_to_epoch(struct rerun *rerun, const struct history *history,
                        const struct epoch *epoch, bool traces)
{
    const struct execution *session = history->execution;
    struct error ignored;
    rerun->setup = session->launch->setup;
    /* History has only instructions that ran, so any fault of theirs was suppressed. */
    rerun->rehearsal.forgives_all = true;
    rehearsal_watch(&rerun->rehearsal, &rerun->setup);
    rerun->now = (struct moment){epoch, 0};
    /* The trace hears of every access, so the way to its start is run in a group of its own. */
    if (traces && !(rerun->trace = emu_trace_create(&rerun->setup, &ignored)))
        return false;
    rerun->plain_group = emu_group_create(&rerun->setup, &ignored);
    if (!rerun->plain_group ||
        !(rerun->execution =
              execution_create_in(session->launch, session->model, rerun->plain_group, &ignored)))
        return false;
    for (const struct epoch *later = history->last; later != epoch->previous;
         later = later->previous)
        if (!undo_epoch(&rerun->undone, later))
            return false;
    if (epoch->snapshot)
        execution_restore(rerun->execution, epoch->snapshot);
    else
        execution_start_group(rerun->execution, epoch->group_index);
    return true;
}

bool rerun_open(struct rerun *rerun, const struct history *history, struct moment start)
{
    if (!go_to_epoch(rerun, history, start.epoch, true) ||
        run_plainly(rerun, start.tick, (struct emu_control){0}) == EMU_STOP_FAULT)
        return false;
    rerun->start = start;
    struct execution_snapshot *snapshot = execution_save(rerun->execution);
    const struct execution *session = history->execution;
    execution_destroy(rerun->execution);
    rerun->execution = execution_create_in(session->launch, session->model,
                                           emu_trace_group(rerun->trace), &(struct error){0});
    if (snapshot && rerun->execution)
        execution_restore(rerun->execution, snapshot);
    execution_snapshot_destroy(snapshot);
    return snapshot && rerun->execution;
}

void rerun_deinit(struct rerun *rerun)
{
    rehearsal_deinit(&rerun->rehearsal);
    journal_swap(&rerun->undone);
    journal_deinit(&rerun->undone);
    execution_destroy(rerun->execution);
    emu_group_destroy(rerun->plain_group);
    emu_trace_destroy(rerun->trace);
    free(rerun->changes.items);
    *rerun = (struct rerun){0};
}

/* ---- Tracing ---- */

static void repeat_change(struct rerun *rerun, const struct edit *edit)
{
    uint8_t *bytes = storage_find_writable(rerun->execution, &edit->storage, edit->size);
    if (!bytes)
        return;
    if (storage_is_in(&edit->storage, EMU_SPACE_GLOBAL))
        journal_note(&rerun->rehearsal.journal, edit->storage.address, bytes, edit->size);
    memcpy(bytes, edit->bytes, edit->size);
    for (size_t at = 0; at < edit->size; at += sizeof(uint64_t))
        ARRAY_APPEND(NULL, &rerun->changes,
                     emu_trace_note_change(rerun->trace, bytes + at,
                                           MIN(sizeof(uint64_t), edit->size - at)));
}

/* Its snapshot has what no instruction did, such as a barrier that was given up. */
static void enter_next_epoch(struct rerun *rerun)
{
    const struct epoch *epoch = rerun->now.epoch->next;
    rerun->now = (struct moment){epoch, 0};
    rerun->slice = rerun->spent = 0;
    execution_restore(rerun->execution, epoch->snapshot);
    if (epoch->edit)
        repeat_change(rerun, epoch->edit);
}

bool rerun_trace(struct rerun *rerun, struct moment end, rerun_visitor *visit, void *context)
{
    for (uint32_t step = 1; rerun->now.epoch != end.epoch || rerun->now.tick < end.tick;) {
        if (rerun->now.tick == rerun->now.epoch->length) {
            enter_next_epoch(rerun);
            continue;
        }
        if (emu_trace_is_full(rerun->trace))
            return false;
        unsigned thread = next_slice(rerun).thread;
        visit(context, thread, step++);
        emu_trace_step(rerun->trace, rerun->execution->threads[thread].emulated,
                       &(struct emu_fault){0});
        rerun->spent++;
        rerun->now.tick++;
    }
    return !emu_trace_is_full(rerun->trace);
}

uint32_t rerun_value_in(const struct rerun *rerun, const struct storage *storage, size_t size)
{
    struct span span = storage_find(rerun->execution, storage);
    uint32_t written = 0, initial = 0;
    for (size_t i = 0; i < MIN(size, span.size); i++) {
        uint32_t value = emu_trace_value_at(rerun->trace, span.bytes + i);
        if (emu_trace_value(rerun->trace, value)->kind == EMU_VALUE_INITIAL &&
            !rerun_is_change(rerun, value))
            initial = MAX(initial, value);
        else
            written = MAX(written, value);
    }
    return written ? written : initial;
}

bool rerun_is_change(const struct rerun *rerun, uint32_t value)
{
    FOR_EACH (change, &rerun->changes)
        if (*change == value)
            return true;
    return false;
}

/* ---- The last write ---- */

struct target {
    const struct storage *storage;
    size_t size;
};

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
    return a < b + b_size && b < a + a_size;
}

static bool is_shared(enum emu_space space)
{
    return space == EMU_SPACE_GLOBAL || space == EMU_SPACE_LOCAL;
}

static bool is_hit(const struct target *target, enum emu_space space, unsigned thread,
                   uint64_t address, size_t size)
{
    const struct storage *storage = target->storage;
    return space == storage->space && (is_shared(space) || thread == storage->thread) &&
           overlap(address, size, storage->address, target->size);
}

static bool observe(void *target, struct emu_thread *thread, unsigned lane,
                    const struct emu_access *access)
{
    (void)lane;
    return access->writes &&
           is_hit(target, access->space, emu_thread_index(thread), access->address, access->size);
}

/* Only writes to global memory are logged. */
static bool may_write(const struct history *history, const struct epoch *epoch,
                      const struct target *target)
{
    if (!storage_is_in(target->storage, EMU_SPACE_GLOBAL))
        return true;
    uintptr_t bytes = (uintptr_t)storage_find(history->execution, target->storage).bytes;
    FOR_EACH (write, &epoch->writes)
        if (overlap((uintptr_t)write->target, write->size, bytes, target->size))
            return true;
    return false;
}

static enum last_write search_epoch(const struct history *history, struct target *target,
                                    struct moment *moment)
{
    SCOPED(rerun) rerun = {0};
    if (!go_to_epoch(&rerun, history, moment->epoch, false))
        return WRITE_NO_MEMORY;
    const struct emu_control control = {.observe = observe, .context = target};
    uint64_t found = 0;
    while (run_plainly(&rerun, moment->tick, control) == EMU_STOP_OBSERVER)
        found = rerun.now.tick;
    moment->tick = found;
    return found ? WRITE_FOUND : WRITE_NONE;
}

enum last_write rerun_find_write(const struct history *history, const struct storage *storage,
                                 size_t size, struct moment *moment)
{
    struct target target = {storage, size};
    bool is_global = storage_is_in(storage, EMU_SPACE_GLOBAL);
    for (;;) {
        const struct epoch *epoch = moment->epoch;
        const struct edit *edit = epoch->edit;
        enum last_write found = moment->tick && may_write(history, epoch, &target)
                                    ? search_epoch(history, &target, moment)
                                    : WRITE_NONE;
        if (found != WRITE_NONE)
            return found;
        if (edit && edit->storage.kind == STORAGE_MEMORY &&
            is_hit(&target, edit->storage.space, edit->storage.thread, edit->storage.address,
                   edit->size))
            return WRITE_BY_USER;
        if (!is_global && !epoch->snapshot)
            return WRITE_NONE;
        if (!epoch->previous)
            return history->is_cut ? WRITE_FORGOTTEN : WRITE_NONE;
        *moment = (struct moment){epoch->previous, epoch->previous->length};
    }
}
