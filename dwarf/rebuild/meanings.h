/* What a record stands for in the source, where neither its version nor its column told: the result
 * of a join, or the only assignment that can have made it. Whatever is in doubt stands for nothing.
 */
#ifndef DWARF_REBUILD_MEANINGS_H
#define DWARF_REBUILD_MEANINGS_H

#include "dwarf/rebuild/points.h"
#include "dwarf/rebuild/records.h"

/* The point of the join or the loop header whose result a dbg.value gives; else NO_POINT. */
uint32_t find_join(const struct llvm_value *call);
/* For a language without versions. May be null. */
struct assignment *find_assignment(const struct llvm_value *call);
/* The same for a store to the variable's stack slot. */
struct assignment *find_stored(const struct variable *variable, const struct llvm_value *store);

/* Whether the source says that the assignment gives this constant. */
bool assigns_constant(const struct assignment *assignment, const struct llvm_operand *operand);
/* Whether the source says that it adds the record's addend to the record's operand. LLVM's
 * salvageDebugInfo also leaves addends on sums that Reassociate or InstCombine go on to change. */
bool assigns_sum(const struct assignment *assignment, const struct llvm_value *call);
/* Whether the record's value is the `add` of a loaded element and a constant that the source has.
 */
bool is_sum_of(const struct assignment *assignment, const struct llvm_value *call);

/* Whether the source computes an integer, and the record only names an input or another variable's
 * value. InstCombine makes `n + 4` into `n` if only `n & 3` is used, and the record follows. */
bool may_be_bypassed(const struct assignment *assignment, const struct llvm_value *call);

/* Whether InstCombine may have shifted the record's value in place, for a user that shifts it. It
 * does so to a tree of constant shifts and bitwise operations, and keeps the dbg.value:
 *     m = (i * 2) & 255    # becomes (i << 2) & 508
 *     out[i] = m + m
 * Such a value is trusted only if its last constant is still the source's. */
bool may_be_shifted(const struct assignment *assignment, const struct llvm_value *call);

#endif
