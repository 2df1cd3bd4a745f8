/* Cuts the alignment of two long sequences into short ones, as a patience diff does. */
#ifndef INSPECT_COMPARE_ANCHORS_H
#define INSPECT_COMPARE_ANCHORS_H

#include "base/array.h"

/* A key, and its position on side 0 or 1. */
struct occurrence {
    uint64_t key;
    uint32_t position;
    int side;
};

struct anchor {
    uint32_t first, second;
};

ARRAY_STRUCT(occurrences, struct occurrence);
ARRAY_STRUCT(anchors, struct anchor);

/* Of the keys that each side has exactly once, the most whose positions ascend on both. It sorts
 * the occurrences. If memory runs out, `arena` says so. */
struct anchors anchors_find(struct occurrences *occurrences, struct arena *arena);

#endif
