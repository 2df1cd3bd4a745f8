#include "base/array.h"

static char *grow(struct arena *arena, char *items, size_t count, size_t capacity, size_t item_size)
{
    if (!arena)
        return reallocarray(items, capacity, item_size);
    char *moved = arena_alloc(arena, capacity, item_size);
    return moved && count ? memcpy(moved, items, count * item_size) : moved;
}

bool array_reserve(struct arena *arena, void *items_address, size_t count, size_t *capacity,
                   size_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return true;
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (!(items = grow(arena, items, count, wanted, item_size)))
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}

void *array_push(struct arena *arena, void *items_address, size_t *count, size_t *capacity,
                 size_t item_size)
{
    if (*count >= *capacity &&
        !array_reserve(arena, items_address, *count, capacity, *count ? *count * 2 : 4, item_size))
        return NULL;
    char *items;
    memcpy(&items, items_address, sizeof items);
    return memset(items + (*count)++ * item_size, 0, item_size);
}

void array_remove(void *items, size_t *count, size_t index, size_t item_size)
{
    char *item = (char *)items + index * item_size;
    memmove(item, item + item_size, (--*count - index) * item_size);
}

static int compare_keys(const void *left, const void *right, void *key_offset)
{
    uint32_t a, b;
    memcpy(&a, (const char *)left + *(size_t *)key_offset, sizeof a);
    memcpy(&b, (const char *)right + *(size_t *)key_offset, sizeof b);
    return COMPARE(a, b);
}

void array_sort_by(void *items, size_t count, size_t item_size, size_t key_offset)
{
    if (count)
        qsort_r(items, count, item_size, compare_keys, &key_offset);
}

size_t array_seek(const void *items, size_t count, size_t item_size, size_t key_offset,
                  uint32_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint32_t found;
        memcpy(&found, (const char *)items + middle * item_size + key_offset, sizeof found);
        if (found < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
