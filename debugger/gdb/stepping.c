#include "debugger/gdb/stepping.h"

#include "dwarf/language/library.h"

struct source_position stepping_position(const struct execution *execution, struct lane lane)
{
    struct source_position position = {0};
    model_frames_at(execution->model, execution_lane_offset(execution, lane, &position.depth),
                    &position.frame, 1);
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

void stepping_init(struct stepping *stepping, const struct execution *execution, struct lane lane,
                   uint64_t range_begin, uint64_t range_end, bool by_line)
{
    *stepping = (struct stepping){execution, lane,    range_begin,
                                  range_end, by_line, .start = stepping_position(execution, lane)};
}

void stepping_note_start(struct stepping *stepping)
{
    stepping->has_moved |= execution_lane_is_active(stepping->execution, stepping->lane);
}

bool stepping_is_over(const struct stepping *stepping)
{
    const struct execution *execution = stepping->execution;
    if (!stepping->has_moved || !execution_lane_is_active(execution, stepping->lane))
        return false;
    uint64_t address =
        execution->launch->kernel->address + execution_lane_offset(execution, stepping->lane, NULL);
    if (address >= stepping->range_begin && address < stepping->range_end)
        return false;
    if (!stepping->by_line)
        return true;
    struct source_position now = stepping_position(execution, stepping->lane);
    /* With no range, GDB is stepping off a breakpoint that it wants to put back at once. */
    return now.frame.line != 0 &&
           (stepping->range_end == 0 || !stepping_is_same_position(&stepping->start, &now));
}
