/* The rule for showing a value, in a register, in a stack slot or as a constant: the assignments
 * that it stands for must be just those that reach the instruction's point in the source. The
 * variable is then current; the term is from Hennessy's work on debugging optimised code.
 * Reads:    the variable's `reaching`, and the instruction's `point` and `starts_line`.
 * Produces: nothing that is stored; locate_variables asks. */
#ifndef DWARF_REBUILD_CURRENCY_H
#define DWARF_REBUILD_CURRENCY_H

#include "dwarf/rebuild/bindings.h"

/* Each narrows `same` to points at which any instruction would get the same answer. */

bool is_current(const struct variable *variable, const struct binding *binding,
                const struct instruction *instruction, struct index_range *same);

/* The binding of an update that `is_own` and stands for what reaches the instruction; may be null.
 */
const struct binding *own_binding(const struct variable *variable,
                                  const struct instruction *instruction, struct index_range *same);

/* The assignment that alone reaches the instruction; may be null. If the source tells its value, as
 * it does a constant's, that needs no binding. */
const struct assignment *sole_assignment(const struct variable *variable,
                                         const struct instruction *instruction,
                                         struct index_range *same);

#endif
