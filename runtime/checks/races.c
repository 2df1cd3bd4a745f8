#include "runtime/checks/races.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/checks/order.h"
#include "runtime/checks/replicas.h"
#include "runtime/checks/shadow.h"
#include "runtime/heap.h"

/* The most that one channel stores. */
#define MAX_STORE_SIZE 512
#define INLINE __attribute__((always_inline)) static inline

/* An instruction that accesses memory, with the calls that led to it. */
struct accessor {
    struct site site;
    struct emu_access access;
    /* As from emu_batch_used_bytes; 0 if all are. */
    uint64_t used_bytes;
    bool compares;
    /* It loads the first expected value of a compare-and-swap loop. */
    bool feeds_cas;
    bool is_in_race;
    /* The next with the same instruction, counted from 1. */
    uint32_t next;
};

/* Two accessors that raced, or one that read what was never written. */
struct conflict {
    unsigned accessors[2];
    /* It is between a load and a store of one of Triton's programs; see replicas.h. */
    bool may_be_replica;
    struct finding finding;
};

struct races {
    const struct launch *launch;
    bool checks_lanes;
    struct order order;
    struct replicas replicas;
    struct plane_pool pool;
    struct shadow local;
    /* Of the allocations that have been touched. */
    ARRAY(struct shadow) globals;
    ARRAY(struct accessor) accessors;
    /* For each EMU_CODE_ALIGNMENT bytes of code, its first accessor, counted from 1. */
    uint32_t *accessor_at;
    ARRAY(struct conflict) conflicts;
    uint64_t conflicts_left_out;
    bool failed;
};

/* One lane's access, while it is checked against the shadow memory. */
struct visit {
    struct races *races;
    const struct emu_batch *batch;
    unsigned channel;
    uint64_t stamp;
    /* Stamps below this are stale: local memory is new in each group. */
    uint64_t floor;
    /* When a scalar access is checked again for its last lane: how many lanes besides the first it
     * stands for. Otherwise 0. */
    unsigned other_lanes;
};

struct races *races_create(const struct launch *launch, bool knows_sub_group_barriers)
{
    struct races *races = calloc(1, sizeof *races);
    if (!races)
        return NULL;
    races->launch = launch;
    races->checks_lanes = knows_sub_group_barriers;
    races->order.group_total = launch->group_total;
    races->order.thread_count = launch->setup.thread_count;
    races->replicas.thread_count = launch->setup.thread_count;
    races->accessor_at =
        calloc(launch->kernel->code_size / EMU_CODE_ALIGNMENT + 1, sizeof *races->accessor_at);
    races->failed = !shadow_init(&races->local, 0, launch->setup.local_size) || !races->accessor_at;
    return races;
}

/* ---- Conflicts ---- */

static struct spot spot_of(const struct races *races, uint64_t stamp)
{
    return (struct spot){order_group_of(&races->order, stamp), stamp_thread(stamp),
                         stamp_lane(stamp), races->accessors.items[stamp_site(stamp)].site};
}

/* After a barrier, the last thread to arrive runs first. */
static bool is_lowest_reader(const struct visit *visit, const struct spot *known)
{
    return known->group == emu_thread_group_number(visit->batch->thread) &&
           stamp_thread(visit->stamp) < known->thread;
}

static bool note_possible_replica(const struct visit *visit, uint64_t earlier)
{
    struct races *races = visit->races;
    const struct emu_access *mine = &visit->batch->access,
                            *theirs = &races->accessors.items[stamp_site(earlier)].access;
    if (!races->launch->is_tritons || earlier < races->order.group_start ||
        mine->space != EMU_SPACE_GLOBAL || mine->atomic || theirs->atomic ||
        mine->writes == theirs->writes)
        return false;
    uint64_t load = mine->writes ? earlier : visit->stamp,
             store = mine->writes ? visit->stamp : earlier;
    replicas_note_race(&races->replicas, stamp_site(load), stamp_site(store), stamp_thread(load),
                       stamp_lane(load));
    return true;
}

/* `earlier` is 0 for a read of what was never written. */
static void note_conflict(const struct visit *visit, uint64_t earlier, uint64_t address)
{
    struct races *races = visit->races;
    enum finding_kind kind = earlier ? FINDING_RACE : FINDING_UNWRITTEN;
    unsigned mine = stamp_site(visit->stamp), theirs = earlier ? stamp_site(earlier) : mine;
    unsigned count = visit->other_lanes ? visit->other_lanes : 1;
    bool may_be_replica = earlier && note_possible_replica(visit, earlier);
    FOR_EACH (known, &races->conflicts) {
        if (known->accessors[0] == mine && known->accessors[1] == theirs &&
            known->may_be_replica == may_be_replica && known->finding.kind == kind) {
            known->finding.count += count;
            if (earlier || !is_lowest_reader(visit, &known->finding.spot))
                return;
            known->finding.spot = spot_of(races, visit->stamp);
            known->finding.fault.access.address = address;
            return;
        }
    }
    struct conflict *conflict =
        races->conflicts.count < FINDINGS_LIMIT ? ARRAY_PUSH(NULL, &races->conflicts) : NULL;
    if (!conflict) {
        races->conflicts_left_out++;
        return;
    }
    *conflict = (struct conflict){{mine, theirs},
                                  may_be_replica,
                                  {.kind = kind,
                                   .fault.access = visit->batch->access,
                                   .spot = spot_of(races, visit->stamp),
                                   .other = spot_of(races, earlier ? earlier : visit->stamp),
                                   .other_access = races->accessors.items[theirs].access,
                                   .count = count}};
    conflict->finding.fault.offset = visit->batch->offset;
    conflict->finding.fault.access.address = address;
    if (conflict->finding.fault.access.space != EMU_SPACE_LOCAL)
        conflict->finding.fault.access.space = EMU_SPACE_GLOBAL;
}

static bool is_cas_loop(const struct races *races, const struct conflict *conflict)
{
    const struct accessor *a = &races->accessors.items[conflict->accessors[0]];
    const struct accessor *b = &races->accessors.items[conflict->accessors[1]];
    return (a->feeds_cas && b->compares) || (a->compares && b->feeds_cas);
}

static bool is_replica(const struct races *races, const struct conflict *conflict)
{
    bool first_writes = conflict->finding.fault.access.writes;
    return conflict->may_be_replica &&
           replicas_explain(&races->replicas, conflict->accessors[first_writes],
                            conflict->accessors[!first_writes]);
}

static bool has_bad_barrier(const struct findings *findings)
{
    FOR_EACH (finding, &findings->all)
        if (finding->fault.kind == EMU_FAULT_DEADLOCK)
            return true;
    return false;
}

/* An uninitialised read that a race or a bad barrier explains is not reported by itself. */
static void add_findings(struct races *races, struct findings *findings)
{
    bool is_explained = has_bad_barrier(findings);
    FOR_EACH (conflict, &races->conflicts) {
        if (conflict->finding.kind != FINDING_RACE || is_cas_loop(races, conflict) ||
            is_replica(races, conflict))
            continue;
        races->accessors.items[conflict->accessors[0]].is_in_race = true;
        races->accessors.items[conflict->accessors[1]].is_in_race = true;
        findings_add(findings, &conflict->finding);
    }
    FOR_EACH (conflict, &races->conflicts) {
        if (conflict->finding.kind == FINDING_UNWRITTEN && !is_explained &&
            !races->accessors.items[conflict->accessors[0]].is_in_race)
            findings_add(findings, &conflict->finding);
    }
    findings->left_out += races->conflicts_left_out;
}

bool races_finish(struct races *races, struct findings *findings)
{
    bool ok = !races->failed && !races->order.failed && !races->replicas.arena.failed;
    add_findings(races, findings);
    order_deinit(&races->order);
    arena_deinit(&races->replicas.arena);
    plane_pool_deinit(&races->pool);
    free(races->local.pages);
    FOR_EACH (shadow, &races->globals)
        free(shadow->pages);
    free(races->globals.items);
    free(races->accessors.items);
    free(races->accessor_at);
    free(races->conflicts.items);
    free(races);
    return ok;
}

/* ---- One cell ---- */

/* Returns the stamp if it races with the visit, or else 0. */
INLINE uint64_t racing_in(const struct visit *visit, const struct shadow_page *page,
                          enum plane plane, uint32_t cell)
{
    uint64_t stamp = shadow_stamp(page, plane, cell);
    return stamp < visit->floor || order_precedes(&visit->races->order, stamp, visit->stamp)
               ? 0
               : stamp;
}

INLINE uint64_t racing_in_pair(const struct visit *visit, const struct shadow_page *page,
                               enum plane plane, uint32_t cell)
{
    if (!page->planes[plane])
        return 0;
    uint64_t racing = racing_in(visit, page, plane, cell);
    return racing ? racing : racing_in(visit, page, plane + 1, cell);
}

INLINE void put_stamp(const struct visit *visit, struct shadow_page *page, enum plane plane,
                      uint32_t cell)
{
    if (page->planes[plane] || shadow_add_plane(&visit->races->pool, page, plane))
        page->planes[plane][cell] = visit->stamp;
    else
        visit->races->failed = true;
}

/* A stamp of an earlier work-group is kept, since it races with whatever the rest of the launch
 * writes. */
INLINE void put_in_pair(const struct visit *visit, struct shadow_page *page, enum plane plane,
                        uint32_t cell)
{
    const struct order *order = &visit->races->order;
    uint64_t first = shadow_stamp(page, plane, cell);
    if (first >= visit->floor && first < order->group_start)
        return;
    uint64_t difference = (first ^ visit->stamp) & STAMP_ITEM_MASK;
    bool replaces = order_precedes_by_barriers(order, first, visit->stamp) || difference == 0 ||
                    (difference < EMU_MAX_LANES &&
                     first < order->threads[stamp_thread(first)].sub_group_barrier);
    put_stamp(visit, page, replaces ? plane : plane + 1, cell);
}

/* Whether the write leaves a cell, `skip` bytes into it, as the last writer left it. That may be an
 * earlier channel of the same message. */
static bool writes_same_value(const struct visit *visit, uint32_t skip, uint32_t size)
{
    const struct emu_batch *batch = visit->batch;
    uint8_t mine[MAX_STORE_SIZE], theirs[MAX_STORE_SIZE];
    if (batch->access.size > MAX_STORE_SIZE)
        return false;
    if (visit->other_lanes)
        return true;
    const uint8_t *present = batch->bytes[visit->channel];
    memcpy(mine, present, batch->access.size);
    memcpy(theirs, present, batch->access.size);
    emu_batch_stored(batch, visit->channel, mine, sizeof mine);
    for (unsigned i = 0; i < visit->channel; i++)
        if (batch->channels >> i & 1 && batch->addresses[i] == batch->addresses[visit->channel])
            emu_batch_stored(batch, i, theirs, sizeof theirs);
    return memcmp(mine + skip, theirs + skip, size) == 0;
}

static void note_cas_inputs(const struct visit *visit, const struct shadow_page *page,
                            uint32_t cell)
{
    for (unsigned plane = PLANE_READ; plane <= PLANE_OTHER_READ; plane++) {
        uint64_t read = shadow_stamp(page, plane, cell);
        if (read >= visit->races->order.barrier && stamp_thread(read) == stamp_thread(visit->stamp))
            visit->races->accessors.items[stamp_site(read)].feeds_cas = true;
    }
}

/* Records the access, of the kind of that plane, and returns an earlier one that it races with. */
INLINE uint64_t visit_cell(const struct visit *visit, enum plane kind, struct shadow_page *page,
                           uint32_t cell, uint32_t skip)
{
    uint64_t racing = racing_in(visit, page, PLANE_WRITE, cell);
    if (kind != PLANE_WRITE)
        put_in_pair(visit, page, kind, cell);
    else if (racing && writes_same_value(visit, skip, 1U << page->shift))
        racing = 0;
    else
        put_stamp(visit, page, PLANE_WRITE, cell);
    if (kind == PLANE_ATOMIC && visit->batch->compares)
        note_cas_inputs(visit, page, cell);
    if (!racing && kind != PLANE_READ)
        racing = racing_in_pair(visit, page, PLANE_READ, cell);
    if (!racing && kind != PLANE_ATOMIC)
        racing = racing_in_pair(visit, page, PLANE_ATOMIC, cell);
    return racing;
}

/* ---- One lane ---- */

INLINE void visit_bytes(const struct visit *visit, enum plane kind, struct shadow *shadow,
                        uint64_t address, uint32_t size)
{
    bool has_raced = false;
    for (uint32_t done = 0; done < size;) {
        uint64_t offset = address - shadow->address + done;
        struct shadow_page *page = &shadow->pages[offset / SHADOW_PAGE_SIZE];
        uint32_t start = offset % SHADOW_PAGE_SIZE, room = SHADOW_PAGE_SIZE - start;
        uint32_t end = done + (size - done < room ? size - done : room);
        if (!shadow_cells_fit(page, start, end - done))
            visit->races->failed |= !shadow_fit_cells(&visit->races->pool, page, start, end - done);
        for (uint32_t cell = start >> page->shift; done < end; cell++, done += 1U << page->shift) {
            uint64_t racing = visit_cell(visit, kind, page, cell, done);
            if (racing && !has_raced)
                note_conflict(visit, racing, address + done);
            has_raced |= racing != 0;
        }
    }
}

INLINE bool is_unwritten(const struct races *races, uint64_t address, uint32_t size)
{
    for (uint64_t at = address; at < address + size; at++) {
        const struct shadow_page *page = &races->local.pages[at / SHADOW_PAGE_SIZE];
        uint32_t cell = (at % SHADOW_PAGE_SIZE) >> page->shift;
        if (shadow_stamp(page, PLANE_WRITE, cell) >= races->order.group_start ||
            shadow_stamp(page, PLANE_ATOMIC, cell) >= races->order.group_start)
            return false;
    }
    return true;
}

/* A struct is copied with its padding, so only the ends of a wide read are checked. */
INLINE void check_written(const struct visit *visit, uint64_t address, uint32_t size)
{
    uint32_t element = visit->batch->element_size < size ? visit->batch->element_size : size;
    uint64_t last = address + size - element;
    if (is_unwritten(visit->races, address, element))
        note_conflict(visit, 0, address);
    else if (last != address && is_unwritten(visit->races, last, element))
        note_conflict(visit, 0, last);
}

/* NULL for what is not the program's to share: private memory, and the launch's own buffers. */
static struct shadow *find_shadow(struct races *races, uint64_t address)
{
    if (address < RUNTIME_HEAP_BASE)
        return NULL;
    for (size_t i = 0; i < races->globals.count; i++)
        if (address - races->globals.items[i].address < races->globals.items[i].size)
            return &races->globals.items[i];
    const struct emu_region *region = emu_memory_find(races->launch->heap->pages, address);
    if (!region)
        return NULL;
    struct shadow *shadow = ARRAY_PUSH(NULL, &races->globals);
    races->failed |= !shadow || !shadow_init(shadow, region->address, region->size);
    return races->failed ? NULL : shadow;
}

/* ---- One message ---- */

/* What a message does for each channel: `size` bytes, `skip` after the channel's address. */
struct part {
    enum plane kind;
    uint32_t skip, size;
    unsigned first_lane;
};

/* The slow path, for one channel. */
static void visit_channel(struct visit visit, const struct part *part, unsigned channel)
{
    const struct emu_batch *batch = visit.batch;
    bool is_local = batch->access.space == EMU_SPACE_LOCAL;
    uint64_t address = batch->addresses[channel] + part->skip;
    struct shadow *shadow = is_local ? &visit.races->local : find_shadow(visit.races, address);
    visit.channel = channel;
    visit.stamp |= part->first_lane + (batch->is_scalar ? 0 : channel);
    if (is_local && part->kind != PLANE_WRITE && !batch->exchanges)
        check_written(&visit, address, part->size);
    if (shadow)
        visit_bytes(&visit, part->kind, shadow, address, part->size);
}

/* What the fast path needs, in values that stay in registers. */
struct fast_path {
    uint64_t floor, group_start, barrier;
    /* The page's first address, and its planes. */
    uint64_t address;
    uint64_t *writes, *firsts, *seconds;
    const uint64_t *other_firsts, *other_seconds;
    unsigned shift;
};

/* False if the page has yet to see an access of that kind. */
INLINE bool prepare_fast_path(struct fast_path *fast, const struct shadow *shadow, enum plane kind,
                              uint64_t address)
{
    uint64_t offset = address - shadow->address;
    if (offset >= shadow->size)
        return false;
    const struct shadow_page *page = &shadow->pages[offset / SHADOW_PAGE_SIZE];
    enum plane other = kind == PLANE_READ ? PLANE_ATOMIC : PLANE_READ;
    fast->address = address - offset % SHADOW_PAGE_SIZE;
    fast->shift = page->shift;
    fast->writes = page->planes[PLANE_WRITE];
    fast->firsts = page->planes[kind];
    fast->seconds = page->planes[kind + 1];
    fast->other_firsts = page->planes[other];
    fast->other_seconds = page->planes[other + 1];
    return fast->firsts != NULL;
}

/* Whether there is no earlier access, or one that is before a barrier or the same work item's. */
INLINE bool is_plainly_ordered(const struct fast_path *fast, uint64_t earlier, uint64_t stamp)
{
    return earlier < fast->floor ||
           (earlier >= fast->group_start &&
            (earlier < fast->barrier || ((earlier ^ stamp) & STAMP_ITEM_MASK) == 0));
}

INLINE bool is_clear(const struct fast_path *fast, const uint64_t *plane, size_t cell,
                     uint64_t stamp)
{
    return !plane || is_plainly_ordered(fast, plane[cell], stamp);
}

/* Does what visit_cell would, unless there may be something to report. */
INLINE bool try_fast_path(const struct fast_path *fast, const struct shadow_page *page,
                          enum plane kind, bool is_local, size_t cell, uint64_t stamp)
{
    if (is_local && kind != PLANE_WRITE &&
        (!fast->writes || fast->writes[cell] < fast->group_start))
        return false;
    if (!is_clear(fast, fast->writes, cell, stamp) ||
        !is_clear(fast, fast->other_firsts, cell, stamp) ||
        !is_clear(fast, fast->other_seconds, cell, stamp))
        return false;
    if (kind == PLANE_WRITE) {
        if (!is_clear(fast, page->planes[PLANE_ATOMIC], cell, stamp) ||
            !is_clear(fast, page->planes[PLANE_OTHER_ATOMIC], cell, stamp))
            return false;
        fast->firsts[cell] = stamp;
        return true;
    }
    uint64_t first = fast->firsts[cell];
    if (is_plainly_ordered(fast, first, stamp))
        fast->firsts[cell] = stamp;
    else if (first >= fast->group_start && fast->seconds)
        fast->seconds[cell] = stamp;
    else
        return first < fast->group_start;
    return true;
}

/* Takes the fast path for as many channels as it can, in order, and returns the rest. */
INLINE uint32_t visit_fast(const struct visit *visit, const struct part *part, enum plane kind,
                           bool is_local, uint32_t channels)
{
    const struct order *order = &visit->races->order;
    const uint64_t *addresses = visit->batch->addresses;
    uint64_t first = addresses[__builtin_ctz(channels)] + part->skip;
    const struct shadow *shadow =
        is_local ? &visit->races->local : find_shadow(visit->races, first);
    struct fast_path fast = {visit->floor, order->group_start, order->barrier, .address = 0};
    if (!shadow || !prepare_fast_path(&fast, shadow, kind, first))
        return channels;
    const struct shadow_page *page = &shadow->pages[(first - shadow->address) / SHADOW_PAGE_SIZE];
    uint64_t thread_stamp = visit->stamp + part->first_lane, start = fast.address - part->skip;
    uint64_t size = part->size, cell_mask = (1U << fast.shift) - 1, recent[2] = {-1, -1};
    if (size & cell_mask)
        return channels;
    for (; channels; channels &= channels - 1) {
        unsigned channel = __builtin_ctz(channels);
        uint64_t offset = addresses[channel] - start, stamp = thread_stamp + channel;
        if (offset > SHADOW_PAGE_SIZE - size || offset & cell_mask)
            break;
        /* Two lanes that read this address are recorded already, which is all that a cell keeps. */
        if (kind == PLANE_READ && is_local && offset == recent[0] && offset == recent[1] &&
            fast.writes[offset >> fast.shift] < fast.barrier)
            continue;
        recent[1] = recent[0];
        recent[0] = offset;
        size_t cell = offset >> fast.shift, end = (offset + size) >> fast.shift;
        do {
            if (!try_fast_path(&fast, page, kind, is_local, cell, stamp))
                return channels;
        } while (++cell < end);
    }
    return channels;
}

/* Each call is compiled for its own constants. */
static uint32_t visit_some(const struct visit *visit, const struct part *part, uint32_t channels)
{
    bool is_local = visit->batch->access.space == EMU_SPACE_LOCAL;
    if (part->kind == PLANE_READ)
        return is_local ? visit_fast(visit, part, PLANE_READ, true, channels)
                        : visit_fast(visit, part, PLANE_READ, false, channels);
    if (part->kind == PLANE_WRITE)
        return visit_fast(visit, part, PLANE_WRITE, is_local, channels);
    return visit_fast(visit, part, PLANE_ATOMIC, is_local, channels);
}

static void visit_part(const struct visit *visit, const struct part *part)
{
    const struct emu_batch *batch = visit->batch;
    const struct order *order = &visit->races->order;
    bool has_fast_path =
        !batch->compares && (!batch->is_scalar || batch->channels == 1) &&
        order->threads[stamp_thread(visit->stamp)].sub_group_barrier < order->barrier;
    for (uint32_t channels = batch->channels; channels;) {
        uint32_t left = has_fast_path ? visit_some(visit, part, channels) : channels;
        if (left == channels) {
            visit_channel(*visit, part, __builtin_ctz(left));
            left &= left - 1;
        }
        channels = left;
    }
}

static void visit_batch(const struct visit *visit, unsigned first_lane)
{
    const struct emu_access *access = &visit->batch->access;
    uint64_t used = visit->races->accessors.items[stamp_site(visit->stamp)].used_bytes;
    enum plane kind = access->atomic ? PLANE_ATOMIC : access->writes ? PLANE_WRITE : PLANE_READ;
    struct part part = {kind, 0, access->size, first_lane};
    if (!used)
        visit_part(visit, &part);
    /* Adding its lowest bit clears the lowest string of ones. */
    for (uint64_t rest; used; used = rest) {
        rest = used & (used + (used & -used));
        part.skip = __builtin_ctzll(used);
        part.size = __builtin_popcountll(used ^ rest);
        visit_part(visit, &part);
    }
}

/* IGC's MemOpt pass merges loads across a gap, whose bytes the kernel does not read. That takes at
 * least three bytes. */
static uint64_t find_used_bytes(const struct emu_batch *batch)
{
    uint32_t size = batch->access.size;
    if (batch->access.writes || batch->access.atomic || size < 3 || size > 64 ||
        batch->access.space == EMU_SPACE_PRIVATE)
        return 0;
    uint64_t all = UINT64_MAX >> (64 - size), used = emu_batch_used_bytes(batch) & all;
    return used == all ? 0 : used;
}

static uint32_t find_accessor(struct races *races, const struct emu_batch *batch)
{
    uint32_t *first = &races->accessor_at[batch->offset / EMU_CODE_ALIGNMENT];
    unsigned depth;
    emu_thread_calls(batch->thread, &depth);
    if (*first && depth == 0)
        return *first - 1;
    struct site site = site_make(batch->thread, batch->offset, depth);
    for (uint32_t at = *first; at; at = races->accessors.items[at - 1].next)
        if (site_equals(&races->accessors.items[at - 1].site, &site))
            return at - 1;
    /* Half the room is kept for instructions that have none; past that, callers are left out. */
    if (*first && races->accessors.count >= STAMP_SITE_LIMIT / 2)
        site = site_make(batch->thread, batch->offset, 0);
    if (*first && site_equals(&races->accessors.items[*first - 1].site, &site))
        return *first - 1;
    struct accessor *added =
        races->accessors.count < STAMP_SITE_LIMIT ? ARRAY_PUSH(NULL, &races->accessors) : NULL;
    races->failed |= !added;
    if (!added)
        return 0;
    *added = (struct accessor){site, batch->access,
                               *first ? races->accessors.items[*first - 1].used_bytes
                                      : find_used_bytes(batch),
                               batch->compares, .next = *first};
    *first = (uint32_t)races->accessors.count;
    return *first - 1;
}

/* Where all lanes have one address, IGC sends one scalar message for them; the first and the last
 * then stand for all. A wide one is a sub-group's block, of which each lane has a part. */
static bool is_per_thread(const struct races *races, const struct emu_batch *batch)
{
    return !races->checks_lanes ||
           (batch->is_scalar && (batch->is_predicated || batch->channels != 1 ||
                                 batch->access.size >= races->launch->setup.simd_width));
}

static bool is_private(const struct emu_batch *batch)
{
    if (batch->access.space != EMU_SPACE_PRIVATE)
        return false;
    for (uint32_t left = batch->channels; left; left &= left - 1)
        if (batch->addresses[__builtin_ctz(left)] >= RUNTIME_HEAP_BASE)
            return false;
    return true;
}

void races_watch(struct races *races, const struct emu_batch *batch)
{
    enum emu_space space = batch->access.space;
    unsigned thread = emu_thread_index(batch->thread);
    struct order *order = &races->order;
    if (space == EMU_SPACE_SCRATCH || races->failed || is_private(batch))
        return;
    order_enter_group(order, emu_thread_group_number(batch->thread));
    order_begin_access(order, thread);
    uint64_t accessor = find_accessor(races, batch);
    bool is_whole = is_per_thread(races, batch);
    if (races->failed || order->failed)
        return;
    if (batch->access.atomic)
        order_tick(order);
    struct visit visit = {races, batch,
                          .stamp = order->now | accessor << STAMP_SITE_SHIFT |
                                   (is_whole ? STAMP_WHOLE_THREAD : 0) |
                                   thread << STAMP_THREAD_SHIFT,
                          .floor = space == EMU_SPACE_LOCAL ? order->group_start : 1};
    uint32_t active = batch->is_scalar ? emu_thread_active_lanes(batch->thread) : 0;
    if (races->launch->is_tritons && space == EMU_SPACE_GLOBAL)
        replicas_watch(&races->replicas, accessor, batch,
                       active ? active : batch->channels << batch->first_lane);
    visit_batch(&visit, active ? (unsigned)__builtin_ctz(active) : batch->first_lane);
    visit.other_lanes = __builtin_popcount(active & (active - 1));
    if (!is_whole && visit.other_lanes)
        visit_batch(&visit, EMU_MAX_LANES - 1 - __builtin_clz(active));
    if (batch->access.atomic)
        order_synchronise(order, thread, space != EMU_SPACE_LOCAL, batch->returns);
}

void races_note_barrier(struct races *races, struct emu_thread *thread,
                        enum emu_barrier_event event, unsigned name)
{
    struct order *order = &races->order;
    order_enter_group(order, emu_thread_group_number(thread));
    if (event == EMU_BARRIER_SIGNALLED)
        order_signal_barrier(order, emu_thread_index(thread), name);
    else if (event == EMU_BARRIER_PASSED)
        order_pass_barrier(order, emu_thread_index(thread), name);
    else
        order_open_barrier(order, name, event == EMU_BARRIER_OPENS_FOR_ALL);
}

void races_pass_sub_group_barrier(struct races *races, struct emu_thread *thread)
{
    order_enter_group(&races->order, emu_thread_group_number(thread));
    order_pass_sub_group_barrier(&races->order, emu_thread_index(thread));
}
