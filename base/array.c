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

void array_remove(void *items, size_t *count, size_t index, size_t item_size)
{
    char *item = (char *)items + index * item_size;
    memmove(item, item + item_size, (--*count - index) * item_size);
}

struct sorter {
    size_t item_size, key_offset;
    char *spare; /* room for half the items */
};

/* A merge sort that costs little where the items are in order, as most from a dump nearly are. */
static void merge_sort(const struct sorter *sorter, char *items, size_t count)
{
    size_t size = sorter->item_size, half = count / 2, first = half;
    const char *keys = items + sorter->key_offset, *spare_keys = sorter->spare + sorter->key_offset;
    size_t sorted = 1;
    while (sorted < count && array_key(keys, sorted - 1, size) <= array_key(keys, sorted, size))
        sorted++;
    if (sorted >= count)
        return;
    if (sorted < half)
        merge_sort(sorter, items, half);
    merge_sort(sorter, items + half * size, count - half);
    while (first && array_key(keys, first - 1, size) > array_key(keys, half, size))
        first--;
    if (first == half)
        return;
    memcpy(sorter->spare, items + first * size, (half - first) * size);
    for (size_t left = 0, right = half, next = first; left < half - first; next++) {
        bool takes_right =
            right < count && array_key(keys, right, size) < array_key(spare_keys, left, size);
        memcpy(items + next * size,
               takes_right ? items + right++ * size : sorter->spare + left++ * size, size);
    }
}

static int compare_keys(const void *left, const void *right, void *key_offset)
{
    return COMPARE(array_key((const char *)left + *(size_t *)key_offset, 0, 0),
                   array_key((const char *)right + *(size_t *)key_offset, 0, 0));
}

/* Equal items keep their order, unless memory has run out. */
void array_sort_by(void *items, size_t count, size_t item_size, size_t key_offset)
{
    if (count < 2)
        return;
    struct sorter sorter = {item_size, key_offset, malloc(count / 2 * item_size)};
    if (sorter.spare)
        merge_sort(&sorter, items, count);
    else
        qsort_r(items, count, item_size, compare_keys, &key_offset);
    free(sorter.spare);
}
