/* Stage: decides where each variable is at each machine instruction.
 * Reads:    the variable's spans and their currency, the values' intervals, the stack slots, the
 *           payload, and each instruction's line, scope and IR position.
 * Produces: the model variable's `locations`, or its `reason` for having none. */
#ifndef DWARF_REBUILD_LOCATIONS_H
#define DWARF_REBUILD_LOCATIONS_H

#include "dwarf/rebuild/code.h"

void locate_variables(struct rebuild *rebuild, struct machine_function *function);

#endif
