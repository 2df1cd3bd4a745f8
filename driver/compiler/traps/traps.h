/* Some bugs leave no trace in machine code. Numba's wrapper throws away the status of a kernel that
 * failed a check, and IGC keeps small arrays in registers and packs the others side by side. A
 * GPU divides by zero in silence, and needs less alignment than the language does. So traps are
 * added to the SPIR-V before IGC sees it, on the paths that only such a bug takes.
 *
 * Under --check-races, so are traps for uses of private variables that were never written.
 *
 * Accesses that IGC would merge across lines, or speculate, are made volatile.
 */
#ifndef DRIVER_COMPILER_TRAPS_TRAPS_H
#define DRIVER_COMPILER_TRAPS_TRAPS_H

#include "base/buffer.h"
#include "runtime/protocol/trap.h"

/* Set to 0, it leaves out the traps, and every other change to the code. */
#define TRAPS_VARIABLE "IGCDBG_TRAPS"

enum traps_origin {
    /* Straight from the front end, so that it still has each subscript of the source. */
    TRAPS_FROM_SOURCE,
    TRAPS_FROM_SPIRV,
    TRAPS_FROM_TRITON,
};

/* Appends the module, with traps, to `trapped`. If it needs none, or memory ran out, returns false
 * and appends nothing. A module that has no debug information and is not Numba's needs none: it is
 * a library's. In Triton's, only neighbours in global memory are kept apart. */
bool traps_add(const struct buffer *module, enum traps_origin origin, struct buffer *trapped);

#endif
