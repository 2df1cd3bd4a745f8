/* A set of facts, and what one machine instruction does to it. */
#ifndef DWARF_REBUILD_REGISTER_STATE_H
#define DWARF_REBUILD_REGISTER_STATE_H

#include "dwarf/rebuild/rebuild.h"

enum {
    /* Keeps the time for an instruction constant. Beyond it, new facts are dropped. */
    RESIDENCE_LIMIT = 512
};

struct register_state {
    size_t count;
    struct residence items[RESIDENCE_LIMIT];
};

/* The bytes at address + stride * i, for each i below count. */
struct bytes {
    uint32_t address, stride, size, count;
};

struct bytes bytes_written(const struct asm_effect *effect);
uint32_t lanes_among(const struct residence *residence, struct bytes bytes, int64_t end);

/* The lanes of a fact that have any of those bytes. This is asked of every fact at every step, and
 * nearly all lie elsewhere. */
static inline uint32_t lanes_in(const struct residence *residence, struct bytes bytes)
{
    int64_t end = (int64_t)bytes.address + (int64_t)(bytes.count - 1) * bytes.stride + bytes.size;
    if (!bytes.count || residence->address >= end ||
        residence->address + 31 * residence->stride + residence->size <= (int64_t)bytes.address)
        return 0;
    return lanes_among(residence, bytes, end);
}

bool same_residence(const struct residence *left, const struct residence *right);
void state_add(struct register_state *state, struct residence residence);
/* Drops the facts that have no lane left. */
void state_compact(struct register_state *state);
void state_erase(struct register_state *state, struct bytes bytes);
/* All but the effects of a call or of an indirect write. */
void state_apply(struct register_state *state, const struct instruction *instruction);

#endif
