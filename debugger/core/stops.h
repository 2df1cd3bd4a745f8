/* Finds the reasons to stop, whichever way the launch runs. Private to debugger/core/. */
#ifndef DEBUGGER_CORE_STOPS_H
#define DEBUGGER_CORE_STOPS_H

#include "debugger/core/debugger.h"

/* Begins a motion. Hits of watchpoints that were found the other way no longer count. */
void stops_prepare(struct debugger *debugger, bool is_backwards);
bool stops_is_interrupted(struct debugger *debugger);
/* Whether nobody waits for the launch any more. */
bool stops_is_abandoned(struct debugger *debugger);

/* Keeps the fault's report. */
struct stop stops_at_fault(struct debugger *debugger, const struct emu_fault *fault);
/* Takes a watchpoint's hit that has not been reported; false if there is none. */
bool stops_take_watch_hit(struct debugger *debugger, struct stop *stop);

/* The lanes of a thread that a breakpoint may stop during the motion. */
uint32_t stops_allowed_lanes(const struct execution *execution, const struct motion *motion,
                             unsigned thread);
/* Those of the `lanes` that are about to run a breakpoint's instruction, and for which its
 * condition may hold. */
uint32_t stops_lanes_at_breakpoint(const struct debugger *debugger,
                                   const struct breakpoints *breakpoints, unsigned thread,
                                   uint32_t lanes);

#endif
