#include "checks/shadow.h"

#include <stdlib.h>

#define LARGEST_CELL 64

static size_t page_count(const struct shadow *shadow)
{
    return shadow->size / SHADOW_PAGE_SIZE + 1;
}

bool shadow_init(struct shadow *shadow, uint64_t address, uint64_t size)
{
    *shadow = (struct shadow){.address = address, .size = size};
    shadow->pages = calloc(page_count(shadow), sizeof *shadow->pages);
    return shadow->pages != NULL;
}

void shadow_deinit(struct shadow *shadow)
{
    for (size_t i = 0; shadow->pages && i < page_count(shadow); i++)
        for (unsigned plane = 0; shadow->pages[i].is_used && plane < PLANE_COUNT; plane++)
            free(shadow->pages[i].planes[plane]);
    free(shadow->pages);
}

bool shadow_fit_cells(struct shadow_page *page, uint32_t offset, uint32_t size)
{
    uint32_t largest = page->is_used ? 1U << page->shift : LARGEST_CELL;
    struct shadow_page finer = {.shift = __builtin_ctz(offset | size | largest), .is_used = true};
    bool ok = true;
    for (unsigned plane = 0; plane < PLANE_COUNT; plane++) {
        uint64_t *stamps = page->planes[plane] ? shadow_add_plane(&finer, plane) : NULL;
        for (size_t i = 0; stamps && i < (size_t)SHADOW_PAGE_SIZE >> finer.shift; i++)
            stamps[i] = page->planes[plane][i >> (page->shift - finer.shift)];
        ok &= stamps || !page->planes[plane];
        free(page->planes[plane]);
    }
    *page = finer;
    return ok;
}

uint64_t *shadow_add_plane(struct shadow_page *page, enum plane plane)
{
    return page->planes[plane] = calloc(SHADOW_PAGE_SIZE >> page->shift, sizeof(uint64_t));
}
