/* Growable arrays. A zeroed one is empty. Growing moves the items. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Defines `struct tag` as such an array, for one that is passed to functions. */
#define ARRAY_STRUCT(tag, type)                                                                    \
    struct tag {                                                                                   \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Appends a zeroed item and yields its address, or NULL if memory ran out. The items live in
 * `arena`; with a NULL arena they are on the heap, and the owner frees `items`. */
#define ARRAY_PUSH(arena, array)                                                                   \
    ((__typeof__((array)->items))array_push(arena, &(array)->items, &(array)->count,               \
                                            &(array)->capacity, sizeof *(array)->items))

/* The same with the item's value, which is computed first. A struct may be given as `{...}`. */
#define ARRAY_APPEND(arena, array, ...)                                                            \
    __extension__({                                                                                \
        __typeof__(*(array)->items) new_item[] = {__VA_ARGS__};                                    \
        __typeof__((array)->items) new_slot = array_next_slot(                                     \
            arena, &(array)->items, &(array)->count, &(array)->capacity, sizeof *(array)->items);  \
        if (new_slot)                                                                              \
            *new_slot = new_item[0];                                                               \
        new_slot;                                                                                  \
    })

/* Makes room for `more` items at once, which saves moving them. The room is not zeroed, and this
 * may fail unnoticed. */
#define ARRAY_RESERVE(arena, array, more)                                                          \
    array_reserve(arena, &(array)->items, (array)->count, &(array)->capacity,                      \
                  (array)->count + (more), sizeof *(array)->items)

/* Removes one item and keeps the order of the rest. */
#define ARRAY_REMOVE(array, index)                                                                 \
    array_remove((array)->items, &(array)->count, index, sizeof *(array)->items)

/* In an array that ascends by the uint32_t `field`: the position of the first item in which that is
 * at least `key`, or the count. */
#define ARRAY_SEEK(array, field, key)                                                              \
    array_seek((array)->items, (array)->count, sizeof *(array)->items,                             \
               offsetof(__typeof__(*(array)->items), field), key)

/* The address of the last item; NULL if there is none. */
#define ARRAY_LAST(array) ((array)->count ? &(array)->items[(array)->count - 1] : NULL)

/* qsort, which must not be given the null `items` of an empty array. */
#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)

/* Puts an array in the order that ARRAY_SEEK needs. Equal items keep their order. */
#define ARRAY_SORT_BY(array, field)                                                                \
    array_sort_by((array)->items, (array)->count, sizeof *(array)->items,                          \
                  offsetof(__typeof__(*(array)->items), field))

/* -1, 0 or 1, for a comparison function. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Visits the items of an ARRAY through `item`, a pointer. The array must not grow meanwhile. */
#define FOR_EACH(item, array)                                                                      \
    for (__typeof__(*(array)->items) *item =                                                       \
             (array)->items; /* NOLINT(bugprone-macro-parentheses) */                              \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

bool array_reserve(struct arena *arena, void *items_address, size_t count, size_t *capacity,
                   size_t wanted, size_t item_size);
void array_remove(void *items, size_t *count, size_t index, size_t item_size);
void array_sort_by(void *items, size_t count, size_t item_size, size_t key_offset);

/* These are inline so that the item's size is a constant in them. */
static inline void *array_next_slot(struct arena *arena, void *items_address, size_t *count,
                                    size_t *capacity, size_t item_size)
{
    if (*count >= *capacity &&
        !array_reserve(arena, items_address, *count, capacity, *count ? *count * 2 : 4, item_size))
        return NULL;
    char *items;
    memcpy(&items, items_address, sizeof items);
    return items + (*count)++ * item_size;
}

static inline void *array_push(struct arena *arena, void *items_address, size_t *count,
                               size_t *capacity, size_t item_size)
{
    void *slot = array_next_slot(arena, items_address, count, capacity, item_size);
    return slot ? memset(slot, 0, item_size) : NULL;
}

static inline uint32_t array_key(const char *keys, size_t index, size_t item_size)
{
    uint32_t key;
    memcpy(&key, keys + index * item_size, sizeof key);
    return key;
}

/* The loop has no branch that depends on a key, since that would be mispredicted half the time. */
static inline size_t array_seek(const void *items, size_t count, size_t item_size,
                                size_t key_offset, uint32_t key)
{
    if (count == 0)
        return 0;
    const char *keys = (const char *)items + key_offset;
    size_t low = 0;
    for (size_t half; (half = count / 2); count -= half)
        low = array_key(keys, low + half, item_size) < key ? low + half : low;
    return low + (array_key(keys, low, item_size) < key);
}

#endif
