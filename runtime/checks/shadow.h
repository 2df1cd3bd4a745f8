/* For each byte of a range of memory, stamps of the last accesses to it.
 *
 * Memory is shadowed by pages, and only where it is touched. A page has a plane of stamps for each
 * kind of access that it has seen. One stamp serves a cell of as many bytes as all accesses to that
 * page have kept together, so an array of floats that is only read costs twice its size. */
#ifndef RUNTIME_CHECKS_SHADOW_H
#define RUNTIME_CHECKS_SHADOW_H

#include <stdint.h>

#include "base/array.h"

#define SHADOW_PAGE_SIZE 4096

/* Reads do not conflict with each other, nor do atomic operations. Two of each are kept, by
 * different work items, so that one of them is someone else's whoever writes next. */
enum plane {
    PLANE_WRITE,
    PLANE_READ,
    PLANE_OTHER_READ,
    PLANE_ATOMIC,
    PLANE_OTHER_ATOMIC,
    PLANE_COUNT,
};

struct shadow_page {
    /* NULL stands for all zeros. */
    uint64_t *planes[PLANE_COUNT];
    /* A cell has 2 to this power bytes. */
    uint8_t shift;
    bool is_used;
};

/* Where planes come from. They are freed all at once. A zeroed struct is empty. */
struct plane_pool {
    ARRAY(void *) chunks;
    size_t left;
};

struct shadow {
    uint64_t address, size;
    /* The owner frees them. */
    struct shadow_page *pages;
};

void plane_pool_deinit(struct plane_pool *pool);

/* These return false or NULL if memory ran out. */
bool shadow_init(struct shadow *shadow, uint64_t address, uint64_t size);
/* Makes the cells so small that `size` bytes at `offset` are whole cells. */
bool shadow_fit_cells(struct plane_pool *pool, struct shadow_page *page, uint32_t offset,
                      uint32_t size);
/* Zeros. The size is a multiple of 8, and at most that of a plane of bytes. */
void *plane_pool_take(struct plane_pool *pool, size_t size);
uint64_t *shadow_add_plane(struct plane_pool *pool, struct shadow_page *page, enum plane plane);

static inline bool shadow_cells_fit(const struct shadow_page *page, uint32_t offset, uint32_t size)
{
    return page->is_used && ((offset | size) & ((1U << page->shift) - 1)) == 0;
}

static inline uint64_t shadow_stamp(const struct shadow_page *page, enum plane plane, uint32_t cell)
{
    return page->planes[plane] ? page->planes[plane][cell] : 0;
}

#endif
