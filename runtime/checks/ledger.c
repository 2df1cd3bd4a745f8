#include "runtime/checks/ledger.h"

#include "runtime/heap.h"

/* The most that one channel stores. */
#define MAX_STORE_SIZE 512
#define INLINE __attribute__((always_inline)) static inline

/* One lane's access, while it is checked against the shadow memory. */
struct visit {
    struct ledger *ledger;
    const struct emu_batch *batch;
    unsigned channel;
    uint64_t stamp;
    /* Stamps below this are stale: local memory is new in each group. */
    uint64_t floor;
    /* When a scalar access is checked again for its last lane: how many lanes besides the first it
     * stands for. Otherwise 0. */
    unsigned other_lanes;
};

bool ledger_init(struct ledger *ledger, const struct launch *launch, bool is_local,
                 struct accessors *accessors, struct conflicts *conflicts)
{
    ledger->launch = launch;
    ledger->is_local = is_local;
    ledger->accessors = accessors;
    ledger->conflicts = conflicts;
    ledger->order.group_total = launch->group_total;
    ledger->order.thread_count = launch->setup.thread_count;
    if (!is_local)
        return true;
    struct shadow *shadow = ARRAY_PUSH(NULL, &ledger->shadows);
    return shadow && shadow_init(shadow, 0, launch->setup.local_size);
}

void ledger_deinit(struct ledger *ledger)
{
    order_deinit(&ledger->order);
    plane_pool_deinit(&ledger->pool);
    FOR_EACH (shadow, &ledger->shadows)
        free(shadow->pages);
    free(ledger->shadows.items);
}

bool ledger_enter_group(struct ledger *ledger, uint64_t group)
{
    if (group >= ledger->order.group_starts.count) {
        ledger->last_barrier = 0;
        order_enter_group(&ledger->order, group);
    }
    return !ledger->failed && !ledger->order.failed;
}

void ledger_note_barrier(struct ledger *ledger, const struct site *site, bool is_fenced)
{
    if (is_fenced) {
        ledger->last_barrier = site->offsets[0];
        return;
    }
    ledger->unfenced_barrier = *site;
    ledger->unfenced_time = order_tick(&ledger->order);
}

/* ---- Conflicts ---- */

static struct accessor *accessor_of(const struct ledger *ledger, uint64_t stamp)
{
    return &ledger->accessors->all.items[stamp_site(stamp)];
}

static struct spot spot_of(const struct ledger *ledger, uint64_t stamp)
{
    return (struct spot){order_group_of(&ledger->order, stamp), stamp_thread(stamp),
                         stamp_lane(stamp), accessor_of(ledger, stamp)->site};
}

static bool note_possible_replica(const struct visit *visit, uint64_t earlier)
{
    struct ledger *ledger = visit->ledger;
    const struct emu_access *mine = &visit->batch->access,
                            *theirs = &accessor_of(ledger, earlier)->access;
    if (!ledger->launch->is_tritons || earlier < ledger->order.group_start ||
        mine->space != EMU_SPACE_GLOBAL || mine->atomic || theirs->atomic ||
        mine->writes == theirs->writes)
        return false;
    uint64_t load = mine->writes ? earlier : visit->stamp,
             store = mine->writes ? visit->stamp : earlier;
    replicas_note_race(&ledger->conflicts->replicas, stamp_site(load), stamp_site(store),
                       stamp_thread(load), stamp_lane(load));
    return true;
}

static void note_conflict(const struct visit *visit, uint64_t earlier, uint64_t address)
{
    struct ledger *ledger = visit->ledger;
    struct conflict *conflict = conflicts_count(
        ledger->conflicts, stamp_site(visit->stamp), stamp_site(earlier),
        note_possible_replica(visit, earlier), visit->other_lanes ? visit->other_lanes : 1);
    if (!conflict)
        return;
    conflict->last_barrier = ledger->last_barrier;
    struct finding *finding = &conflict->finding;
    finding->fault.offset = visit->batch->offset;
    finding->fault.access = visit->batch->access;
    finding->fault.access.address = address;
    finding->fault.access.space = ledger->is_local ? EMU_SPACE_LOCAL : EMU_SPACE_GLOBAL;
    finding->spot = spot_of(ledger, visit->stamp);
    finding->other = spot_of(ledger, earlier);
    finding->other_access = accessor_of(ledger, earlier)->access;
    if (earlier >= ledger->order.group_start && earlier < ledger->unfenced_time)
        finding->unfenced_barrier = ledger->unfenced_barrier;
}

/* ---- One cell ---- */

/* Returns the stamp if it races with the visit, or else 0. */
INLINE uint64_t racing_in(const struct visit *visit, const struct shadow_page *page,
                          enum plane plane, uint32_t cell)
{
    uint64_t stamp = shadow_stamp(page, plane, cell);
    return stamp < visit->floor || order_precedes(&visit->ledger->order, stamp, visit->stamp)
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
    if (page->planes[plane] || shadow_add_plane(&visit->ledger->pool, page, plane))
        page->planes[plane][cell] = visit->stamp;
    else
        visit->ledger->failed = true;
}

/* A stamp of an earlier work-group is kept, since it races with whatever the rest of the launch
 * writes. */
INLINE void put_in_pair(const struct visit *visit, struct shadow_page *page, enum plane plane,
                        uint32_t cell)
{
    const struct order *order = &visit->ledger->order;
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
        if (read >= visit->ledger->order.barrier &&
            stamp_thread(read) == stamp_thread(visit->stamp))
            accessor_of(visit->ledger, read)->feeds_cas = true;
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
            visit->ledger->failed |=
                !shadow_fit_cells(&visit->ledger->pool, page, start, end - done);
        for (uint32_t cell = start >> page->shift; done < end; cell++, done += 1U << page->shift) {
            uint64_t racing = visit_cell(visit, kind, page, cell, done);
            if (racing && !has_raced)
                note_conflict(visit, racing, address + done);
            has_raced |= racing != 0;
        }
    }
}

/* NULL for what is not the program's to share: private memory, and the launch's own buffers. */
static struct shadow *find_shadow(struct ledger *ledger, uint64_t address)
{
    if (ledger->is_local)
        return ledger->shadows.items;
    if (address < RUNTIME_HEAP_BASE)
        return NULL;
    for (size_t i = 0; i < ledger->shadows.count; i++)
        if (address - ledger->shadows.items[i].address < ledger->shadows.items[i].size)
            return &ledger->shadows.items[i];
    const struct emu_region *region = emu_memory_find(ledger->launch->heap->pages, address);
    if (!region)
        return NULL;
    struct shadow *shadow = ARRAY_PUSH(NULL, &ledger->shadows);
    ledger->failed |= !shadow || !shadow_init(shadow, region->address, region->size);
    return ledger->failed ? NULL : shadow;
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
    uint64_t address = batch->addresses[channel] + part->skip;
    struct shadow *shadow = find_shadow(visit.ledger, address);
    visit.channel = channel;
    visit.stamp |= part->first_lane + (batch->is_scalar ? 0 : channel);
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
                          enum plane kind, size_t cell, uint64_t stamp)
{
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
    const struct order *order = &visit->ledger->order;
    const uint64_t *addresses = visit->batch->addresses;
    uint64_t first = addresses[__builtin_ctz(channels)] + part->skip;
    const struct shadow *shadow = find_shadow(visit->ledger, first);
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
            (!fast.writes || fast.writes[offset >> fast.shift] < fast.barrier))
            continue;
        recent[1] = recent[0];
        recent[0] = offset;
        size_t cell = offset >> fast.shift, end = (offset + size) >> fast.shift;
        do {
            if (!try_fast_path(&fast, page, kind, cell, stamp))
                return channels;
        } while (++cell < end);
    }
    return channels;
}

/* Each call is compiled for its own constants. */
static uint32_t visit_some(const struct visit *visit, const struct part *part, uint32_t channels)
{
    bool is_local = visit->ledger->is_local;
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
    const struct order *order = &visit->ledger->order;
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
    uint64_t used = accessor_of(visit->ledger, visit->stamp)->used_bytes;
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

void ledger_add(struct ledger *ledger, const struct emu_batch *batch, uint32_t accessor,
                bool is_per_thread)
{
    struct order *order = &ledger->order;
    unsigned thread = emu_thread_index(batch->thread);
    order_begin_access(order, thread);
    struct visit visit = {ledger, batch,
                          .stamp = order->now | (uint64_t)accessor << STAMP_SITE_SHIFT |
                                   (is_per_thread ? STAMP_WHOLE_THREAD : 0) |
                                   thread << STAMP_THREAD_SHIFT,
                          .floor = ledger->is_local ? order->group_start : 1};
    uint32_t active = batch->is_scalar ? emu_thread_active_lanes(batch->thread) : 0;
    if (ledger->launch->is_tritons && batch->access.space == EMU_SPACE_GLOBAL)
        replicas_watch(&ledger->conflicts->replicas, accessor, batch,
                       active ? active : batch->channels << batch->first_lane);
    visit_batch(&visit, active ? (unsigned)__builtin_ctz(active) : batch->first_lane);
    visit.other_lanes = __builtin_popcount(active & (active - 1));
    if (!is_per_thread && visit.other_lanes)
        visit_batch(&visit, EMU_MAX_LANES - 1 - __builtin_clz(active));
}
