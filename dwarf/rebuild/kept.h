/* Stages for a function that igcdbg's own adapter of Numba compiled (docs/python.md). Its debug
 * information is true as it stands, so these read it where the others would reason. */
#ifndef DWARF_REBUILD_KEPT_H
#define DWARF_REBUILD_KEPT_H

#include "dwarf/rebuild/code.h"

/* Reads:    the dbg.declare calls.
 * Produces: the function's `is_kept`. */
void find_kept_function(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the versions.
 * Produces: each instance's `is_kept` and `records`. Every variable of a kept one has a home: a
 *           stack slot that only its assignments write. */
void find_kept_instances(struct rebuild *rebuild, struct machine_function *function);

/* Takes the place of assign_lines' reasoning.
 * Reads:    each value's DILocation.
 * Produces: each instruction's `line`, `instance`, `is_not_stmt`, `is_event` and `kept_state`; the
 *           end of the function's prologue. */
void assign_kept_lines(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the published variables, each located at its home over all of its scope.
 * Produces: the same, located only where they have been assigned; the free variables of closures,
 *           and the module's constants. */
void publish_kept_variables(struct rebuild *rebuild, struct machine_function *function);

#endif
