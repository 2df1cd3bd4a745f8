/* Stage: follows the IR through the source's graph, and gives each IR value its point there.
 *
 * Optimisers move what only computes, but keep branches, stores and records in their order and
 * under their conditions. Those are anchors: a lane that executes one has been at its point. Any
 * other value counts as its line's statement only if an anchor shows that the lane comes there too.
 *
 * Reads:    each value's line and scope, the records, the stack slots and the loops.
 * Produces: each value's `point`, `is_anchor` and `is_moved`; each record's `after`; the function's
 *           `progress`; each loop's `iterations`; the rest of the versions' `assignment` and
 *           `is_phi`. */
#ifndef DWARF_REBUILD_POINTS_H
#define DWARF_REBUILD_POINTS_H

#include "dwarf/rebuild/loops.h"

/* How far the source has come at some place in the IR. Each point may be NO_POINT. */
struct progress {
    uint32_t anchor;   /* the last anchor's, or what dominates those of several paths */
    uint32_t point;    /* the same, or a later one that is sure to follow */
    uint32_t last;     /* of the last value that is a statement, even if that was out of order */
    bool has_branched; /* at `point`, and nothing since has told which way */
};

void place_values(struct rebuild *rebuild, struct machine_function *function);

#endif
