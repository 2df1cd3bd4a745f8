/* Stage: matches the IR's loops to the source's.
 * Reads:    the IR's back edges, the values' lines and scopes, and the source's statements.
 * Produces: the function's `loops` and `loop_nests`, and each value's `is_moved`. */
#ifndef DWARF_REBUILD_LOOPS_H
#define DWARF_REBUILD_LOOPS_H

#include "dwarf/rebuild/scopes.h"

/* One back edge. The loop's body is taken to be the ranks from its header to its latch. */
struct loop {
    const struct llvm_block *header, *latch;
    const struct instance *owner; /* the function or inlined call; null if no line is known */
    uint32_t line, last_line;
    bool is_rotated;
};

void find_loops(struct rebuild *rebuild, struct machine_function *function);

/* Whether the IR still has a loop that starts on that line of the instance's function. */
bool starts_loop(const struct instance *instance, uint32_t line);
/* Whether the block is in a loop that starts on that line of `owner`. */
bool is_in_loop(const struct instance *owner, uint32_t line, const struct llvm_block *block);

#endif
