#include "base/array.h"

#include "base/unset.h"

static char *grow(struct arena *arena, char *items, size_t count, size_t capacity, size_t item_size)
{
    if (!arena)
        return reallocarray(items, capacity, item_size);
    char *moved = arena_alloc_unset(arena, capacity, item_size);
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

static uint32_t key_at(const char *keys, size_t index, size_t item_size)
{
    uint32_t key;
    memcpy(&key, keys + index * item_size, sizeof key);
    return key;
}

static int compare_keys(const void *left, const void *right, void *key_offset)
{
    return COMPARE(key_at((const char *)left + *(size_t *)key_offset, 0, 0),
                   key_at((const char *)right + *(size_t *)key_offset, 0, 0));
}

void array_sort_by(void *items, size_t count, size_t item_size, size_t key_offset)
{
    /* Most of what is read from a dump is in order already. */
    size_t sorted = 1;
    while (sorted < count && key_at((char *)items + key_offset, sorted - 1, item_size) <=
                                 key_at((char *)items + key_offset, sorted, item_size))
        sorted++;
    if (sorted < count)
        qsort_r(items, count, item_size, compare_keys, &key_offset);
}

/* The loop has no branch that depends on a key, since that would be mispredicted half the time. */
size_t array_seek(const void *items, size_t count, size_t item_size, size_t key_offset,
                  uint32_t key)
{
    if (count == 0)
        return 0;
    const char *keys = (const char *)items + key_offset;
    size_t low = 0;
    for (size_t half; (half = count / 2); count -= half)
        low = key_at(keys, low + half, item_size) < key ? low + half : low;
    return low + (key_at(keys, low, item_size) < key);
}
