/* Runs a launch backwards until there is a stop to report. */
#ifndef DEBUGGER_GDB_BACKWARD_H
#define DEBUGGER_GDB_BACKWARD_H

#include "debugger/gdb/forward.h"

/* Makes the reply. The motion's range is not used: GDB gives none in this direction. */
void backward_run(struct session *session, const struct motion *motion);

#endif
