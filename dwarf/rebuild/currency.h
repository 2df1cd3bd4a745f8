/* Whether a variable is current: whether the value that it has in the optimised code is the one
 * that the source gives it at that line. The term is from Hennessy's work on debugging optimised
 * code. A variable may be noncurrent because an instruction was moved across an assignment, or
 * because an assignment's dbg.value was dropped. Reads:    the variable's `assignments` and
 * `updates`, the loops, and the source's statements. Produces: nothing that is stored;
 * locate_variables asks at each machine instruction. */
#ifndef DWARF_REBUILD_CURRENCY_H
#define DWARF_REBUILD_CURRENCY_H

#include "dwarf/rebuild/bindings.h"

/* Whether the source, on reaching `line`, has the value that is bound at IR `position`. */
bool is_current(const struct variable *variable, const struct binding *binding, uint32_t line,
                uint32_t position);

/* Whether it assigns a zero or a work item's index, which needs no register to be known. */
static inline bool is_recomputable(const struct python_assignment *assignment)
{
    return assignment->kind != PYTHON_COMPUTED && assignment->kind != PYTHON_RANGE;
}

/* Such an assignment, if it alone reaches `line`; else null. `span` is the variable's there, and
 * may be null. */
const struct python_assignment *recomputable_assignment(const struct variable *variable,
                                                        const struct span *span, uint32_t line);

#endif
