/* The reasons for which a work item stops, whichever way the launch runs. Each function that
 * reports one makes the reply. */
#ifndef DEBUGGER_GDB_STOPS_H
#define DEBUGGER_GDB_STOPS_H

#include "debugger/gdb/session.h"

/* `reason` is as for session_report_stop. */
void stops_report(struct session *session, struct lane lane, enum gdb_signal signal,
                  const char *reason);
/* Tells the user of a fault and keeps it, but makes no reply. */
enum gdb_signal stops_note_fault(struct session *session, const struct emu_fault *fault);
void stops_report_fault(struct session *session, const struct emu_fault *fault);
/* Reports a watchpoint's hit that GDB has not heard of; false if there is none. */
bool stops_report_watch(struct session *session);

/* The first active lane of a hardware thread. */
struct lane stops_first_lane(const struct execution *execution, unsigned thread);

/* Finds the lowest or highest of the `lanes` that is about to run a breakpoint's instruction, and
 * for which its conditions may hold. */
bool stops_find_breakpoint(const struct session *session, const struct breakpoints *breakpoints,
                           unsigned thread, uint32_t lanes, bool highest, struct lane *found);

#endif
