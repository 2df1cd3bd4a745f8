/* Where a launch's local arguments are.
 *
 * They follow the local memory that the kernel declares. With slm_alloc_mode 0, IGC's
 * InlineLocalsResolution pins the first one that the kernel uses right there, whatever its field
 * says, and the code adds the declared size to the fields of the others. Nothing records which one
 * was pinned. */
#ifndef RUNTIME_LOCAL_MEMORY_H
#define RUNTIME_LOCAL_MEMORY_H

#include "runtime/launch.h"

/* How many of the first local arguments may be the pinned one: those before the first whose field
 * the code is seen to read. All but one of them are unused. */
size_t local_memory_count_pinnable(const struct loaded_kernel *kernel);

/* Sets the address and offset of each local argument, and the setup's local size and gaps. */
bool local_memory_lay_out(struct launch *launch, struct error *error);

#endif
