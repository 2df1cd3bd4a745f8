/* Reaching definitions of one variable.
 *
 * Round a loop, plain reaching definitions cannot tell this iteration's value from the last one's.
 * So nothing flows along a back edge. Instead a loop's header adds a definition of its own, which
 * stands for all that earlier iterations assigned:
 *
 *     x = 0           # 1
 *     while c:        # {1, loop}
 *         if d:
 *             x = 2   # 2
 *         use(x)      # {1, loop, 2}
 *
 * Two points of one iteration that have equal sets then have the same value. */
#ifndef DWARF_SOURCE_REACHING_H
#define DWARF_SOURCE_REACHING_H

#include "dwarf/source/flow-graph.h"

enum {
    DEFINITION_LIMIT = 4096 /* of one variable */
};

/* Bit 0 says that the variable may have no value. Then come its definitions, and then its loops.
 * A null set is one that is not known, and equals none. */
struct definition_set {
    uint32_t word_count;
    uint64_t words[];
};

/* A set that holds from `point` up to the next step's. */
struct reaching_step {
    uint32_t point;
    const struct definition_set *set;
};

struct reaching {
    const struct flow_graph *graph;
    struct points definitions;            /* the nodes after which they hold; ascending */
    const struct definition_set **single; /* by definition: the set of it alone */
    const struct definition_set *unassigned;
    ARRAY(const struct flow_loop *) loops; /* that may assign it, by header */
    ARRAY(struct reaching_step) steps;     /* ascending; the first is at point 0 */
};

/* Fills the rest of `reaching` from its analysed `graph` and its `definitions`, for the points
 * before `end`. False past the limit, or if memory ran out. */
bool reaching_find(struct reaching *reaching, uint32_t end, struct arena *arena);

/* The step in force at a point. */
const struct reaching_step *reaching_step_at(const struct reaching *reaching, uint32_t point);
/* What reaches a point, and what leaves its node. */
const struct definition_set *reaching_at(const struct reaching *reaching, uint32_t point);
const struct definition_set *reaching_after(const struct reaching *reaching, uint32_t point);
/* What reaches a loop's header from before the loop. */
const struct definition_set *reaching_into(const struct reaching *reaching,
                                           const struct flow_loop *loop, struct arena *arena);
bool reaching_is_carried(const struct reaching *reaching, const struct flow_loop *loop);
/* The set's only member, if that is a definition; else NO_POINT. */
uint32_t reaching_only(const struct reaching *reaching, const struct definition_set *set);

static inline bool set_has(const struct definition_set *set, uint32_t bit)
{
    return set->words[bit / 64] >> bit % 64 & 1;
}

bool sets_equal(const struct definition_set *left, const struct definition_set *right);
/* One of the two, if it holds the other. */
const struct definition_set *set_union(const struct definition_set *left,
                                       const struct definition_set *right, struct arena *arena);

#endif
