/* Where a step of one work item ends. */
#ifndef DEBUGGER_CORE_STEPPING_H
#define DEBUGGER_CORE_STEPPING_H

#include "debugger/core/execution.h"

/* A place in the source, as far as stepping tells places apart. */
struct source_position {
    unsigned depth;
    struct model_frame frame;
    /* The code only lies near that line, so no step should end in it. */
    bool is_not_stmt;
};

/* Its line is 0 where the code has none, and in the files of a library such as numba-dpex. */
struct source_position stepping_position(const struct execution *execution, struct lane lane);
bool stepping_is_same_position(const struct source_position *a, const struct source_position *b);

enum step_kind {
    STEP_NONE,
    /* To an instruction that the lane takes part in. */
    STEP_INSTRUCTION,
    /* To one that also has a source line. */
    STEP_TO_SOURCE,
    /* To one of another line, function or call. */
    STEP_LINE,
};

struct step {
    enum step_kind kind;
    /* Addresses at which it does not end. The range may be empty. */
    uint64_t begin, end;
    /* If set, a STEP_INSTRUCTION ends only at one for which this is true. It is shown each that the
     * lane takes part in. */
    bool (*ends)(void *context, const struct execution *execution, struct lane lane);
    void *context;
};

static inline bool step_may_end(const struct step *step, const struct execution *execution,
                                struct lane lane)
{
    return !step->ends || step->ends(step->context, execution, lane);
}

/* Whether the address of that offset in the running kernel is outside the step's range. */
bool step_has_left_range(const struct step *step, const struct execution *execution,
                         uint32_t offset);
/* Whether a step forwards from `start` is over, now that the lane has moved. */
bool step_is_over(const struct step *step, const struct execution *execution, struct lane lane,
                  const struct source_position *start);

#endif
