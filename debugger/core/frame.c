#include "debugger/core/frame.h"

#include "base/array.h"

enum {
    INLINED_FRAME_LIMIT = 64
};

bool frame_find(const struct execution *execution, struct lane lane, unsigned level,
                struct frame *frame)
{
    const struct emu_call *calls =
        emu_thread_calls(execution->threads[lane.thread].emulated, &(unsigned){0});
    *frame = (struct frame){.execution = execution, .lane = lane};
    frame->offset = execution_lane_offset(execution, lane, &frame->depth);
    for (;;) {
        struct model_frame inlined[INLINED_FRAME_LIMIT];
        size_t count = model_frames_at(execution->model, frame->offset, inlined, COUNT_OF(inlined));
        if (level < count) {
            frame->source = inlined[level];
            return true;
        }
        if (frame->depth == 0)
            return false;
        level -= count;
        frame->offset = calls[--frame->depth].return_offset - 1;
    }
}
