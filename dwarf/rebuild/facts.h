/* A set of facts, and what one machine instruction does to it. */
#ifndef DWARF_REBUILD_FACTS_H
#define DWARF_REBUILD_FACTS_H

#include "dwarf/rebuild/rebuild.h"

enum {
    /* Keeps the time for an instruction constant. Beyond it, new facts are dropped. */
    FACT_LIMIT = 512
};

struct facts {
    size_t count;
    struct fact items[FACT_LIMIT];
};

/* The bytes at address + stride * i, for each i below count. */
struct bytes {
    uint32_t address, stride, size, count;
};

struct bytes bytes_written(const struct asm_effect *effect);
uint32_t lanes_among(const struct fact *fact, struct bytes bytes, int64_t end);

/* The lanes of a fact that have any of those bytes. This is asked of every fact at every step, and
 * nearly all lie elsewhere. */
static inline uint32_t lanes_in(const struct fact *fact, struct bytes bytes)
{
    int64_t end = (int64_t)bytes.address + (int64_t)(bytes.count - 1) * bytes.stride + bytes.size;
    if (!bytes.count || fact->address >= end ||
        fact->address + 31 * fact->stride + fact->size <= (int64_t)bytes.address)
        return 0;
    return lanes_among(fact, bytes, end);
}

bool facts_match(const struct fact *left, const struct fact *right);
void facts_add(struct facts *facts, struct fact fact);
/* Drops the facts that have no lane left. */
void facts_compact(struct facts *facts);
void facts_erase(struct facts *facts, struct bytes bytes);
/* All but the effects of a call or of an indirect write. */
void facts_apply(struct facts *facts, const struct step *step);

#endif
