/* Stage: what can be done for a Numba kernel whose dump has no IR, as those of 2021.
 * Reads:    the listing, the kernel's mangled name, and the source.
 * Produces: the kernel's parameters, the locations of its work-item indices, and notes on its
 *           callees. IGC's other claims stand. */
#ifndef DWARF_REBUILD_WITHOUT_IR_H
#define DWARF_REBUILD_WITHOUT_IR_H

#include "dwarf/rebuild/context.h"

void rebuild_without_ir(struct rebuild *rebuild);

#endif
