#include "runtime/checks/screen-global.h"

#include <sched.h>
#include <sys/param.h>

#include "runtime/heap.h"

/* Small, so that neighbouring work-groups seldom wait for each other. */
#define BLOCK_SIZE 1024
/* After this many, no read is skipped. */
#define RETRY_LIMIT 2

struct block {
    struct cells cells;
    /* Its bytes before the launch, once that has changed any. */
    uint8_t *saved;
    /* Each cell is a row of lanes, each of 2 to the power `lane_shift` bytes, and has the tag of
     * the first. That lasts while all accesses are such rows, and saves most of the tags. */
    bool has_rows;
    uint8_t lane_shift;
    atomic_bool is_locked;
};

enum area_state {
    AREA_UNTOUCHED,
    AREA_SKIPPED,
    AREA_TAGGED,
};

/* An allocation. */
struct screened_area {
    struct emu_region region;
    struct written written;
    _Atomic enum area_state state;
    /* It was written after reads had been skipped. */
    atomic_bool needs_tags;
    /* NULL until it gets a tag. */
    _Atomic(struct block *) blocks;
};

void screened_memory_deinit(struct screened_memory *memory)
{
    FOR_EACH (area, &memory->areas) {
        free((*area)->blocks);
        free(*area);
    }
    free(memory->areas.items);
}

void screened_view_deinit(struct screened_view *view)
{
    plane_pool_deinit(&view->pool);
    free(view->areas.items);
}

/* ---- Areas ---- */

static bool holds(const struct screened_area *area, uint64_t address)
{
    return address - area->region.address < area->region.size;
}

static struct screened_area *find_shared_area(struct screened_memory *memory, uint64_t address)
{
    FOR_EACH (area, &memory->areas)
        if (holds(*area, address))
            return *area;
    const struct emu_region *region = emu_memory_find(memory->launch->memory, address);
    struct screened_area *area = region ? malloc(sizeof *area) : NULL;
    if (!area || !ARRAY_APPEND(NULL, &memory->areas, area)) {
        free(area);
        return NULL;
    }
    *area = (struct screened_area){*region, heap_find_unwritten(memory->launch->heap, region),
                                   .state = AREA_UNTOUCHED};
    return area;
}

/* NULL outside every allocation, or if memory ran out. */
static struct screened_area *find_area(struct screened_memory *memory, struct screened_view *view,
                                       uint64_t address)
{
    for (size_t i = 0; i < view->areas.count; i++)
        if (holds(view->areas.items[i], address))
            return view->areas.items[i];
    pthread_mutex_lock(&memory->lock);
    struct screened_area *area = find_shared_area(memory, address);
    pthread_mutex_unlock(&memory->lock);
    return area && ARRAY_APPEND(NULL, &view->areas, area) ? area : NULL;
}

static enum area_state settle(const struct screened_memory *memory, struct screened_area *area,
                              bool only_reads)
{
    enum area_state state = atomic_load_explicit(&area->state, memory_order_relaxed);
    if (state != AREA_UNTOUCHED)
        return state;
    enum area_state wanted = only_reads && !area->needs_tags && memory->retries <= RETRY_LIMIT
                                 ? AREA_SKIPPED
                                 : AREA_TAGGED;
    return atomic_compare_exchange_strong(&area->state, &state, wanted) ? wanted : state;
}

static size_t block_count(const struct screened_area *area)
{
    return howmany(area->region.size, BLOCK_SIZE);
}

static struct block *blocks_of(struct screened_memory *memory, struct screened_area *area)
{
    if (area->blocks)
        return area->blocks;
    pthread_mutex_lock(&memory->lock);
    if (!area->blocks)
        area->blocks = calloc(block_count(area), sizeof(struct block));
    pthread_mutex_unlock(&memory->lock);
    return area->blocks;
}

/* ---- Blocks ---- */

/* The channels of a request that lie in one area. */
struct walk {
    const struct screened_request *screened;
    struct screened_area *area;
    struct block *blocks;
    struct plane_pool *pool;
    /* The one that is locked, or NULL. */
    struct block *block;
    /* As from row_shift. */
    unsigned row;
};

static void unlock(struct walk *walk)
{
    if (walk->block)
        atomic_store_explicit(&walk->block->is_locked, false, memory_order_release);
}

/* The size of a request as a power of two, if its lanes lie in a row that can be one cell; or 0. */
static unsigned row_shift(const struct screened_request *screened)
{
    const struct emu_request *request = screened->request;
    uint64_t size = request->end - request->begin;
    bool is_row = !request->is_scalar &&
                  size == (uint64_t)request->size * __builtin_popcount(request->channels) &&
                  size > request->size && size <= BLOCK_SIZE &&
                  !((request->begin | size) & (size - 1));
    if (!is_row || request->channels & (request->channels + 1))
        return 0;
    uint32_t differences = 0, step = request->size;
    for (uint32_t i = 0; i < EMU_MAX_LANES; i++)
        differences |= (i * step < size ? i * step : 0) ^ (uint32_t)request->distances[i];
    return differences ? 0 : __builtin_ctzll(size);
}

/* Each lane of a row gets its own number. */
static void split_rows(const struct block *block, const struct cells *fine)
{
    for (size_t i = 0; i < (size_t)BLOCK_SIZE >> fine->shift; i++) {
        uint64_t lane = (i << fine->shift) % (1U << block->cells.shift) >> block->lane_shift;
        if (fine->tags[i] && (fine->tags[i] & TAG_LANE) != TAG_SEVERAL_LANES)
            fine->tags[i] += lane << TAG_LANE_SHIFT;
    }
}

static bool fit_cells(struct block *block, struct plane_pool *pool, unsigned alignment,
                      unsigned row)
{
    bool is_new = !block->cells.tags;
    if (block->has_rows ? row == block->cells.shift && alignment == block->lane_shift
                        : !is_new && block->cells.shift <= alignment)
        return true;
    unsigned largest = block->has_rows ? block->lane_shift : CELL_SHIFT_LIMIT;
    struct cells fine = {.shift = is_new && row ? row : MIN(alignment, largest)};
    if (!(fine.tags = plane_pool_take(pool, (BLOCK_SIZE >> fine.shift) * sizeof *fine.tags)))
        return false;
    cells_refine(&block->cells, &fine, BLOCK_SIZE);
    if (block->has_rows)
        split_rows(block, &fine);
    block->cells = fine;
    block->has_rows = is_new && row;
    block->lane_shift = alignment;
    return true;
}

static bool save(const struct walk *walk, size_t index)
{
    const struct emu_region *region = &walk->area->region;
    struct block *block = walk->block;
    if (!block->saved && (block->saved = plane_pool_take(walk->pool, BLOCK_SIZE)))
        memcpy(block->saved, region->bytes + index * BLOCK_SIZE,
               MIN(BLOCK_SIZE, region->size - index * BLOCK_SIZE));
    return block->saved;
}

/* False if memory ran out. */
static bool enter_block(struct walk *walk, size_t index)
{
    unlock(walk);
    walk->block = &walk->blocks[index];
    while (atomic_exchange_explicit(&walk->block->is_locked, true, memory_order_acquire))
        sched_yield();
    return fit_cells(walk->block, walk->pool, walk->screened->request->alignment, walk->row) &&
           (!tag_has_change(walk->screened->tag) || save(walk, index));
}

static bool is_defined(const struct screened_area *area, uint64_t address, uint64_t size)
{
    return !area->written.bits || written_has_all(&area->written, address, size);
}

static bool tag_channel(struct walk *walk, uint64_t address, uint64_t access)
{
    const struct screened_request *screened = walk->screened;
    uint64_t start = walk->area->region.address, at = address - start;
    for (uint64_t end = at + screened->request->size; at < end;) {
        if ((!walk->block || walk->block != &walk->blocks[at / BLOCK_SIZE]) &&
            !enter_block(walk, at / BLOCK_SIZE))
            return false;
        struct cells cells = walk->block->cells;
        uint64_t *cell = &cells.tags[at % BLOCK_SIZE >> cells.shift], tag = access;
        if (tag_is_of_group(*cell, &screened->times))
            tag = tag_after_own_group(*cell, access, &screened->times);
        else if (*cell)
            tag = tag_after_other_group(*cell, access);
        else if (!screened->initialises && !is_defined(walk->area, start + at, 1U << cells.shift))
            return false;
        if (tag == TAG_CLASH)
            return false;
        *cell = tag;
        at += 1U << cells.shift;
    }
    return true;
}

/* ---- Requests ---- */

/* The common case, in a tight loop: each channel is one cell of the locked block, which nothing or
 * only the same lane has touched. Returns the channels that are left. */
static uint32_t tag_own_cells(const struct walk *walk, uint32_t channels)
{
    const struct screened_request screened = *walk->screened;
    const struct emu_request *request = screened.request;
    const struct cells cells = walk->block->cells;
    uint64_t start = request->address - walk->area->region.address -
                     (uint64_t)(walk->block - walk->blocks) * BLOCK_SIZE;
    if (request->size != 1U << cells.shift || (!screened.initialises && walk->area->written.bits))
        return channels;
    uint64_t kinds = TAG_GROUP_KIND | TAG_THREAD_KIND | TAG_LANE_KIND;
    for (; channels; channels &= channels - 1) {
        unsigned i = __builtin_ctz(channels);
        uint64_t at = start + request->distances[i], access = screened.tag + i * screened.tag_step;
        if (at >= BLOCK_SIZE)
            break;
        uint64_t *cell = &cells.tags[at >> cells.shift];
        if (*cell && (!screened.tag_step || (*cell ^ access) & ~kinds || !(*cell & TAG_LANE_KIND)))
            break;
        *cell |= access;
    }
    return channels;
}

static enum screen_verdict tag_channels(struct walk walk, uint32_t channels)
{
    const struct screened_request *screened = walk.screened;
    const struct emu_request *request = screened->request;
    bool ok = walk.blocks;
    while (ok && channels) {
        unsigned i = __builtin_ctz(channels);
        ok = tag_channel(&walk, request->address + request->distances[i],
                         screened->tag + i * screened->tag_step);
        channels = ok && walk.block && !walk.block->has_rows
                       ? tag_own_cells(&walk, channels & (channels - 1))
                       : 0;
    }
    unlock(&walk);
    return ok ? SCREEN_CLEAN : SCREEN_SUSPECT;
}

static bool are_defined(const struct screened_area *area, const struct emu_request *request,
                        uint32_t channels)
{
    for (; area->written.bits && channels; channels &= channels - 1)
        if (!is_defined(area, request->address + request->distances[__builtin_ctz(channels)],
                        request->size))
            return false;
    return true;
}

static enum screen_verdict add_to_area(struct screened_memory *memory, struct screened_view *view,
                                       const struct screened_request *screened,
                                       struct screened_area *area, uint32_t channels)
{
    bool only_reads = !tag_has_change(screened->tag);
    if (settle(memory, area, only_reads) == AREA_TAGGED)
        return tag_channels(
            (struct walk){screened, area, blocks_of(memory, area), &view->pool, NULL,
                          channels == screened->request->channels ? row_shift(screened) : 0},
            channels);
    if (only_reads)
        return are_defined(area, screened->request, channels) ? SCREEN_CLEAN : SCREEN_SUSPECT;
    area->needs_tags = true;
    return SCREEN_AGAIN;
}

/* Below the heap are private memory, which no other work item sees, and the launch's own buffers.
 * A write to one of those, such as printf's, is not undone. */
static enum screen_verdict add_below_heap(const struct screened_memory *memory,
                                          const struct screened_request *screened, uint64_t address)
{
    return tag_has_change(screened->tag) && emu_memory_find(memory->launch->memory, address)
               ? SCREEN_SUSPECT
               : SCREEN_CLEAN;
}

static enum screen_verdict add_channel(struct screened_memory *memory, struct screened_view *view,
                                       const struct screened_request *screened, unsigned channel)
{
    const struct emu_request *request = screened->request;
    uint64_t address = request->address + request->distances[channel];
    if (address < RUNTIME_HEAP_BASE)
        return add_below_heap(memory, screened, address);
    struct screened_area *area = find_area(memory, view, address);
    /* IGC may widen a load past the end. If that is a fault, the guard hears of it. */
    bool fits =
        area && (holds(area, address + request->size - 1) ||
                 (!tag_has_change(screened->tag) && settle(memory, area, true) == AREA_SKIPPED));
    return fits ? add_to_area(memory, view, screened, area, 1U << channel) : SCREEN_SUSPECT;
}

enum screen_verdict screened_memory_add(struct screened_memory *memory, struct screened_view *view,
                                        const struct screened_request *screened)
{
    const struct emu_request *request = screened->request;
    bool is_below_heap = request->begin < RUNTIME_HEAP_BASE;
    if (is_below_heap && request->begin < request->end && request->end <= RUNTIME_HEAP_BASE)
        return MAX(add_below_heap(memory, screened, request->begin),
                   add_below_heap(memory, screened, request->end - 1));
    struct screened_area *area = is_below_heap ? NULL : find_area(memory, view, request->begin);
    if (area && holds(area, request->end - 1))
        return add_to_area(memory, view, screened, area, request->channels);
    enum screen_verdict verdict = SCREEN_CLEAN;
    for (uint32_t left = request->channels; left && verdict == SCREEN_CLEAN; left &= left - 1)
        verdict = add_channel(memory, view, screened, __builtin_ctz(left));
    return verdict;
}

struct emu_surface screened_memory_waive(struct screened_memory *memory, struct screened_view *view,
                                         uint64_t address)
{
    struct screened_area *area =
        address >= RUNTIME_HEAP_BASE ? find_area(memory, view, address) : NULL;
    return area && !area->written.bits && settle(memory, area, true) == AREA_SKIPPED
               ? (struct emu_surface){area->region.address, area->region.size}
               : (struct emu_surface){0};
}

/* ---- The end ---- */

typedef void change_handler(const struct screened_area *area, const struct block *block,
                            uint64_t offset, uint64_t size);

static void visit_changes_in(const struct screened_area *area, size_t index, change_handler *handle)
{
    const struct block *block = &area->blocks[index];
    unsigned shift = block->cells.shift;
    for (size_t cell = 0, count = block->saved ? BLOCK_SIZE >> shift : 0; cell < count; cell++) {
        size_t first = cell;
        while (cell < count && tag_has_change(block->cells.tags[cell]))
            cell++;
        if (cell > first)
            handle(area, block, index * BLOCK_SIZE + (first << shift), (cell - first) << shift);
    }
}

static void visit_changes(const struct screened_area *area, change_handler *handle)
{
    for (size_t i = 0; area->blocks && i < block_count(area); i++)
        visit_changes_in(area, i, handle);
}

/* No more than what was written, since the host may have written beside it meanwhile. */
static void restore(const struct screened_area *area, const struct block *block, uint64_t offset,
                    uint64_t size)
{
    memcpy(area->region.bytes + offset, block->saved + offset % BLOCK_SIZE, size);
}

void screened_memory_undo(struct screened_memory *memory)
{
    FOR_EACH (area, &memory->areas) {
        visit_changes(*area, restore);
        free((*area)->blocks);
        (*area)->blocks = NULL;
        (*area)->state = AREA_UNTOUCHED;
    }
    memory->retries++;
}

static void note_written(const struct screened_area *area, const struct block *block,
                         uint64_t offset, uint64_t size)
{
    (void)block;
    written_add(&area->written, area->region.address + offset, size);
}

void screened_memory_commit(const struct screened_memory *memory)
{
    FOR_EACH (area, &memory->areas)
        if ((*area)->written.bits)
            visit_changes(*area, note_written);
}
