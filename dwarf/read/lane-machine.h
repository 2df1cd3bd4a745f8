/* Evaluates a location expression symbolically for one SIMD lane: what it would read from
 * registers or memory stays symbolic. Only location.c uses this. */
#ifndef DWARF_READ_LANE_MACHINE_H
#define DWARF_READ_LANE_MACHINE_H

#include "dwarf/read/location.h"

enum {
    LANE_NODE_LIMIT = 3 * LOCATION_PIECE_LIMIT
};

/* A place for one lane, so with no stride. Its terms point to nodes before it. */
struct lane_result {
    struct place nodes[LANE_NODE_LIMIT];
    size_t node_count;
    struct piece pieces[LOCATION_PIECE_LIMIT]; /* each `lower` points to a node */
    size_t piece_count;
};

/* Returns null, or why it cannot be done. Constants point into `expression`. */
const char *lane_machine_run(const struct location_context *context, const uint8_t *expression,
                             size_t size, uint32_t lane, struct lane_result *result);

#endif
