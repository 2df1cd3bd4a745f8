#include "debugger/gdb/watchpoints.h"

#include <stdlib.h>
#include <string.h>

#include "dwarf/write/host-frame.h"

void watchpoints_deinit(struct watchpoints *watchpoints)
{
    free(watchpoints->all.items);
    *watchpoints = (struct watchpoints){0};
}

struct watchpoint *watchpoints_get(struct watchpoints *watchpoints, enum watch_kind kind,
                                   uint64_t address, uint64_t size, bool *is_new)
{
    *is_new = false;
    for (size_t i = 0; i < watchpoints->all.count; i++) {
        struct watchpoint *known = &watchpoints->all.items[i];
        if (known->kind == kind && known->address == address && known->size == size)
            return known;
    }
    struct watchpoint *added = ARRAY_PUSH(NULL, &watchpoints->all);
    if (added)
        *added = (struct watchpoint){.kind = kind, .address = address, .size = size};
    *is_new = true;
    return added;
}

static bool is_global(const struct watchpoint *watchpoint)
{
    return !watchpoint->place.is_register && watchpoint->place.space == EMU_SPACE_GLOBAL;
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
        if (!is_global(watchpoint) &&
            !watchpoint_owner_is_running(watchpoints, watchpoint, execution))
            ARRAY_REMOVE(&watchpoints->all, i);
    }
}

void watchpoints_undo_hit(struct watchpoints *watchpoints)
{
    for (size_t i = 0; i < watchpoints->all.count; i++) {
        struct shadow *shadow = watchpoints->all.items[i].place.shadow;
        if (shadow && watchpoints->all.items[i].hit.lanes)
            shadow->value = shadow->previous;
    }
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
    if (!watchpoint->is_inserted || is_global(watchpoint))
        return watchpoint->is_inserted;
    bool is_shared = !watchpoint->place.is_register && watchpoint->place.space == EMU_SPACE_LOCAL;
    return is_in_own_group(watcher->watchpoints, watchpoint, watcher->execution) &&
           (is_shared || watchpoint->owner.thread == watcher->thread);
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
    for (size_t i = 0; i < watcher->watchpoints->all.count; i++) {
        struct watchpoint *watchpoint = &watcher->watchpoints->all.items[i];
        const struct watched_place *place = &watchpoint->place;
        if (access->address < place->address + watchpoint->size &&
            place->address < access->address + access->size && place->space == access->space &&
            !place->is_register && applies(watcher, watchpoint) &&
            (watchpoint->kind == WATCH_ACCESSES ||
             (watchpoint->kind == WATCH_READS ? access->reads : access->writes)))
            note_hit(watcher, watchpoint, emu_thread_observed_ip(thread), lane, access);
    }
    return watcher->was_hit;
}

/* The bytes of a watched register, if its frame is the running one. */
static const uint8_t *live_register(const struct watcher *watcher,
                                    const struct watchpoint *watchpoint)
{
    const struct watched_place *place = &watchpoint->place;
    if (!place->is_register || place->shadow || !applies(watcher, watchpoint) ||
        place->depth != execution_call_depth(watcher->execution, watcher->thread))
        return NULL;
    size_t size;
    const uint8_t *registers =
        execution_registers(watcher->execution, watcher->thread, place->depth, EMU_FILE_GRF, &size);
    return place->address + watchpoint->size <= size ? registers + place->address : NULL;
}

static bool shadow_changes(const struct watcher *watcher, const struct watchpoint *watchpoint)
{
    return watchpoint->place.shadow && applies(watcher, watchpoint) &&
           shadow_update(watchpoint->place.shadow);
}

/* The emulator tells of no register's change, so they are compared after each instruction. */
static enum emu_stop run_and_compare(struct watcher *watcher, struct history *history,
                                     struct emu_control *control, struct emu_fault *fault)
{
    static uint8_t before[HOST_FILE_ADDRESS];
    const struct execution *execution = watcher->execution;
    struct emu_thread *thread = execution->threads[watcher->thread].emulated;
    size_t size;
    const uint8_t *registers = emu_thread_registers(thread, EMU_FILE_GRF, &size);
    memcpy(before, registers, size < sizeof before ? size : sizeof before);
    uint32_t offset = emu_thread_ip(thread);
    unsigned depth = execution_call_depth(execution, watcher->thread);
    /* What the user has changed is no hit. */
    for (size_t i = 0; i < watcher->watchpoints->all.count; i++)
        shadow_changes(watcher, &watcher->watchpoints->all.items[i]);

    uint64_t rest = control->budget - 1;
    control->budget = 1;
    enum emu_stop stop = history_run(history, watcher->thread, control, fault);
    control->budget += rest;
    for (size_t i = 0; i < watcher->watchpoints->all.count; i++) {
        struct watchpoint *watchpoint = &watcher->watchpoints->all.items[i];
        const uint8_t *now = live_register(watcher, watchpoint);
        if (shadow_changes(watcher, watchpoint) ||
            (now && watchpoint->place.depth == depth &&
             memcmp(now, before + watchpoint->place.address, watchpoint->size) != 0))
            note_hit(watcher, watchpoint, offset, watchpoint->owner.index,
                     &(struct emu_access){.writes = true});
    }
    return stop;
}

enum emu_stop watchpoints_run(struct watchpoints *watchpoints, struct history *history,
                              unsigned thread, struct emu_control *control, struct emu_fault *fault,
                              bool *was_hit)
{
    struct watcher watcher = {watchpoints, history->execution, thread, false};
    bool has_register = false;
    for (size_t i = 0; i < watchpoints->all.count; i++) {
        const struct watchpoint *watchpoint = &watchpoints->all.items[i];
        enum emu_space space = watchpoint->place.space;
        if (!applies(&watcher, watchpoint))
            continue;
        has_register |= watchpoint->place.is_register;
        control->observed |= (watchpoint->kind != WATCH_READS ? EMU_OBSERVE_WRITES(space) : 0) |
                             (watchpoint->kind != WATCH_WRITES ? EMU_OBSERVE_READS(space) : 0);
        control->observe = observe_access;
        control->context = &watcher;
    }
    enum emu_stop stop = has_register ? run_and_compare(&watcher, history, control, fault)
                                      : history_run(history, thread, control, fault);
    control->observe = NULL;
    control->context = NULL;
    *was_hit = watcher.was_hit;
    return stop;
}
