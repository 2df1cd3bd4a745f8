/* The early IR, `_beforeUnification.ll`, from before IGC's passes. It is read when it is first
 * needed, into the rebuild's `early`. Its values have no value_info. */
#ifndef DWARF_REBUILD_EARLY_IR_H
#define DWARF_REBUILD_EARLY_IR_H

#include "dwarf/rebuild/code.h"

/* The same function as one of the code; may be null. */
struct llvm_function *early_function(struct rebuild *rebuild,
                                     const struct machine_function *function);
/* The function that the source defines under that name on that line; may be null. */
struct llvm_function *early_definition(struct rebuild *rebuild, const char *name, uint32_t line);

#endif
