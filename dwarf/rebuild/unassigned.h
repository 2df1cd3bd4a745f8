/* Stage: finds where a variable of unoptimised C has not been assigned on any path.
 * Reads:    the uses of each `alloca` in the early IR, and the stores and calls.
 * Produces: each such variable's `unassigned` ranges in the model. */
#ifndef DWARF_REBUILD_UNASSIGNED_H
#define DWARF_REBUILD_UNASSIGNED_H

#include "dwarf/rebuild/code.h"

void find_unassigned(struct rebuild *rebuild, struct machine_function *function);

#endif
