/* Runs a launch forwards until there is a stop to report. */
#ifndef DEBUGGER_GDB_FORWARD_H
#define DEBUGGER_GDB_FORWARD_H

#include "debugger/gdb/session.h"

struct motion {
    /* If so, no other work item stops at a breakpoint. */
    bool follows;
    struct lane followed;
    /* It stops once it has left the range of addresses, which may be empty. */
    bool steps;
    uint64_t range_begin, range_end;
    /* GDB has resumed no other thread, so none can be reported. */
    bool is_alone;
};

/* These return true if the launch has ended; otherwise they have made the reply. */
bool forward_run(struct session *session, const struct motion *motion);
/* Passes breakpoints and watchpoints, and goes back first if it has to. */
bool forward_travel(struct session *session, const struct goal *goal);

#endif
