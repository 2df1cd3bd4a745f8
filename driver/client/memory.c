#include "driver/client/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "driver/client/fork.h"
#include "driver/client/fresh.h"

/* Each costs three of the 65,530 mappings that Linux allows a process. Any more stay open. */
#define MAX_CLOSED_ALLOCATIONS 4096

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A search tree. */
static void *allocations;
static atomic_uint closed_count, shared_count;

FORK_TAKES(lock, FORK_RANK_LEAF)

/* Ranges that overlap are equal, so a byte finds the allocation that holds it. */
static int compare(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static struct allocation find(const void *pointer)
{
    struct allocation found = {0};
    pthread_mutex_lock(&lock);
    struct allocation **node =
        tfind(&(struct allocation){(uintptr_t)pointer, .size = 1}, &allocations, compare);
    if (node)
        found = **node;
    pthread_mutex_unlock(&lock);
    return found;
}

struct allocation memory_find(const void *pointer)
{
    struct allocation found = find(pointer);
    return found.is_retired ? (struct allocation){0} : found;
}

struct allocation memory_retire(const void *pointer)
{
    struct allocation key = {(uintptr_t)pointer, .size = 1}, found = {0};
    pthread_mutex_lock(&lock);
    struct allocation **node = tfind(&key, &allocations, compare);
    if (node && (*node)->address == key.address && !(*node)->is_retired) {
        (*node)->is_retired = true;
        found = **node;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

bool memory_has_shared(void)
{
    return shared_count;
}

size_t memory_extent(const void *pointer)
{
    struct allocation allocation = memory_find(pointer);
    return allocation.size ? allocation.address + allocation.size - (uintptr_t)pointer : 0;
}

uint8_t *memory_reach(const void *pointer)
{
    struct allocation allocation = find(pointer);
    return allocation.alias ? allocation.alias + ((uintptr_t)pointer - allocation.address)
                            : (uint8_t *)pointer;
}

/* Given an old size of 0, mremap maps the same shared pages again. */
static void close_to_host(struct allocation *allocation)
{
    void *bytes = (void *)allocation->address;
    void *alias = closed_count < MAX_CLOSED_ALLOCATIONS
                      ? mremap(bytes, 0, allocation->size, MREMAP_MAYMOVE)
                      : MAP_FAILED;
    if (alias == MAP_FAILED)
        return;
    closed_count++;
    allocation->alias = alias;
    mprotect(bytes, allocation->size, PROT_NONE);
}

static void release(const struct allocation *allocation)
{
    if (allocation->alias) {
        mprotect((void *)allocation->address, allocation->size, PROT_READ | PROT_WRITE);
        munmap(allocation->alias, allocation->size);
        closed_count--;
    }
    fresh_end((void *)allocation->address);
    shared_count -= allocation->kind != MEMORY_DEVICE;
    connection_free((void *)allocation->address, allocation->size);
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

void *memory_allocate(enum memory_kind kind, size_t size, const void *owner, struct error *error)
{
    void *bytes = connection_allocate(size, error);
    if (!bytes)
        return NULL;
    fresh_begin(bytes, size, kind == MEMORY_DEVICE);
    struct allocation allocation = {(uintptr_t)bytes, size, kind, owner, NULL, false};
    shared_count += kind != MEMORY_DEVICE;
    if (kind == MEMORY_DEVICE && connection_is_discrete())
        close_to_host(&allocation);
    if (remember(allocation))
        return bytes;
    release(&allocation);
    error_no_memory(error);
    return NULL;
}

bool memory_free(void *pointer)
{
    struct allocation key = {(uintptr_t)pointer, .size = 1};
    pthread_mutex_lock(&lock);
    struct allocation **node = tfind(&key, &allocations, compare);
    struct allocation *found = node && (*node)->address == key.address ? *node : NULL;
    if (found)
        tdelete(found, &allocations, compare);
    pthread_mutex_unlock(&lock);
    if (!found)
        return false;
    release(found);
    free(found);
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

static uintptr_t row_address(struct strided side, const size_t region[3], size_t row)
{
    return (uintptr_t)side.bytes + row / region[1] * side.slice_pitch +
           row % region[1] * side.row_pitch;
}

/* The rows of each side rise, so one pass over both finds a pair that meets. */
bool memory_overlaps(struct strided first, struct strided second, const size_t region[3])
{
    size_t rows = region[1] * region[2];
    for (size_t i = 0, j = 0; region[0] && i < rows && j < rows;) {
        uintptr_t a = row_address(first, region, i), b = row_address(second, region, j);
        if ((a < b ? b - a : a - b) < region[0])
            return true;
        ++*(a < b ? &i : &j);
    }
    return false;
}

void memory_copy(struct strided target, struct strided source, const size_t region[3])
{
    for (size_t row = 0; region[0] && row < region[1] * region[2]; row++)
        fresh_note_write((void *)row_address(target, region, row), region[0]);
    /* Memory that is mapped in place is copied onto itself. */
    if (region[0] == 0 || (target.bytes == source.bytes && !target.row_pitch))
        return;
    target.bytes = memory_reach(target.bytes);
    source.bytes = memory_reach(source.bytes);
    for (size_t slice = 0; slice < region[2]; slice++)
        for (size_t row = 0; row < region[1]; row++)
            memmove(target.bytes + slice * target.slice_pitch + row * target.row_pitch,
                    source.bytes + slice * source.slice_pitch + row * source.row_pitch, region[0]);
}

void memory_fill(uint8_t *bytes, size_t size, const void *pattern, size_t pattern_size)
{
    fresh_note_write(bytes, size);
    bytes = memory_reach(bytes);
    if (size)
        memcpy(bytes, pattern, pattern_size);
    for (size_t done = pattern_size; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
}
