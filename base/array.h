/* Growable arrays. A zeroed one is empty. Growing moves the items. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Appends a zeroed item and yields its address, or NULL if memory ran out. The items live in
 * `arena`; with a NULL arena they are on the heap, and the owner frees `items`. */
#define ARRAY_PUSH(arena, array)                                                                   \
    ((__typeof__((array)->items))array_push(arena, &(array)->items, &(array)->count,               \
                                            &(array)->capacity, sizeof *(array)->items))

/* Makes room for `more` items at once, which saves moving them. It may fail unnoticed. */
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

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

void *array_push(struct arena *arena, void *items_address, size_t *count, size_t *capacity,
                 size_t item_size);
bool array_reserve(struct arena *arena, void *items_address, size_t count, size_t *capacity,
                   size_t wanted, size_t item_size);
void array_remove(void *items, size_t *count, size_t index, size_t item_size);
size_t array_seek(const void *items, size_t count, size_t item_size, size_t key_offset,
                  uint32_t key);

#endif
