/* Places in a launch. */
#ifndef RUNTIME_SPOT_H
#define RUNTIME_SPOT_H

#include <stdint.h>

struct emu_trace;

/* Callers beyond this many are left out. */
#define SITE_MAX_DEPTH 16

/* An instruction, and then the calls that led to it, innermost first. The rest are zeros. */
struct site {
    unsigned count;
    uint32_t offsets[SITE_MAX_DEPTH];
};

/* A work item, and where it was. */
struct spot {
    uint64_t group;
    unsigned thread, lane;
    struct site site;
};

struct site site_of_step(const struct emu_trace *trace, uint32_t step);
/* In the order of their work items, as for qsort. */
int spot_compare(const struct spot *a, const struct spot *b);

#endif
