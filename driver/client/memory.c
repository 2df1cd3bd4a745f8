#include "driver/client/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A search tree. */
static void *allocations;

/* Ranges that overlap are equal, so a byte finds the allocation that holds it. */
static int compare(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

struct allocation memory_find(const void *pointer)
{
    struct allocation found = {0};
    pthread_mutex_lock(&lock);
    struct allocation **node =
        tfind(&(struct allocation){(uintptr_t)pointer, 1, 0}, &allocations, compare);
    if (node)
        found = **node;
    pthread_mutex_unlock(&lock);
    return found;
}

size_t memory_extent(const void *pointer)
{
    struct allocation allocation = memory_find(pointer);
    return allocation.size ? allocation.address + allocation.size - (uintptr_t)pointer : 0;
}

static bool remember(struct allocation allocation)
{
    struct allocation *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = allocation;
    pthread_mutex_lock(&lock);
    bool ok = tsearch(copy, &allocations, compare);
    pthread_mutex_unlock(&lock);
    if (!ok)
        free(copy);
    return ok;
}

void *memory_allocate(enum memory_kind kind, size_t size, struct error *error)
{
    void *bytes = connection_allocate(size, error);
    if (!bytes || remember((struct allocation){(uintptr_t)bytes, size, kind}))
        return bytes;
    connection_free(bytes);
    error_no_memory(error);
    return NULL;
}

bool memory_free(void *pointer)
{
    struct allocation key = {(uintptr_t)pointer, 1, 0};
    pthread_mutex_lock(&lock);
    struct allocation **node = tfind(&key, &allocations, compare);
    struct allocation *found = node && (*node)->address == key.address ? *node : NULL;
    if (found)
        tdelete(found, &allocations, compare);
    pthread_mutex_unlock(&lock);
    if (!found)
        return false;
    free(found);
    connection_free(pointer);
    return true;
}

bool memory_locate(struct strided *side, size_t size, const size_t origin[3],
                   const size_t region[3])
{
    /* Below this, the sums here cannot overflow 128 bits. */
    for (size_t i = 0; i < 3; i++)
        if ((origin[i] | region[i] | side->row_pitch | side->slice_pitch) >> 40)
            return false;
    __uint128_t row = side->row_pitch ? side->row_pitch : region[0];
    __uint128_t slice = side->slice_pitch ? side->slice_pitch : row * region[1];
    __uint128_t first = origin[0] + origin[1] * row + origin[2] * slice;
    __uint128_t end = first + region[0] + (region[1] - 1) * row + (region[2] - 1) * slice;
    if (row < region[0] || slice < row * region[1] || end > size)
        return false;
    side->bytes += (size_t)first;
    side->row_pitch = (size_t)row;
    side->slice_pitch = (size_t)slice;
    return true;
}

void memory_copy(struct strided target, struct strided source, const size_t region[3])
{
    /* Memory that is mapped in place is copied onto itself. */
    if (region[0] == 0 || (target.bytes == source.bytes && !target.row_pitch))
        return;
    for (size_t slice = 0; slice < region[2]; slice++)
        for (size_t row = 0; row < region[1]; row++)
            memmove(target.bytes + slice * target.slice_pitch + row * target.row_pitch,
                    source.bytes + slice * source.slice_pitch + row * source.row_pitch, region[0]);
}

void memory_fill(uint8_t *bytes, size_t size, const void *pattern, size_t pattern_size)
{
    if (size)
        memcpy(bytes, pattern, pattern_size);
    for (size_t done = pattern_size; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
}
