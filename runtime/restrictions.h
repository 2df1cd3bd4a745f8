/* What a launch may not do inside its allocations, although a GPU would let it. */
#ifndef RUNTIME_RESTRICTIONS_H
#define RUNTIME_RESTRICTIONS_H

#include "runtime/launch.h"

/* Makes these fault: an access to the rest of a sub-buffer's parent, a write to a read-only buffer,
 * and an access through a pointer argument that is not aligned for its type. Addresses do not tell
 * which argument they came from, so what any argument allows is allowed. */
bool restrictions_find(struct launch *launch, struct error *error);

#endif
