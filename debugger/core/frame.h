/* The call stack of one work item, as its author sees it. */
#ifndef DEBUGGER_CORE_FRAME_H
#define DEBUGGER_CORE_FRAME_H

#include "debugger/core/execution.h"

/* One function of the stack, which may be an inlined one. It is good until a thread runs. */
struct frame {
    const struct execution *execution;
    struct lane lane;
    /* How many real calls deep it is. An inlined function has its caller's depth. */
    unsigned depth;
    /* In the code: the next instruction, or in a caller a byte of its call. */
    uint32_t offset;
    struct model_frame source;
    /* A variable of C that has not been assigned gives what its place holds. */
    bool reads_leftovers;
};

/* The frame `level` frames out from the innermost; false if there is none. */
bool frame_find(const struct execution *execution, struct lane lane, unsigned level,
                struct frame *frame);

#endif
