/* Stage: propagates each variable's binding over the IR's control-flow graph.
 * Reads:    the variable's `updates` and `argument`, the IR's phis, and the loops.
 * Produces: its `spans` and `code`. It asks for each bound slice to be tracked. */
#ifndef DWARF_REBUILD_BINDINGS_H
#define DWARF_REBUILD_BINDINGS_H

#include "dwarf/rebuild/updates.h"

/* A variable's binding from one IR position up to the next span's. */
struct span {
    uint32_t position;
    const struct binding *binding; /* null if it has no value */
};

void bind_variables(struct rebuild *rebuild, struct machine_function *function);

/* The binding before the IR instruction at `position`; may be null. Narrows `same` to the positions
 * that have it too. */
const struct binding *binding_at(const struct variable *variable, uint32_t position,
                                 struct index_range *same);

#endif
