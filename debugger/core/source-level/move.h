/* Continuing and stepping as a user means them, for a front end that has no GDB to work them out
 * from the motions of debugger.h. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_MOVE_H
#define DEBUGGER_CORE_SOURCE_LEVEL_MOVE_H

#include "debugger/core/source-level/triggers.h"

enum move_kind {
    MOVE_CONTINUE,
    /* Going back, all three are a step over calls. */
    MOVE_INTO,
    MOVE_OVER,
    MOVE_OUT,
    MOVE_INSTRUCTION,
    /* See debugger_travel. */
    MOVE_TO_GOAL,
};

/* A zeroed struct continues. */
struct move {
    enum move_kind kind;
    bool is_backwards;
    /* Of a step: the work item, and the `hidden_frames` that it was shown with. */
    struct lane lane;
    unsigned hidden_frames;
    struct goal goal;
};

struct arrival {
    /* A step that ends at a breakpoint has hit it. One that runs off the end of its work item goes
     * on as MOVE_CONTINUE, so there is no STOP_ITEM_END. */
    struct stop stop;
    /* The innermost frames of that work item which are not to be shown: its line begins with
     * inlined calls. */
    unsigned hidden_frames;
    /* After MOVE_OUT, if they are known: the function's name, and the text of what it returned. */
    const char *returned_from, *result;
};

/* Moves the debugger's launch, with the triggers placed. `log` is given the front end's context,
 * and whatever they log on the way. */
struct arrival move_make(struct triggers *triggers, const struct move *move,
                         void (*log)(void *context, const char *text));

#endif
