#include "debugger/core/watchpoints.h"

#include <stdlib.h>
#include <string.h>

void watchpoints_deinit(struct watchpoints *watchpoints)
{
    free(watchpoints->all.items);
    *watchpoints = (struct watchpoints){0};
}

struct watchpoint *watchpoints_get(struct watchpoints *watchpoints, enum watch_kind kind,
                                   uint64_t label, uint64_t size, bool *is_new)
{
    *is_new = false;
    FOR_EACH (known, &watchpoints->all)
        if (known->kind == kind && known->label == label && known->size == size)
            return known;
    *is_new = true;
    return ARRAY_APPEND(NULL, &watchpoints->all, {.kind = kind, .label = label, .size = size});
}

static bool is_in(const struct watchpoint *watchpoint, enum emu_space space)
{
    return !watchpoint->variable && storage_is_in(&watchpoint->storage, space);
}

/* The emulator tells of accesses to memory only. The rest is compared after each instruction. */
static bool is_compared(const struct watchpoint *watchpoint)
{
    return watchpoint->variable || watchpoint->storage.kind == STORAGE_REGISTERS;
}

static bool is_in_own_group(const struct watchpoints *watchpoints,
                            const struct watchpoint *watchpoint, const struct execution *execution)
{
    return execution && watchpoint->launch_number == watchpoints->launch_number &&
           watchpoint->group_index == execution->group_index;
}

bool watchpoint_owner_is_running(const struct watchpoints *watchpoints,
                                 const struct watchpoint *watchpoint,
                                 const struct execution *execution)
{
    return is_in_own_group(watchpoints, watchpoint, execution) &&
           execution_state(execution, watchpoint->owner.thread) != EMU_THREAD_DONE;
}

void watchpoints_forget_finished(struct watchpoints *watchpoints, const struct execution *execution)
{
    for (size_t i = watchpoints->all.count; i-- > 0;) {
        const struct watchpoint *watchpoint = &watchpoints->all.items[i];
        if (!is_in(watchpoint, EMU_SPACE_GLOBAL) &&
            !watchpoint_owner_is_running(watchpoints, watchpoint, execution))
            ARRAY_REMOVE(&watchpoints->all, i);
    }
}

void watchpoints_undo_hit(struct watchpoints *watchpoints)
{
    FOR_EACH (watchpoint, &watchpoints->all)
        if (watchpoint->variable && watchpoint->hit.lanes)
            tracking_undo_change(watchpoint->variable);
}

void watchpoints_clear_hits(struct watchpoints *watchpoints)
{
    for (size_t i = 0; watchpoints->has_hits && i < watchpoints->all.count; i++)
        watchpoints->all.items[i].hit = (struct watch_hit){0};
    watchpoints->has_hits = false;
}

struct watcher {
    struct watchpoints *watchpoints;
    const struct execution *execution;
    unsigned thread;
    bool was_hit;
};

static bool applies(const struct watcher *watcher, const struct watchpoint *watchpoint)
{
    if (!watchpoint->is_enabled || is_in(watchpoint, EMU_SPACE_GLOBAL))
        return watchpoint->is_enabled;
    /* An expression may read what other hardware threads write. */
    return is_in_own_group(watcher->watchpoints, watchpoint, watcher->execution) &&
           (is_in(watchpoint, EMU_SPACE_LOCAL) || watchpoint->owner.thread == watcher->thread ||
            (watchpoint->variable && watchpoint->variable->formula));
}

static void note_hit(struct watcher *watcher, struct watchpoint *watchpoint, uint32_t offset,
                     unsigned lane, const struct emu_access *access)
{
    if (!watcher->was_hit)
        watchpoints_clear_hits(watcher->watchpoints);
    watcher->was_hit = watcher->watchpoints->has_hits = true;
    struct watch_hit *hit = &watchpoint->hit;
    if (!hit->lanes)
        *hit = (struct watch_hit){watcher->thread, offset, .writes = access->writes,
                                  .first_lane = lane, .first_address = access->address};
    /* Of several plain writes to one address, the last is the one that stays. */
    if (access->writes && !access->atomic && access->address == hit->first_address)
        hit->first_lane = lane;
    hit->pending = hit->lanes |= UINT32_C(1) << lane;
}

static bool observe_access(void *context, struct emu_thread *thread, unsigned lane,
                           const struct emu_access *access)
{
    struct watcher *watcher = context;
    FOR_EACH (watchpoint, &watcher->watchpoints->all) {
        uint64_t address = watchpoint->storage.address;
        if (access->address < address + watchpoint->size &&
            address < access->address + access->size && is_in(watchpoint, access->space) &&
            applies(watcher, watchpoint) &&
            (watchpoint->kind == WATCH_ACCESSES ||
             (watchpoint->kind == WATCH_READS ? access->reads : access->writes)))
            note_hit(watcher, watchpoint, emu_thread_observed_ip(thread), lane, access);
    }
    return watcher->was_hit;
}

/* `before` has the general registers as they were, in the frame that was `depth` calls deep. */
static bool register_changes(const struct watcher *watcher, const struct watchpoint *watchpoint,
                             const uint8_t *before, unsigned depth)
{
    struct storage storage = watchpoint->storage;
    if (watchpoint->variable || storage.kind != STORAGE_REGISTERS || storage.file != EMU_FILE_GRF ||
        storage.depth != depth || !applies(watcher, watchpoint))
        return false;
    storage.thread = watcher->thread;
    const uint8_t *now = storage_find_writable(watcher->execution, &storage, watchpoint->size);
    return now && memcmp(now, before + storage.address, watchpoint->size) != 0;
}

/* A program instance of Triton's is whole only at a mark, where a row of lines begins. */
static bool is_settled(const struct execution *execution, struct lane lane)
{
    return !model_is_marked(execution->model) ||
           model_line_from(execution->model, execution_lane_offset(execution, lane, NULL));
}

static bool variable_changes(const struct watcher *watcher, const struct watchpoint *watchpoint)
{
    return watchpoint->variable && applies(watcher, watchpoint) &&
           is_settled(watcher->execution, watchpoint->owner) &&
           tracking_update(watchpoint->variable, watcher->execution);
}

static enum emu_stop run_and_compare(struct watcher *watcher, struct history *history,
                                     struct emu_control *control, struct emu_fault *fault)
{
    static uint8_t before[GRF_FILE_LIMIT];
    const struct execution *execution = watcher->execution;
    struct emu_thread *thread = execution->threads[watcher->thread].emulated;
    size_t size;
    const uint8_t *registers = emu_thread_registers(thread, EMU_FILE_GRF, &size);
    memcpy(before, registers, size < sizeof before ? size : sizeof before);
    uint32_t offset = emu_thread_ip(thread);
    unsigned depth = execution_call_depth(execution, watcher->thread);
    /* What the user has changed is no hit. */
    FOR_EACH (watchpoint, &watcher->watchpoints->all)
        variable_changes(watcher, watchpoint);

    uint64_t rest = control->budget - 1;
    control->budget = 1;
    enum emu_stop stop = history_run(history, watcher->thread, control, fault);
    control->budget += rest;
    FOR_EACH (watchpoint, &watcher->watchpoints->all)
        if (variable_changes(watcher, watchpoint) ||
            register_changes(watcher, watchpoint, before, depth))
            note_hit(watcher, watchpoint, offset,
                     watchpoint->owner.thread == watcher->thread ? watchpoint->owner.index : 0,
                     &(struct emu_access){.writes = true});
    return stop;
}

enum emu_stop watchpoints_run(struct watchpoints *watchpoints, struct history *history,
                              unsigned thread, struct emu_control *control, struct emu_fault *fault,
                              bool *was_hit)
{
    struct watcher watcher = {watchpoints, history->execution, thread, false};
    bool compares = false;
    struct tracked_variable *result = watchpoints->result;
    if (result && result->lane.thread == thread) {
        tracking_update(result, history->execution);
        compares = true;
    }
    FOR_EACH (watchpoint, &watchpoints->all) {
        enum emu_space space = watchpoint->storage.space;
        if (!applies(&watcher, watchpoint))
            continue;
        compares |= is_compared(watchpoint);
        control->observed |= (watchpoint->kind != WATCH_READS ? EMU_OBSERVE_WRITES(space) : 0) |
                             (watchpoint->kind != WATCH_WRITES ? EMU_OBSERVE_READS(space) : 0);
        control->observe = observe_access;
        control->context = &watcher;
    }
    enum emu_stop stop = compares ? run_and_compare(&watcher, history, control, fault)
                                  : history_run(history, thread, control, fault);
    control->observe = NULL;
    control->context = NULL;
    *was_hit = watcher.was_hit;
    return stop;
}
