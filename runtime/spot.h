/* Places in a launch. */
#ifndef RUNTIME_SPOT_H
#define RUNTIME_SPOT_H

#include <stdint.h>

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

#endif
