/* Stage: matches the IR's loops to the source's.
 * Reads:    the IR's back edges, the lines of its branches, and the records.
 * Produces: the function's `loops`, `block_loops`, `loop_nests` and `loop_fates`. */
#ifndef DWARF_REBUILD_LOOPS_H
#define DWARF_REBUILD_LOOPS_H

#include "dwarf/rebuild/flow.h"

/* A natural loop of the IR. */
struct loop {
    const struct llvm_block *header;
    struct loop *parent;
    const struct flow_loop *source; /* null for one of a library's, or without the source */
    /* The outermost with the same source. LoopSimplify splits a loop that has two back edges. */
    struct loop *family;
    ARRAY(const struct llvm_block *) latches; /* in that outermost: those of them all */
    /* While its source is looked for: the least and greatest points of its branches, and of all. */
    struct index_range branches, points;
};

/* What the optimisers made of a loop of the source. */
struct loop_fate {
    uint32_t loop_count;     /* of the IR's */
    const struct loop *loop; /* one of those */
    bool is_repeated; /* its body is in the IR several times: unrolled, peeled or unswitched */
    ARRAY(uint32_t) iterations; /* points.h: positions before which another begins, or it ends */
};

void find_loops(struct rebuild *rebuild, struct machine_function *function);

static inline struct loop_fate *fate_of(const struct machine_function *function,
                                        const struct flow_loop *loop)
{
    return &function->loop_fates[loop - function->graph.loops.items];
}

/* Whether each iteration in the IR is one of the source. */
static inline bool is_intact(const struct machine_function *function, const struct flow_loop *loop)
{
    return loop && fate_of(function, loop)->loop_count && !fate_of(function, loop)->is_repeated;
}

/* The loop that starts at a block; may be null. */
const struct loop *loop_headed_by(const struct machine_function *function,
                                  const struct llvm_block *block);
bool loop_holds(const struct machine_function *function, const struct loop *loop,
                const struct llvm_block *block);

#endif
