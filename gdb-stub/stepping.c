#include "gdb-stub/stepping.h"

static struct source_position position_of(const struct stepping *stepping, uint32_t *offset)
{
    const struct execution *execution = stepping->execution;
    struct source_position position = {0};
    *offset = emu_thread_lane_ip(execution->threads[stepping->lane.thread].emulated,
                                 stepping->lane.index, &position.depth);
    if (stepping->by_line)
        model_frames_at(execution->model, *offset, &position.frame, 1);
    return position;
}

void stepping_init(struct stepping *stepping, const struct execution *execution, struct lane lane,
                   uint64_t range_begin, uint64_t range_end, bool by_line)
{
    *stepping = (struct stepping){execution, lane, range_begin, range_end, .by_line = by_line};
    uint32_t offset;
    stepping->start = position_of(stepping, &offset);
}

void stepping_note_start(struct stepping *stepping)
{
    stepping->has_moved |= execution_lane_is_active(stepping->execution, stepping->lane);
}

bool stepping_is_over(const struct stepping *stepping)
{
    if (!stepping->has_moved || !execution_lane_is_active(stepping->execution, stepping->lane))
        return false;
    uint32_t offset;
    struct source_position now = position_of(stepping, &offset);
    uint64_t address = stepping->execution->launch->kernel->address + offset;
    if (address >= stepping->range_begin && address < stepping->range_end)
        return false;
    if (!stepping->by_line)
        return true;
    if (now.frame.line == 0)
        return false;
    /* With no range, GDB is stepping off a breakpoint that it wants to put back at once. */
    const struct source_position *start = &stepping->start;
    return stepping->range_end == 0 || now.depth != start->depth ||
           now.frame.line != start->frame.line || now.frame.scope != start->frame.scope;
}
