/* The call sites in MLIR text, such as Triton's `.ttgir`. Its locations are aliases at the end:
 *
 *     #loc10 = loc("calls.py":7:24)
 *     #loc19 = loc(callsite(#loc10 at #loc11))
 *     #loc20 = loc("low"(#loc19))                 a named value, from Triton 3.5 on */
#ifndef IGC_DUMP_MLIR_LOCATIONS_H
#define IGC_DUMP_MLIR_LOCATIONS_H

#include <stdint.h>

#include "base/array.h"

struct mlir_position {
    const char *file;
    uint32_t line, column;
};

/* The outermost call comes first, and the operation's own position last. */
ARRAY_STRUCT(mlir_chain, struct mlir_position);
ARRAY_STRUCT(mlir_chains, struct mlir_chain);

/* The chain of each alias that has a call site. What is not understood is left out. `text` is cut
 * into lines. Only `arena` tells whether memory ran out. */
struct mlir_chains mlir_read_chains(char *text, struct arena *arena);

#endif
