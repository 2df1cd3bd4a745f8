/* Says, when the program has ended, why a breakpoint never found a place. */
#ifndef DEBUGGER_GDB_UNRESOLVED_H
#define DEBUGGER_GDB_UNRESOLVED_H

#include "debugger/gdb/answer.h"

/* Its input is GDB's table of breakpoints. */
void unresolved_explain(struct answer *answer);

#endif
