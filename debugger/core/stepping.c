#include "debugger/core/stepping.h"

#include "dwarf/language/library.h"

struct source_position stepping_position(const struct execution *execution, struct lane lane)
{
    struct source_position position = {0};
    uint32_t offset = execution_lane_offset(execution, lane, &position.depth);
    model_frames_at(execution->model, offset, &position.frame, 1);
    const struct model_line *row = model_line_at(execution->model, offset);
    position.is_not_stmt = row && row->is_not_stmt;
    /* A helper that Numba has inlined may have its caller's line. */
    const struct model_scope *function = position.frame.scope;
    while (function && function->kind == MODEL_SCOPE_BLOCK)
        function = function->parent;
    if (is_library_file(position.frame.file) ||
        (function && function->file && is_library_file(function->file->path)))
        position.frame.line = 0;
    return position;
}

bool stepping_is_same_position(const struct source_position *a, const struct source_position *b)
{
    return a->depth == b->depth && a->frame.line == b->frame.line &&
           a->frame.scope == b->frame.scope;
}

bool step_has_left_range(const struct step *step, const struct execution *execution,
                         uint32_t offset)
{
    uint64_t address = execution->launch->kernel->address + offset;
    return address < step->begin || address >= step->end;
}

bool step_is_over(const struct step *step, const struct execution *execution, struct lane lane,
                  const struct source_position *start)
{
    if (!execution_lane_is_active(execution, lane) ||
        !step_has_left_range(step, execution, execution_lane_offset(execution, lane, NULL)))
        return false;
    if (step->kind == STEP_INSTRUCTION)
        return step_may_end(step, execution, lane);
    struct source_position now = stepping_position(execution, lane);
    /* GDB must see a call begin or end, since `next` and `finish` depend on it. */
    if (now.is_not_stmt && now.depth == start->depth && now.frame.scope == start->frame.scope)
        return false;
    return now.frame.line != 0 &&
           (step->kind == STEP_TO_SOURCE || !stepping_is_same_position(start, &now));
}
