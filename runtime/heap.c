#include "runtime/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "runtime/launch.h"
#include "runtime/protocol/protocol.h"

#define GPU_PAGE_SIZE 4096
/* So that an index that is millions off still hits nothing. */
#define ALLOCATION_SLACK (UINT64_C(32) << 20)

static bool map_window(struct heap *heap, int window, struct error *error)
{
    struct stat status;
    if (fstat(window, &status) != 0 || (uint64_t)status.st_size != PROTOCOL_WINDOW_SIZE)
        return error_set(error, "the device memory is missing or has the wrong size");
    if (heap->address < RUNTIME_HEAP_BASE || heap->address > INT64_MAX)
        return error_set(error, "device memory cannot be at 0x%" PRIx64, heap->address);
    return window_init(&heap->window, window, NULL, error) &&
           (heap->backlog = backlog_map(&heap->window, error));
}

struct heap *heap_create(int window, uint64_t address, struct error *error)
{
    struct heap *heap = calloc(1, sizeof *heap);
    if (!heap || !(heap->memory = emu_memory_create()) || !(heap->pages = emu_memory_create())) {
        error_no_memory(error);
        heap_destroy(heap);
        return NULL;
    }
    heap->address = address;
    heap->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    heap->ranges = (struct ranges){
        .begin = (address / PROTOCOL_ALIGNMENT + 1) * PROTOCOL_ALIGNMENT,
        .end = address + PROTOCOL_WINDOW_SIZE - BACKLOG_SIZE,
        .spacing = PROTOCOL_ALIGNMENT,
        .slack = ALLOCATION_SLACK,
        .reserve = PROTOCOL_WINDOW_SIZE / 4,
    };
    if (!map_window(heap, window, error)) {
        heap_destroy(heap);
        return NULL;
    }
    return heap;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    FOR_EACH (range, &heap->ranges.taken)
        window_unmap(&heap->window, heap_bytes(heap, range->address), range->size);
    if (heap->backlog)
        window_unmap(&heap->window, heap->backlog, BACKLOG_SIZE);
    window_deinit(&heap->window);
    emu_memory_destroy(heap->memory);
    emu_memory_destroy(heap->pages);
    ranges_deinit(&heap->ranges);
    FOR_EACH (written, &heap->written)
        written_unmap(written);
    free(heap->written.items);
    free(heap->places.items);
    free(heap);
}

static void begin_change(struct heap *heap)
{
    heap->waiting++;
    pthread_rwlock_wrlock(&heap->lock);
    heap->waiting--;
}

static uint64_t take_range(struct heap *heap, uint64_t size)
{
    if (heap->places.count == 0)
        return ranges_take(&heap->ranges, size);
    uint64_t address = heap->places.items[0];
    ARRAY_REMOVE(&heap->places, 0);
    return ranges_take_at(&heap->ranges, address, size) ? address : 0;
}

static uint64_t allocate(struct heap *heap, uint64_t size, struct error *error)
{
    uint64_t address = take_range(heap, size);
    if (!address) {
        error_set(error, "the device has no room for %" PRIu64 " more bytes", size);
        return 0;
    }
    struct emu_region region = {
        address, size, window_map(&heap->window, address - heap->address, size, NULL, error)};
    struct emu_region pages = {address, roundup(size, GPU_PAGE_SIZE), region.bytes};
    if (region.bytes && emu_memory_map(heap->memory, region, error)) {
        if (emu_memory_map(heap->pages, pages, error))
            return address;
        emu_memory_unmap(heap->memory, address);
    }
    if (region.bytes)
        window_unmap(&heap->window, region.bytes, size);
    ranges_give_back(&heap->ranges, address);
    return 0;
}

static struct written *find_written(const struct heap *heap, uint64_t address)
{
    for (size_t i = heap->written.count; i-- > 0;)
        if (heap->written.items[i].address == address)
            return &heap->written.items[i];
    return NULL;
}

bool heap_track(struct heap *heap, uint64_t address, int file, struct error *error)
{
    const struct emu_region *region = emu_memory_find(heap->memory, address);
    if (!region || region->address != address || find_written(heap, address))
        return error_set(error, "no untracked allocation begins at 0x%" PRIx64, address);
    struct written written = {address, region->size, NULL};
    if (!written_map(&written, file, error))
        return false;
    begin_change(heap);
    bool ok = ARRAY_APPEND(NULL, &heap->written, written);
    pthread_rwlock_unlock(&heap->lock);
    if (!ok)
        written_unmap(&written);
    return ok || error_no_memory(error);
}

static void untrack(struct heap *heap, uint64_t address)
{
    struct written *written = find_written(heap, address);
    if (!written)
        return;
    written_unmap(written);
    ARRAY_REMOVE(&heap->written, written - heap->written.items);
}

struct written heap_find_unwritten(const struct heap *heap, const struct emu_region *region)
{
    const struct written *written = find_written(heap, region->address);
    return written && !written_is_whole(written)
               ? *written
               : (struct written){region->address, region->size, NULL};
}

static void release(struct heap *heap, uint64_t address)
{
    uint64_t size = ranges_give_back(&heap->ranges, address);
    if (size == 0)
        return;
    heap->freed[heap->freed_count++ % HEAP_FREED_LIMIT] = (struct range){address, size};
    untrack(heap, address);
    uint8_t *bytes = heap_bytes(heap, address);
    emu_memory_unmap(heap->memory, address);
    emu_memory_unmap(heap->pages, address);
    /* The pages go back to the system, and read as zeros when they are next used. */
    madvise(bytes, size, MADV_REMOVE);
    window_unmap(&heap->window, bytes, size);
}

uint64_t heap_allocate(struct heap *heap, uint64_t size, struct error *error)
{
    begin_change(heap);
    uint64_t address = allocate(heap, size, error);
    pthread_rwlock_unlock(&heap->lock);
    return address;
}

void heap_free(struct heap *heap, uint64_t address)
{
    begin_change(heap);
    release(heap, address);
    pthread_rwlock_unlock(&heap->lock);
}

void heap_begin_reading(struct heap *heap)
{
    if (heap)
        pthread_rwlock_rdlock(&heap->lock);
}

void heap_end_reading(struct heap *heap)
{
    if (heap)
        pthread_rwlock_unlock(&heap->lock);
}

void heap_allow_changes(struct heap *heap)
{
    if (!heap || !heap->waiting)
        return;
    heap_end_reading(heap);
    heap_begin_reading(heap);
}

void heap_begin_alone(struct heap *heap)
{
    heap_end_reading(heap);
    if (heap)
        begin_change(heap);
}

void heap_end_alone(struct heap *heap)
{
    heap_end_reading(heap);
    heap_begin_reading(heap);
}

const struct range *heap_find_freed(const struct heap *heap, uint64_t address)
{
    for (size_t age = 1; age <= heap->freed_count && age <= HEAP_FREED_LIMIT; age++) {
        const struct range *range = &heap->freed[(heap->freed_count - age) % HEAP_FREED_LIMIT];
        if (address - range->address < range->size)
            return range;
    }
    return NULL;
}

uint8_t *heap_bytes(const struct heap *heap, uint64_t address)
{
    /* An empty section of a module may lie at the very end of its allocation. */
    const struct emu_region *region = emu_memory_find(heap->memory, address);
    if (!region)
        region = emu_memory_find(heap->memory, address - 1);
    return region->bytes + (address - region->address);
}
