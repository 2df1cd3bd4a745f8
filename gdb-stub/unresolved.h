/* Says, when the program has ended, why a breakpoint never found a place. */
#ifndef GDB_STUB_UNRESOLVED_H
#define GDB_STUB_UNRESOLVED_H

#include "gdb-stub/answer.h"

/* Its input is GDB's table of breakpoints. */
void unresolved_explain(struct answer *answer);

#endif
