#include "debugger/core/source-level/line-step.h"

#include "base/array.h"
#include "debugger/core/frame.h"
#include "debugger/core/stepping.h"
#include "dwarf/language/library.h"

static uint32_t return_offset(const struct execution *execution, struct lane lane, unsigned depth)
{
    const struct emu_call *calls =
        emu_thread_calls(execution->threads[lane.thread].emulated, &(unsigned){0});
    return depth ? calls[depth - 1].return_offset : 0;
}

void line_step_begin(struct line_step *step, enum line_step_kind kind,
                     const struct execution *execution, struct lane lane, unsigned level)
{
    *step = (struct line_step){kind, .executed = UINT64_MAX};
    struct frame frame;
    while (step->count < LINE_STEP_FRAME_LIMIT && frame_find(execution, lane, level++, &frame)) {
        /* Even a function whose one line is that of its prologue has that line still to come. */
        bool has_begun =
            frame.offset >= model_function_at(execution->model, frame.offset)->prologue_end;
        step->frames[step->count++] = (struct noted_frame){
            frame.source.scope, frame.depth, return_offset(execution, lane, frame.depth),
            has_begun ? frame.source.line : 0};
    }
}

/* The innermost of the noted frames that is still on the stack. */
struct survivor {
    size_t index;
    /* It is waiting for a real call. */
    bool is_calling;
    /* Otherwise: how many inlined frames are above it, and where it is. */
    unsigned level;
    struct model_frame source;
};

static bool find_survivor(const struct line_step *step, const struct execution *execution,
                          struct lane lane, struct survivor *survivor)
{
    unsigned depth;
    uint32_t offset = execution_lane_offset(execution, lane, &depth);
    for (size_t i = step->first; i < step->count; i++) {
        const struct noted_frame *noted = &step->frames[i];
        if (noted->depth > depth ||
            noted->return_offset != return_offset(execution, lane, noted->depth))
            continue;
        bool is_calling = noted->depth < depth;
        struct model_frame inlined[LINE_STEP_FRAME_LIMIT];
        size_t count = model_frames_at(
            execution->model,
            is_calling ? return_offset(execution, lane, noted->depth + 1) - 1 : offset, inlined,
            COUNT_OF(inlined));
        for (unsigned level = 0; level < count; level++) {
            if (inlined[level].scope == noted->function) {
                *survivor = (struct survivor){i, is_calling, level, inlined[level]};
                return true;
            }
        }
    }
    return false;
}

static bool is_users(const struct model_frame *source)
{
    const struct model_file *home = source->scope->file;
    return source->line && !is_library_file(source->file) && !(home && is_library_file(home->path));
}

/* NULL in a prologue, and in code that only lies near its line. */
static const struct model_line *statement_at(const struct model *model, uint32_t offset)
{
    const struct model_line *row = model_line_at(model, offset);
    const struct model_scope *function = model_function_at(model, offset);
    return row && !row->is_not_stmt && function && offset >= function->prologue_end ? row : NULL;
}

static bool is_on_new_line(const struct line_step *step, const struct survivor *survivor)
{
    return !survivor->is_calling && survivor->source.line != step->frames[survivor->index].line &&
           is_users(&survivor->source);
}

/* Not for an inlined function: optimised code goes in and out of one. */
static void forget_returned(struct line_step *step, const struct survivor *survivor)
{
    while (step->frames[step->first].depth > step->frames[survivor->index].depth)
        step->first++;
}

static bool ends_forwards(struct line_step *step, const struct execution *execution,
                          struct lane lane, uint32_t offset)
{
    struct survivor survivor;
    if (!find_survivor(step, execution, lane, &survivor))
        return stepping_position(execution, lane).frame.line;
    forget_returned(step, &survivor);
    if (step->kind == LINE_STEP_OUT)
        return survivor.index > 0 && !survivor.is_calling && is_users(&survivor.source);
    bool enters = step->kind == LINE_STEP_INTO && (survivor.is_calling || survivor.level);
    return (is_on_new_line(step, &survivor) ||
            (enters && stepping_position(execution, lane).frame.line)) &&
           statement_at(execution->model, offset);
}

/* The search shows the past in stretches, each from its start, the latest stretch first. One may
 * begin in the middle of a line. */
static bool ends_backwards(struct line_step *step, const struct execution *execution,
                           struct lane lane, uint32_t offset)
{
    uint64_t executed = execution->threads[lane.thread].executed;
    for (size_t i = 0; executed <= step->executed && i < step->count; i++)
        step->frames[i].line = 0;
    step->executed = executed;

    struct survivor survivor;
    const struct model_line *row = statement_at(execution->model, offset);
    if (!row || !find_survivor(step, execution, lane, &survivor) ||
        !is_on_new_line(step, &survivor))
        return false;
    bool is_start = step->frames[survivor.index].line || row->offset == offset;
    step->frames[survivor.index].line = survivor.source.line;
    for (size_t i = 0; i < survivor.index; i++)
        step->frames[i].line = 0;
    return is_start;
}

bool line_step_ends(void *line_step, const struct execution *execution, struct lane lane)
{
    struct line_step *step = line_step;
    uint32_t offset = execution_lane_offset(execution, lane, NULL);
    return step->kind == LINE_STEP_BACK ? ends_backwards(step, execution, lane, offset)
                                        : ends_forwards(step, execution, lane, offset);
}

unsigned line_step_hidden_frames(const struct line_step *step, const struct execution *execution,
                                 struct lane lane)
{
    struct survivor survivor;
    if (!find_survivor(step, execution, lane, &survivor) || survivor.is_calling)
        return 0;
    return step->kind != LINE_STEP_INTO || is_on_new_line(step, &survivor) ? survivor.level : 0;
}
