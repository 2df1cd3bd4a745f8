/* The early IR, `_beforeUnification.ll`, from before IGC's passes. It is read when it is first
 * needed, once for all the kernels of a program. Its values have no value_info. */
#ifndef DWARF_REBUILD_EARLY_IR_H
#define DWARF_REBUILD_EARLY_IR_H

#include "dwarf/rebuild/code.h"

/* Empty if the dump lacks it. */
const struct llvm_module *early_module(struct rebuild *rebuild);
/* The same function as one of the code; may be null. */
struct llvm_function *early_function(struct rebuild *rebuild,
                                     const struct machine_function *function);
/* The function that the source defines under that name on that line; may be null. */
struct llvm_function *early_definition(struct rebuild *rebuild, const char *name, uint32_t line);

#endif
