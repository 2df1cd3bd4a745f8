/* Stages: correct the dbg.value calls that a compiler has lost or made false. These work by
 * matching patterns, and an IR value that they give a variable has the evidence `inferred`. */
#ifndef DWARF_REBUILD_RECOVERY_H
#define DWARF_REBUILD_RECOVERY_H

#include "dwarf/rebuild/variables.h"

/* Reads:    the dbg.value calls of 64-bit integers that IGC made undef, and the early IR.
 * Produces: the `halves` of each such call that it can match, and their `validity`. */
void recover_split_integers(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    how the IR uses each integer.
 * Produces: each record's `validity`, unless recover_split_integers has found it. */
void find_valid_bits(struct rebuild *rebuild, struct machine_function *function);
/* Its two steps, for either IR of a function. The first gives null if memory ran out. */
const struct bit_use *find_bit_uses(struct rebuild *rebuild,
                                    const struct machine_function *function,
                                    const struct llvm_function *ir);
enum validity validity_of(const struct rebuild *rebuild, const struct bit_use *uses,
                          const struct llvm_operand *operand);

/* find_updates ends with the next two, which add to the updates of a `for` loop's variable. */

/* Binds it to the loop's induction variable, if it has neither a dbg.value nor a stack slot. */
void recover_induction(struct rebuild *rebuild, struct variable *variable);
/* Adds a second stack slot, which keeps its value after Numba has zeroed its own. */
void find_iterator_slots(struct rebuild *rebuild, struct variable *variable);

#endif
