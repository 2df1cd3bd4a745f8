/* One read or write of memory in a module, and the checks that it may get. */
#ifndef DRIVER_COMPILER_TRAPS_ACCESS_H
#define DRIVER_COMPILER_TRAPS_ACCESS_H

#include "driver/compiler/traps/address.h"

/* In the order of each group of trap kinds. */
enum access_kind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ATOMIC,
};

struct access {
    const uint32_t *instruction;
    enum access_kind kind;
    uint32_t pointer;
    /* In bytes: what it moves, and the alignment that it assumes. 0 if that is not known. */
    uint64_t size, alignment;
    /* What it adds to the pointer itself, as vloadn does. */
    struct address offset;
};

/* Adds a trap whose `kind` is that for a read, and whose second number is the size of the access
 * above `limit`. */
void access_add_trap(struct rewrite *rewrite, const struct access *access, struct trap trap,
                     uint32_t limit);

void rows_check(struct rewrite *rewrite, const struct access *access);
void arrays_check(struct rewrite *rewrite, const struct access *access);

/* For each pointer's id, the alignment that it is sure to have. The caller frees them. NULL if
 * memory ran out. */
uint32_t *alignments_find(const struct rewrite *rewrite);
void alignment_check(struct rewrite *rewrite, const struct access *access,
                     const uint32_t *alignments);

#endif
