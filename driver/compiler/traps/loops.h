/* How an address depends on the loops around its access. */
#ifndef DRIVER_COMPILER_TRAPS_LOOPS_H
#define DRIVER_COMPILER_TRAPS_LOOPS_H

#include "driver/compiler/traps/access.h"

/* Whether the offset is a constant once loops are unrolled. */
bool loops_make_constant(const struct spirv_index *index, const struct address *address);

/* The inner loops of tiled kernels read local arrays. A trap in each iteration keeps IGC's MemOpt
 * pass from merging the loads, which makes the kernel three times slower. The offset is monotonic
 * in the induction variable, so it is enough to check the first iteration and the last. Returns a
 * trap's precondition for that, or 0 to check every one. */
uint32_t loops_precondition(struct rewrite *rewrite, const struct access *access);

#endif
