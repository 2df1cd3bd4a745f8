/* Where a step into, over or out of a call ends, forwards or back. Private to this folder.
 *
 * A step begins with a note of the work item's stack. It ends when one of those frames comes to a
 * statement of another line; or, going into calls, when a new frame comes to its first. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_LINE_STEP_H
#define DEBUGGER_CORE_SOURCE_LEVEL_LINE_STEP_H

#include "debugger/core/execution.h"

enum {
    /* Of a deeper stack, the innermost frames are noted. */
    LINE_STEP_FRAME_LIMIT = 64
};

enum line_step_kind {
    LINE_STEP_INTO,
    LINE_STEP_OVER,
    LINE_STEP_OUT,
    /* To the last start of a line, over calls. */
    LINE_STEP_BACK,
};

/* One call of a function, which may be an inlined one. */
struct noted_frame {
    const struct model_scope *function;
    unsigned depth;
    /* Of the real call that it is in. It tells two calls on one line apart. */
    uint32_t return_offset;
    /* 0 if it is not known. */
    uint32_t line;
};

struct line_step {
    enum line_step_kind kind;
    /* Innermost first. Those before `first` have returned. */
    struct noted_frame frames[LINE_STEP_FRAME_LIMIT];
    size_t first, count;
    /* Going back: how many instructions the thread had run when it was last looked at. */
    uint64_t executed;
};

/* The step is that of the frame `level` frames out from the innermost. */
void line_step_begin(struct line_step *step, enum line_step_kind kind,
                     const struct execution *execution, struct lane lane, unsigned level);
/* For struct step's `ends`. */
bool line_step_ends(void *line_step, const struct execution *execution, struct lane lane);
/* Where it has ended: how many frames are those of inlined calls with which the new line begins.
 * To the user, those are yet to be made. */
unsigned line_step_hidden_frames(const struct line_step *step, const struct execution *execution,
                                 struct lane lane);

#endif
