/* Where a value lives, for every SIMD lane at once. Intel's location expressions are decoded into
 * this form, and standard DWARF is written from it. */
#ifndef DWARF_MODEL_PLACE_H
#define DWARF_MODEL_PLACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PLACE_MAX_TERMS = 3,
    PLACE_HALF_LANES = 16
};

/* A pointer into local memory is an offset, sometimes with this tag. */
#define PLACE_LOCAL_TAG UINT64_C(0x10000000)

enum place_space {
    PLACE_GRF,      /* bytes of the register file, counted from the start of register `reg` */
    PLACE_GLOBAL,   /* a 64-bit address, which includes private memory and the front-end stack */
    PLACE_SCRATCH,  /* an offset into the hardware thread's scratch memory */
    PLACE_LOCAL,    /* an offset into the work group's local memory */
    PLACE_VALUE,    /* no storage: the sum itself is the value */
    PLACE_CONSTANT, /* no storage: `bytes` is the value */
    PLACE_ENTRY,    /* like PLACE_GRF, as the thread's launch left them: only an emulator knows */
    PLACE_ACCUMULATOR, /* like PLACE_GRF, in the accumulators */
};

/* Within its space, a place is at: offset + stride * lane + the value stored at each term. */
struct place {
    enum place_space space;
    uint32_t size; /* bytes stored there; 0 for as many as the variable's type has */
    uint32_t reg;
    int64_t offset;
    int64_t stride;
    const struct place
        *terms[PLACE_MAX_TERMS]; /* unsigned integers of `size` bytes; null if unused */
    const struct place *factor;  /* if set, the first term is multiplied by what is stored here */
    const uint8_t *bytes;
    /* What a value means, if it is the work item's index in `dimension`. */
    enum {
        PLACE_NO_INDEX,
        PLACE_LOCAL_INDEX,
        PLACE_GLOBAL_INDEX
    } index;
    uint8_t dimension;
};

/* Whether it counts from the frame pointer, the third quadword of a register near the end. */
static inline bool place_is_in_frame(const struct place *place)
{
    const struct place *base = place->terms[0];
    return place->space == PLACE_GLOBAL && base && !place->terms[1] && base->space == PLACE_GRF &&
           (base->reg % 128 == 125 || base->reg % 128 == 127) && base->offset == 16 &&
           !base->stride;
}

/* Consecutive bytes of a variable. SIMD32 code can keep lanes 16 to 31 apart from the rest:
 * then `upper` is set, and counts its lanes from 16. A piece with no `lower` is missing. */
struct piece {
    uint32_t size; /* 0 for the whole variable */
    const struct place *lower;
    const struct place *upper;
};

#endif
