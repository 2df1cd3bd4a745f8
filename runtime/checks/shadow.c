#include "runtime/checks/shadow.h"

#include <stdlib.h>
#include <sys/mman.h>

#define LARGEST_CELL 64
/* A huge page. Page faults would cost more than all the checking. */
#define CHUNK_SIZE ((size_t)2 << 20)

void plane_pool_deinit(struct plane_pool *pool)
{
    for (size_t i = 0; i < pool->chunks.count; i++)
        munmap(pool->chunks.items[i], CHUNK_SIZE);
    free(pool->chunks.items);
}

/* Twice the size is mapped, to find an aligned place in it. A small launch keeps small pages. */
static bool add_chunk(struct plane_pool *pool)
{
    uint8_t *area =
        mmap(NULL, 2 * CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return false;
    size_t skip = -(uintptr_t)area % CHUNK_SIZE;
    munmap(area, skip);
    munmap(area + skip + CHUNK_SIZE, CHUNK_SIZE - skip);
    if (pool->chunks.count > 0)
        madvise(area + skip, CHUNK_SIZE, MADV_HUGEPAGE);
    if (!ARRAY_APPEND(NULL, &pool->chunks, area + skip)) {
        munmap(area + skip, CHUNK_SIZE);
        return false;
    }
    pool->left = CHUNK_SIZE;
    return true;
}

bool shadow_init(struct shadow *shadow, uint64_t address, uint64_t size)
{
    *shadow = (struct shadow){.address = address, .size = size};
    shadow->pages = calloc(size / SHADOW_PAGE_SIZE + 1, sizeof *shadow->pages);
    return shadow->pages != NULL;
}

bool shadow_fit_cells(struct plane_pool *pool, struct shadow_page *page, uint32_t offset,
                      uint32_t size)
{
    uint32_t largest = page->is_used ? 1U << page->shift : LARGEST_CELL;
    struct shadow_page finer = {.shift = __builtin_ctz(offset | size | largest), .is_used = true};
    bool ok = true;
    for (unsigned plane = 0; plane < PLANE_COUNT; plane++) {
        uint64_t *stamps = page->planes[plane] ? shadow_add_plane(pool, &finer, plane) : NULL;
        for (size_t i = 0; stamps && i < (size_t)SHADOW_PAGE_SIZE >> finer.shift; i++)
            stamps[i] = page->planes[plane][i >> (page->shift - finer.shift)];
        ok &= stamps || !page->planes[plane];
    }
    *page = finer;
    return ok;
}

void *plane_pool_take(struct plane_pool *pool, size_t size)
{
    if (pool->left < size && !add_chunk(pool))
        return NULL;
    pool->left -= size;
    return (uint8_t *)pool->chunks.items[pool->chunks.count - 1] + CHUNK_SIZE - pool->left - size;
}

uint64_t *shadow_add_plane(struct plane_pool *pool, struct shadow_page *page, enum plane plane)
{
    size_t size = (SHADOW_PAGE_SIZE >> page->shift) * sizeof(uint64_t);
    return page->planes[plane] = plane_pool_take(pool, size);
}
