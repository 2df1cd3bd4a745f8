/* Stage: lets a breakpoint on the header of a C `for` loop fire before each test, as in Python.
 * Reads:    the IR's back edges, and each instruction's line. Only unoptimised code is looked at.
 * Produces: `is_event` at the start of each loop's step, such as `j++`. */
#ifndef DWARF_REBUILD_LOOP_STEPS_H
#define DWARF_REBUILD_LOOP_STEPS_H

#include "dwarf/rebuild/code.h"

void mark_loop_steps(struct rebuild *rebuild, struct machine_function *function);

#endif
