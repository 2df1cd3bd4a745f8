#include "debugger/core/tracking.h"

#include <string.h>

void tracking_deinit(struct tracking *tracking)
{
    arena_deinit(&tracking->arena);
    *tracking = (struct tracking){0};
}

static bool is_whole(const struct model_location *location)
{
    for (size_t i = 0; i < location->piece_count; i++)
        if (!location->pieces[i].lower)
            return false;
    return true;
}

static bool needs_tracking(const struct model_variable *variable,
                           const struct model_scope *function)
{
    if (!variable->location_count)
        return false;
    for (size_t i = 0; i < variable->location_count; i++)
        if (!is_whole(&variable->locations[i]))
            return false;
    const struct model_location *first = variable->locations;
    enum place_space space = first->pieces->lower->space;
    bool is_in_memory = first->piece_count == 1 && !first->stored_type && !first->guard &&
                        (space == PLACE_GLOBAL || space == PLACE_SCRATCH || space == PLACE_LOCAL);
    return !is_in_memory || variable->location_count > 1 || variable->unassigned_count ||
           first->range.begin > function->prologue_end ||
           first->range.end < function->ranges[0].end;
}

static void copy_value(struct tracked_value *target, const struct tracked_value *source,
                       size_t size)
{
    target->is_known = source->is_known;
    memcpy(target->bytes, source->bytes, size);
}

void tracking_undo_change(struct tracked_variable *tracked)
{
    copy_value(&tracked->value, &tracked->previous, tracked->size);
}

/* Only what a place held before can tell that it has been written. */
static bool take_value(struct tracked_variable *tracked, const struct frame *actual)
{
    struct frame own = *actual, *frame = &own;
    own.reads_leftovers = true;
    struct value value;
    uint8_t bytes[TRACKED_SIZE_LIMIT];
    bool is_known =
        tracked->formula
            ? tracked->formula(tracked->context, frame, bytes, tracked->size)
            : value_of_variable(frame, tracked->variable, &value) && value_read(&value, bytes);
    if (!is_known ||
        (tracked->value.is_known && memcmp(bytes, tracked->value.bytes, tracked->size) == 0))
        return false;
    copy_value(&tracked->previous, &tracked->value, tracked->size);
    tracked->value.is_known = true;
    memcpy(tracked->value.bytes, bytes, tracked->size);
    return true;
}

static struct tracked_variable *add(struct tracking *tracking, struct tracked_variable model,
                                    const struct frame *frame)
{
    model.value.bytes = arena_alloc(&tracking->arena, model.size + 1, 1);
    model.previous.bytes = arena_alloc(&tracking->arena, model.size + 1, 1);
    struct tracked_variable *tracked = arena_copy(&tracking->arena, &model, sizeof model);
    if (!tracked || !model.value.bytes || !model.previous.bytes ||
        !ARRAY_APPEND(&tracking->arena, &tracking->all, tracked))
        return NULL;
    tracked->index = tracking->first_index + tracking->all.count - 1;
    tracked->group_index = frame->execution->group_index;
    tracked->lane = frame->lane;
    tracked->depth = frame->depth;
    tracked->function = frame->source.scope;
    take_value(tracked, frame);
    return tracked;
}

struct tracked_variable *tracking_add(struct tracking *tracking, const struct value *value)
{
    const struct frame *frame = value->frame;
    if (value->type->size > TRACKED_SIZE_LIMIT ||
        !needs_tracking(value->variable, model_function_at(frame->execution->model, frame->offset)))
        return NULL;
    return add(tracking,
               (struct tracked_variable){.variable = value->variable, .size = value->type->size},
               frame);
}

struct tracked_variable *tracking_add_formula(struct tracking *tracking, tracked_formula *formula,
                                              const void *context, const struct frame *frame,
                                              size_t size)
{
    return add(tracking,
               (struct tracked_variable){.formula = formula, .context = context, .size = size},
               frame);
}

bool tracking_find_frame(const struct tracked_variable *tracked, const struct execution *execution,
                         struct frame *frame)
{
    if (tracked->group_index != execution->group_index ||
        execution_state(execution, tracked->lane.thread) == EMU_THREAD_DONE)
        return false;
    for (unsigned level = 0; frame_find(execution, tracked->lane, level, frame); level++)
        if (frame->depth == tracked->depth && frame->source.scope == tracked->function)
            return true;
    return false;
}

bool tracking_update(struct tracked_variable *tracked, const struct execution *execution)
{
    struct frame frame = {.execution = execution, .lane = tracked->lane};
    if (tracked->formula)
        return tracking_find_frame(tracked, execution, &frame) && take_value(tracked, &frame);
    if (!tracked->variable || tracked->group_index != execution->group_index ||
        execution_state(execution, tracked->lane.thread) == EMU_THREAD_DONE ||
        !execution_lane_is_active(execution, tracked->lane))
        return false;
    frame.offset = execution_lane_offset(execution, tracked->lane, &frame.depth);
    return frame.depth == tracked->depth && take_value(tracked, &frame);
}

void tracking_restart(struct tracking *tracking, const struct execution *execution)
{
    for (size_t i = 0; i < tracking->all.count; i++) {
        tracking->all.items[i]->value.is_known = false;
        tracking_update(tracking->all.items[i], execution);
    }
}

void tracking_end_launch(struct tracking *tracking)
{
    for (size_t i = 0; i < tracking->all.count; i++) {
        tracking->all.items[i]->variable = NULL;
        tracking->all.items[i]->formula = NULL;
        tracking->all.items[i]->value.is_known = false;
    }
}
