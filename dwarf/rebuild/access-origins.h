/* Stage: finds the pointer argument from which the address of each access derives.
 * Reads:    the kernel's IR and code.
 * Produces: the model's `accesses`. */
#ifndef DWARF_REBUILD_ACCESS_ORIGINS_H
#define DWARF_REBUILD_ACCESS_ORIGINS_H

#include "dwarf/rebuild/code.h"

void publish_access_origins(struct rebuild *rebuild);

#endif
