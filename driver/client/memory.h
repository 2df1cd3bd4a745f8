/* Device memory that the program holds by pointer, and copies and fills. Every kind is the same
 * memory, mapped in this process too, so only allocating and freeing involve igcdbg. Any thread may
 * call these.
 *
 * On a discrete GPU the host cannot touch MEMORY_DEVICE. So its addresses are closed to this
 * process, and copies go through a second mapping. */
#ifndef DRIVER_CLIENT_MEMORY_H
#define DRIVER_CLIENT_MEMORY_H

#include "driver/client/connection.h"

#define MEMORY_TOTAL_SIZE (UINT64_C(16) << 30)
/* Surfaces have 32-bit offsets. */
#define MEMORY_MAX_ALLOCATION ((UINT64_C(4) << 30) - 4096)

enum memory_kind {
    MEMORY_UNKNOWN,
    MEMORY_HOST,
    MEMORY_DEVICE,
    MEMORY_SHARED,
};

struct allocation {
    uintptr_t address;
    size_t size;
    enum memory_kind kind;
    /* The front end's context. Nothing here looks at it. */
    const void *owner;
    /* The second mapping, or NULL. */
    uint8_t *alias;
    bool is_retired;
};

/* As connection_allocate, and the allocation can then be found by any pointer into it. */
void *memory_allocate(enum memory_kind kind, size_t size, const void *owner, struct error *error);
/* The program has freed it, but commands may still use it: only memory_reach and memory_free now
 * find it. All zero unless an allocation begins there. */
struct allocation memory_retire(const void *pointer);
/* False unless an allocation begins there. */
bool memory_free(void *pointer);
/* Whether there is any of MEMORY_HOST or MEMORY_SHARED. */
bool memory_has_shared(void);
/* All zero if the pointer is in none. */
struct allocation memory_find(const void *pointer);
/* How many bytes its allocation has from `pointer` on; 0 if it is in none. */
size_t memory_extent(const void *pointer);

/* Where the driver can read and write the byte that `pointer` names, which may be any memory. */
uint8_t *memory_reach(const void *pointer);

/* One side of a strided copy. A `region` is a number of bytes, of rows and of slices. */
struct strided {
    uint8_t *bytes;
    size_t row_pitch, slice_pitch;
};

/* Moves `side` to the region at `origin`, and works out the pitches that are 0. False if rows or
 * slices overlap, or the region ends more than `size` bytes from where `side` was. */
bool memory_locate(struct strided *side, size_t size, const size_t origin[3],
                   const size_t region[3]);
/* Whether two sides that have been located share a byte. */
bool memory_overlaps(struct strided first, struct strided second, const size_t region[3]);
void memory_copy(struct strided target, struct strided source, const size_t region[3]);
/* `size` is a multiple of `pattern_size`. */
void memory_fill(uint8_t *bytes, size_t size, const void *pattern, size_t pattern_size);

#endif
