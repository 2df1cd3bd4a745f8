/* Stages: give each machine instruction its line and its scope. */
#ifndef DWARF_REBUILD_LINES_H
#define DWARF_REBUILD_LINES_H

#include "dwarf/rebuild/code.h"

/* Reads:    IGC's line table; each value's `line`, `instance`, `point` and `is_moved`; the slots.
 * Produces: each instruction's `line`, `instance`, `line_position`, `point`, `starts_line` and
 *           `is_not_stmt`; the ranges of each scope; the end of the function's prologue. */
void assign_lines(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    what assign_lines produced in every function.
 * Produces: the model's line table. Functions without IR keep IGC's rows. */
void rewrite_line_table(struct rebuild *rebuild);

#endif
