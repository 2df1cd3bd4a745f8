#include "debugger/core/source-level/move.h"

#include "debugger/core/source-level/line-step.h"
#include "debugger/core/stops.h"

enum {
    /* A motion that ends at each hit never uses up a time slice, at which it would ask. */
    HITS_BETWEEN_INTERRUPTIONS = 256
};

struct journey {
    struct triggers *triggers;
    struct debugger *debugger;
    void (*log)(void *context, const char *text);
    bool is_backwards;
    struct motion motion;
    struct line_step step;
};

static bool hits_trigger(const struct journey *journey, const struct stop *stop)
{
    SCOPED(buffer) text = {0};
    bool stops = triggers_hit(journey->triggers, stop, &text);
    if (text.size)
        journey->log(journey->debugger->front_end.context, buffer_text(&text));
    return stops;
}

/* The instruction that has hit a watchpoint may also be the last of the step. */
static bool has_ended_step(const struct journey *journey, const struct stop *stop)
{
    const struct motion *motion = &journey->motion;
    return stop->reason == STOP_WATCHPOINT && motion->follows && !journey->is_backwards &&
           stop->lane.thread == motion->followed.thread &&
           step_is_over(&motion->step, journey->debugger->execution, motion->followed, NULL);
}

/* False if the stop is nothing that the user has asked for. */
static bool accept_stop(struct journey *journey, struct stop *stop)
{
    if (stop->reason == STOP_ITEM_END) {
        journey->motion = (struct motion){0};
        return false;
    }
    if (stop->reason == STOP_BREAKPOINT || stop->reason == STOP_WATCHPOINT) {
        if (hits_trigger(journey, stop))
            return true;
        if (!has_ended_step(journey, stop))
            return false;
        *stop = debugger_stop_in(journey->debugger, journey->motion.followed, STOP_STEP);
    }
    if (stop->reason == STOP_STEP && hits_trigger(journey, stop))
        stop->reason = STOP_BREAKPOINT;
    return true;
}

static struct stop run(struct journey *journey)
{
    struct debugger *debugger = journey->debugger;
    for (unsigned passed = 1;; passed++) {
        struct stop stop = journey->is_backwards
                               ? debugger_run_backwards(debugger, &journey->motion)
                               : debugger_run_forwards(debugger, &journey->motion);
        if (accept_stop(journey, &stop))
            return stop;
        if (passed % HITS_BETWEEN_INTERRUPTIONS == 0 && stop.reason != STOP_ITEM_END &&
            stops_is_interrupted(debugger))
            return debugger_stop_in(debugger, stop.lane, STOP_INTERRUPT);
    }
}

static void follow(struct journey *journey, struct lane lane, enum line_step_kind kind,
                   unsigned level)
{
    line_step_begin(&journey->step, kind, journey->debugger->execution, lane, level);
    journey->motion = (struct motion){
        true, lane, .step = {STEP_INSTRUCTION, .ends = line_step_ends, .context = &journey->step}};
}

static struct arrival arrive(const struct journey *journey, struct stop stop)
{
    bool is_line_step = stop.reason == STOP_STEP && journey->motion.step.ends;
    return (struct arrival){
        stop, .hidden_frames =
                  is_line_step ? line_step_hidden_frames(&journey->step,
                                                         journey->debugger->execution, stop.lane)
                               : 0};
}

/* A work item begins in a prologue, where there is nothing to see. */
static struct arrival go_to_first_line(struct journey *journey, struct stop start)
{
    const struct execution *execution = journey->debugger->execution;
    const struct model_scope *kernel =
        model_function_at(execution->model, execution->launch->setup.entry);
    if (!kernel || !kernel->file ||
        execution_lane_offset(execution, start.lane, NULL) >= kernel->prologue_end)
        return (struct arrival){.stop = start};
    follow(journey, start.lane, LINE_STEP_INTO, 0);
    struct stop stop = debugger_run_forwards(journey->debugger, &journey->motion);
    struct arrival arrival = arrive(journey, stop);
    if (stop.reason == STOP_ITEM_END)
        history_undo_instruction(&journey->debugger->history);
    if (stop.reason != STOP_FAULT && stop.reason != STOP_NAN)
        arrival.stop = debugger_stop_in(journey->debugger, start.lane, start.reason);
    return arrival;
}

static struct arrival step_out(struct journey *journey, const struct move *move)
{
    struct debugger *debugger = journey->debugger;
    struct error error;
    struct frame frame;
    struct value value;
    struct expression *name =
        frame_find(debugger->execution, move->lane, move->hidden_frames, &frame) &&
                value_of_name(&frame, MODEL_RETURN_VALUE, &value)
            ? expression_parse(MODEL_RETURN_VALUE, &error)
            : NULL;
    struct tracked_variable *result = debugger->watchpoints.result =
        name ? expression_track(name, &frame, DTYPE_NONE, TRACKED_TEXT_SIZE, &debugger->tracking)
             : NULL;
    struct arrival arrival = arrive(journey, run(journey));
    if (result && result->value.is_known && journey->motion.follows &&
        !tracking_find_frame(result, debugger->execution, &(struct frame){0})) {
        arrival.returned_from = frame.source.function;
        arrival.result = (const char *)result->value.bytes;
    }
    /* Its expression is about to go. */
    if (result)
        result->formula = NULL;
    debugger->watchpoints.result = NULL;
    expression_destroy(name);
    return arrival;
}

/* A call that was hidden has been made already. */
static bool enters_hidden_frame(const struct debugger *debugger, const struct move *move)
{
    return move->kind == MOVE_INTO && !move->is_backwards && move->hidden_frames &&
           stepping_position(debugger->execution, move->lane).frame.line;
}

static void plan_step(struct journey *journey, const struct move *move)
{
    static const enum line_step_kind kinds[] = {
        [MOVE_INTO] = LINE_STEP_INTO, [MOVE_OVER] = LINE_STEP_OVER, [MOVE_OUT] = LINE_STEP_OUT};
    /* It may be a neighbour of the last one, at the same breakpoint. */
    debugger_stop_in(journey->debugger, move->lane, STOP_STEP);
    if (move->kind == MOVE_INSTRUCTION)
        journey->motion = (struct motion){true, move->lane, .step.kind = STEP_INSTRUCTION};
    else
        follow(journey, move->lane, move->is_backwards ? LINE_STEP_BACK : kinds[move->kind],
               move->hidden_frames);
}

struct arrival move_make(struct triggers *triggers, const struct move *move,
                         void (*log)(void *context, const char *text))
{
    struct debugger *debugger = triggers->debugger;
    struct journey journey = {triggers, debugger, log, .is_backwards = move->is_backwards};
    triggers_place(triggers);
    FOR_EACH (trigger, &triggers->all)
        (*trigger)->has_stopped = false;
    if (move->kind == MOVE_TO_GOAL)
        return (struct arrival){.stop = debugger_travel(debugger, &move->goal)};
    if (enters_hidden_frame(debugger, move))
        return (struct arrival){debugger_stop_in(debugger, move->lane, STOP_STEP),
                                .hidden_frames = move->hidden_frames - 1};
    if (move->kind != MOVE_CONTINUE)
        plan_step(&journey, move);
    if (move->kind == MOVE_OUT && !move->is_backwards)
        return step_out(&journey, move);
    struct stop stop = run(&journey);
    bool is_at_start = stop.reason == STOP_ITEM_START || stop.reason == STOP_LAUNCH_START;
    return is_at_start && move->kind != MOVE_INSTRUCTION ? go_to_first_line(&journey, stop)
                                                         : arrive(&journey, stop);
}
