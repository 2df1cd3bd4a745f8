/* A GPU instruction, split into what it does and what the compiler was free to choose. */
#ifndef INSPECT_COMPARE_FORM_H
#define INSPECT_COMPARE_FORM_H

#include "inspect/kernel-listing.h"

enum {
    FORM_ACCESS_LIMIT = 8,
    /* A cell is a byte of a general register, an accumulator, a flag or the address register. */
    FORM_CELL_COUNT = 36 * 1024,
};

/* `count` elements of `size` cells, whose starts are `stride` apart. A message's elements are whole
 * registers. They need not all lie below FORM_CELL_COUNT. */
struct form_access {
    uint16_t cell, count, stride, size;
    bool is_write, is_address;
};

struct form {
    /* Hashes. Two instructions do the same to their operands if the first two agree. */
    uint64_t operation, constants;
    uint64_t registers;
    uint64_t offsets; /* where a branch goes, or which slot a spill takes */
    uint64_t waits;   /* the scoreboard's annotations */

    bool only_waits; /* it is a `sync` or a `nop` */
    bool is_message, is_branch, is_call;
    bool never_falls_through;
    bool is_per_lane; /* it has several lanes, and obeys their mask */
    bool has_target;
    uint32_t target; /* the offset that a branch's first label or distance stands for */
    struct form_access accesses[FORM_ACCESS_LIMIT];
    size_t access_count;
};

/* Any text gives a form; what is not understood is a part of the operation. */
struct form form_parse(const struct kernel_listing *listing,
                       const struct listed_instruction *listed, uint32_t grf_size);
/* What that does for NVIDIA's and AMD's syntax. */
struct form form_parse_vendors(const struct kernel_listing *listing,
                               const struct listed_instruction *listed);

#endif
