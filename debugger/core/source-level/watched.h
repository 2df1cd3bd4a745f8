/* What a data breakpoint is about: the value that an expression named at some moment.
 *
 * A contiguous part of a buffer or of local memory is watched by its address, so any work item can
 * hit it. Anything else is tracked in the work item and the call that it was named in. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_WATCHED_H
#define DEBUGGER_CORE_SOURCE_LEVEL_WATCHED_H

#include "debugger/core/expression/expression.h"

struct watched {
    struct expression *expression;
    /* All but its kind and label, which are the breakpoint's. */
    struct watchpoint watchpoint;
};

/* It is good until debugger_reset. Deinit it after a failure too. */
bool watched_init(struct watched *watched, struct debugger *debugger, const char *text,
                  const struct frame *frame, struct error *error);
void watched_deinit(struct watched *watched);

static inline bool watched_shows_reads(const struct watched *watched)
{
    return !watched->watchpoint.variable;
}

/* Enables a watchpoint on it. False if memory ran out. */
bool watched_enable(const struct watched *watched, struct watchpoints *watchpoints,
                    enum watch_kind kind, uint64_t label);

#endif
