#include "runtime/checks/races.h"

#include "runtime/checks/barriers.h"
#include "runtime/checks/ledger.h"
#include "runtime/checks/unwritten.h"

struct races {
    const struct launch *launch;
    const struct kernel_facts *facts;
    struct accessors accessors;
    struct conflicts conflicts;
    /* A barrier may order one and not the other. */
    struct ledger ledgers[SHARED_MEMORY_COUNT];
    /* For each barrier that has yet to open: the memories that its signals order. */
    uint8_t fenced[GPU_BARRIERS];
    /* Where it was last signalled. */
    struct site signals[GPU_BARRIERS];
    struct unwritten *unwritten;
    /* For the guard: the silent barriers, or while `marks_all` every instruction. */
    uint8_t *marks;
    bool marks_all;
    bool failed;
};

static size_t mark_count(const struct races *races)
{
    return races->launch->kernel->code_size / EMU_CODE_ALIGNMENT + 1;
}

static void set_marks(struct races *races, bool marks_all)
{
    const uint8_t *silent = races->facts->silent_barriers;
    races->marks_all = marks_all;
    for (size_t i = 0; i < mark_count(races); i++)
        races->marks[i] = marks_all || (silent && silent[i]);
}

/* False if memory ran out on the way. */
static bool destroy(struct races *races)
{
    bool ok = unwritten_destroy(races->unwritten) && !races->failed;
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++)
        ledger_deinit(&races->ledgers[i]);
    conflicts_deinit(&races->conflicts);
    accessors_deinit(&races->accessors);
    free(races->marks);
    free(races);
    return ok;
}

struct races *races_create(const struct launch *launch, const struct kernel_facts *facts)
{
    struct races *races = calloc(1, sizeof *races);
    if (!races)
        return NULL;
    races->launch = launch;
    races->facts = facts;
    races->conflicts.accessors = &races->accessors;
    races->conflicts.replicas.thread_count = launch->setup.thread_count;
    bool ok = accessors_init(&races->accessors, launch->kernel->code_size) &&
              (races->unwritten = unwritten_create(launch, &races->accessors)) &&
              (races->marks = malloc(mark_count(races)));
    for (size_t i = 0; ok && i < SHARED_MEMORY_COUNT; i++)
        ok = ledger_init(&races->ledgers[i], launch, i == SHARED_LOCAL, &races->accessors,
                         &races->conflicts);
    if (!ok) {
        destroy(races);
        return NULL;
    }
    set_marks(races, false);
    return races;
}

static bool has_bad_barrier(const struct findings *findings)
{
    FOR_EACH (finding, &findings->all)
        if (finding->fault.kind == EMU_FAULT_DEADLOCK)
            return true;
    return false;
}

bool races_finish(struct races *races, struct findings *findings)
{
    races->failed |= !conflicts_report(&races->conflicts, races->facts, findings);
    /* Work items that missed a barrier have missed the writes before it too. */
    if (!has_bad_barrier(findings))
        unwritten_report(races->unwritten, &races->conflicts, findings);
    return destroy(races);
}

static void follow_if_needed(struct races *races)
{
    if (races->marks_all != unwritten_is_following(races->unwritten))
        set_marks(races, !races->marks_all);
}

/* Returns false if the check has been given up. */
static bool enter_group(struct races *races, const struct emu_thread *thread)
{
    uint64_t group = emu_thread_group_number(thread);
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++)
        races->failed |= !ledger_enter_group(&races->ledgers[i], group);
    unwritten_enter_group(races->unwritten, group);
    follow_if_needed(races);
    return !races->failed;
}

/* ---- Accesses ---- */

static bool is_threads_own(const struct emu_batch *batch)
{
    if (batch->access.space != EMU_SPACE_PRIVATE)
        return batch->access.space == EMU_SPACE_SCRATCH;
    for (uint32_t left = batch->channels; left; left &= left - 1)
        if (batch->addresses[__builtin_ctz(left)] >= RUNTIME_HEAP_BASE)
            return false;
    return true;
}

static void add_atomic(struct races *races, struct ledger *own, const struct emu_batch *batch,
                       uint32_t accessor, bool is_per_thread)
{
    struct ledger *local = &races->ledgers[SHARED_LOCAL];
    struct ledger *global = &races->ledgers[SHARED_GLOBAL];
    unsigned thread = emu_thread_index(batch->thread);
    order_tick(&local->order);
    order_tick(&global->order);
    ledger_add(own, batch, accessor, is_per_thread);
    order_synchronise(&local->order, thread, false, batch->returns);
    order_synchronise(&global->order, thread, own == global, batch->returns);
}

void races_watch(struct races *races, const struct emu_batch *batch)
{
    uint32_t accessor;
    if (!enter_group(races, batch->thread))
        return;
    unwritten_transfer(races->unwritten, batch);
    if (is_threads_own(batch) ||
        (races->failed = !accessors_find(&races->accessors, batch, &accessor)))
        return;
    unwritten_watch(races->unwritten, batch, accessor);
    follow_if_needed(races);
    struct ledger *ledger =
        &races->ledgers[batch->access.space == EMU_SPACE_LOCAL ? SHARED_LOCAL : SHARED_GLOBAL];
    bool is_per_thread =
        barriers_exempt_lanes(races->launch, races->facts, batch->is_scalar,
                              batch->is_predicated || batch->channels != 1, batch->access.size);
    if (batch->access.atomic)
        add_atomic(races, ledger, batch, accessor, is_per_thread);
    else
        ledger_add(ledger, batch, accessor, is_per_thread);
    races->failed |= ledger->failed;
}

/* ---- Barriers ---- */

static void signal_barrier(struct races *races, struct emu_thread *thread, unsigned name)
{
    uint32_t offset = emu_thread_observed_ip(thread);
    unsigned fenced = barriers_fenced_at(races->launch, races->facts, offset);
    races->fenced[name] |= fenced;
    races->signals[name] = site_make(thread, offset, EMU_MAX_CALL_DEPTH);
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++)
        if (fenced >> i & 1)
            order_signal_barrier(&races->ledgers[i].order, emu_thread_index(thread), name);
}

static void open_barrier(struct races *races, unsigned name, bool is_for_all)
{
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++) {
        bool is_fenced = races->fenced[name] >> i & 1;
        if (is_fenced)
            order_open_barrier(&races->ledgers[i].order, name, is_for_all);
        ledger_note_barrier(&races->ledgers[i], &races->signals[name], is_fenced);
    }
    races->fenced[name] = 0;
}

void races_note_barrier(struct races *races, struct emu_thread *thread,
                        enum emu_barrier_event event, unsigned name)
{
    if (!enter_group(races, thread))
        return;
    if (event == EMU_BARRIER_SIGNALLED)
        signal_barrier(races, thread, name);
    else if (event != EMU_BARRIER_PASSED)
        open_barrier(races, name, event == EMU_BARRIER_OPENS_FOR_ALL);
    for (size_t i = 0; event == EMU_BARRIER_PASSED && i < SHARED_MEMORY_COUNT; i++)
        order_pass_barrier(&races->ledgers[i].order, emu_thread_index(thread), name);
}

const uint8_t *races_marks(const struct races *races)
{
    return races->marks;
}

void races_pass_mark(struct races *races, struct emu_thread *thread)
{
    if (!enter_group(races, thread))
        return;
    unwritten_step(races->unwritten, thread);
    uint32_t offset = emu_thread_ip(thread);
    const uint8_t *silent = races->facts->silent_barriers;
    if (!silent || !silent[offset / EMU_CODE_ALIGNMENT])
        return;
    unsigned fenced = barriers_fenced_before(races->launch, races->facts, offset);
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++) {
        if (fenced >> i & 1)
            order_pass_sub_group_barrier(&races->ledgers[i].order, emu_thread_index(thread));
        ledger_note_barrier(&races->ledgers[i], &(struct site){1, {offset}}, fenced >> i & 1);
    }
}
