/* The state of the register analysis, and its transfer function for one machine instruction. */
#ifndef DWARF_REBUILD_REGISTER_STATE_H
#define DWARF_REBUILD_REGISTER_STATE_H

#include "dwarf/rebuild/code.h"

enum {
    /* Keeps the time for an instruction constant. Beyond it, new residences are dropped. */
    RESIDENCE_LIMIT = 512
};

/* Where a slice is resident: for each lane in `lanes`, at address + stride * lane. An address is in
 * bytes from r0, or from SCRATCH_ADDRESS or FRAME_ADDRESS for a spill. */
struct residence {
    struct slice slice;
    int32_t address;
    uint16_t stride, size;
    uint32_t lanes;
    uint32_t interval; /* while intervals are recorded: its own among its value's, from 1 */
};

struct register_state {
    bool has_changed;       /* set when a word of a value gains or loses a lane */
    bool ignores_constants; /* moves of immediates make no residence */
    size_t count;
    struct residence items[RESIDENCE_LIMIT];
};

/* The bytes at address + stride * i, for each i below count. */
struct bytes {
    uint32_t address, stride, size, count;
};

/* The mask of `count` lanes from `first` on. */
static inline uint32_t lane_mask(uint32_t first, uint32_t count)
{
    return count && first < 32 ? UINT32_MAX >> (32 - (count < 32 ? count : 32)) << first : 0;
}

struct bytes bytes_written(const struct asm_effect *effect);
/* The slow path of lanes_in. */
uint32_t lanes_among(const struct residence *residence, struct bytes bytes, int64_t end);

/* The lanes of a residence that have any of those bytes. This is asked of every residence at every
 * instruction, and nearly all lie elsewhere. */
static inline uint32_t lanes_in(const struct residence *residence, struct bytes bytes)
{
    int64_t end = (int64_t)bytes.address + (int64_t)(bytes.count - 1) * bytes.stride + bytes.size;
    if (!bytes.count || residence->address >= end ||
        residence->address + 31 * residence->stride + residence->size <= (int64_t)bytes.address)
        return 0;
    return lanes_among(residence, bytes, end);
}

/* Whether they are equal but for their lanes. */
bool same_residence(const struct residence *left, const struct residence *right);
void state_add(struct register_state *state, struct residence residence);
/* Takes lanes from one of the state's residences. True if it then needs state_compact. */
static inline bool state_drop_lanes(struct register_state *state, struct residence *residence,
                                    uint32_t lanes)
{
    state->has_changed |= residence->lanes & lanes && residence->slice.kind == SLICE_WORD;
    return !(residence->lanes &= ~lanes);
}

/* Drops the residences that have no lane left. */
void state_compact(struct register_state *state);
void state_erase(struct register_state *state, struct bytes bytes);
/* Applies the instruction's write, its copies and its `results`. clobbers.h has the rest. */
void state_apply(struct register_state *state, const struct instruction *instruction);

#endif
