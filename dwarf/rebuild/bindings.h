/* Stage: propagates each variable's binding over the IR's control-flow graph.
 * Reads:    the variable's `updates` and `argument`, the IR's phis, and the loop nests.
 * Produces: its `window`, `spans` and `code`. It asks for each bound slice to be tracked. */
#ifndef DWARF_REBUILD_BINDINGS_H
#define DWARF_REBUILD_BINDINGS_H

#include "dwarf/rebuild/updates.h"

/* A variable's binding from one IR position up to the next span's. */
struct span {
    uint32_t position;
    const struct binding *binding; /* null if it has none */
    bool is_lost;                  /* it has none and yet has been assigned */
};

void bind_variables(struct rebuild *rebuild, struct machine_function *function);

/* The span in force before the IR instruction at `position`; may be null. */
const struct span *span_at(const struct variable *variable, uint32_t position);

#endif
