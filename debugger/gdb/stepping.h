/* Where a step of one lane ends. GDB decides where the user's command ends; this passes over the
 * instructions at which GDB would only ask for another step, or would stop for want of a line. */
#ifndef DEBUGGER_GDB_STEPPING_H
#define DEBUGGER_GDB_STEPPING_H

#include "debugger/gdb/execution.h"

/* A place in the source, as far as stepping tells places apart. */
struct source_position {
    unsigned depth;
    struct model_frame frame;
};

/* Its line is 0 where the code has none, and in the files of Numba and numba-dpex. */
struct source_position stepping_position(const struct execution *execution, struct lane lane);
bool stepping_is_same_position(const struct source_position *a, const struct source_position *b);

struct stepping {
    const struct execution *execution;
    struct lane lane;
    uint64_t range_begin, range_end;
    bool by_line;
    struct source_position start;
    /* A lane that is masked off must first be reached by its thread. */
    bool has_moved;
};

/* The range is of addresses, and may be empty. With `by_line`, the lane also goes on through other
 * code of the same line, and through code that has none. */
void stepping_init(struct stepping *stepping, const struct execution *execution, struct lane lane,
                   uint64_t range_begin, uint64_t range_end, bool by_line);
/* Called before each instruction of the lane's thread. */
void stepping_note_start(struct stepping *stepping);
/* Called after it. */
bool stepping_is_over(const struct stepping *stepping);

#endif
