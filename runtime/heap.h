/* One process's device memory: allocations in the window that it shares with the server. */
#ifndef RUNTIME_HEAP_H
#define RUNTIME_HEAP_H

#include <pthread.h>

#include "emulator/emulator.h"
#include "runtime/protocol/backlog.h"
#include "runtime/protocol/window.h"
#include "runtime/protocol/written.h"
#include "runtime/ranges.h"

#define HEAP_FREED_LIMIT 4096

struct heap {
    /* The window as mapped here, and as the GPU addresses it. */
    struct window window;
    uint64_t address;
    struct ranges ranges;
    /* The live allocations, to the byte. */
    struct emu_memory *memory;
    /* The same to the page, as a GPU sees them. oneMKL's generated kernels read past their ends. */
    struct emu_memory *pages;
    /* A ring of the latest allocations to be freed, and how many there have been in all. */
    struct range freed[HEAP_FREED_LIMIT];
    size_t freed_count;
    /* Where the next allocations must be, first to last. Only a replay asks for that. */
    ARRAY(uint64_t) places;
    /* Of the allocations that the driver tracks. */
    ARRAY(struct written) written;
    /* At the window's end, beyond all allocations. */
    struct backlog *backlog;
    /* The process may allocate while its launch runs. Threads that emulate hold this for reading.
     */
    pthread_rwlock_t lock;
    /* How many threads wait to write. */
    atomic_uint waiting;
};

/* `window` is a memory file of PROTOCOL_WINDOW_SIZE bytes; it stays the caller's to close. */
struct heap *heap_create(int window, uint64_t address, struct error *error);
void heap_destroy(struct heap *heap);

/* Returns the address of `size` zeros, or 0. */
uint64_t heap_allocate(struct heap *heap, uint64_t size, struct error *error);
/* Does nothing unless an allocation begins at `address`. */
void heap_free(struct heap *heap, uint64_t address);
/* Takes a PROTOCOL_TRACK. The file stays the caller's to close. */
bool heap_track(struct heap *heap, uint64_t address, int file, struct error *error);
/* For a region of a launch's memory. It has no bits if all of the region counts as written. */
struct written heap_find_unwritten(const struct heap *heap, const struct emu_region *region);
/* A thread other than the server's reads the heap only between the first two. It calls the third
 * often, at moments when it has no pointer to a region. They take NULL. */
void heap_begin_reading(struct heap *heap);
void heap_end_reading(struct heap *heap);
void heap_allow_changes(struct heap *heap);
/* Between these two, a reading thread is the only one: the others wait in heap_allow_changes. */
void heap_begin_alone(struct heap *heap);
void heap_end_alone(struct heap *heap);

/* The latest freed allocation that held `address`, or NULL. */
const struct range *heap_find_freed(const struct heap *heap, uint64_t address);
/* Where an allocated address is in this process. */
uint8_t *heap_bytes(const struct heap *heap, uint64_t address);

#endif
