#include "debugger/core/expression/condition.h"

#include "debugger/core/expression/evaluate.h"
#include "debugger/core/expression/term.h"

enum {
    /* A program may compile kernels without end. Past this, all are forgotten. */
    BINDING_LIMIT = 256,
    COMPILE_EFFORT = 4096 * OBJECT_EFFORT,
};

void condition_deinit(struct condition *condition)
{
    arena_deinit(&condition->arena);
    *condition = (struct condition){0};
}

const struct binding *condition_find(const struct condition *condition,
                                     const struct execution *execution, struct lane lane)
{
    uint32_t offset = execution_lane_offset(execution, lane, NULL);
    FOR_EACH (binding, &condition->bindings)
        if (binding->offset == offset && binding->model == execution->model &&
            binding->kernel_id == execution->launch->kernel->id)
            return binding;
    return NULL;
}

const struct binding *condition_bind(struct condition *condition, const struct frame *frame,
                                     const struct node *tree, bool is_c)
{
    if (condition->bindings.count == BINDING_LIMIT)
        condition_deinit(condition);
    const struct execution *execution = frame->execution;
    struct error ignored;
    struct evaluation evaluation = {frame, &condition->arena,       &ignored, is_c,
                                    true,  .effort = COMPILE_EFFORT};
    return ARRAY_APPEND(&condition->arena, &condition->bindings,
                        {execution->launch->kernel->id, execution->model, frame->offset,
                         frame->source, tree, is_c, term_compile(&evaluation, tree)});
}

static bool test_one(const struct binding *binding, const struct frame *frame, int64_t effort,
                     bool *truth, struct error *error)
{
    SCOPED(arena) arena = {0};
    struct evaluation evaluation = {frame, &arena, error, binding->is_c, .effort = effort};
    return evaluate_truth(&evaluation, binding->tree, truth);
}

uint32_t condition_test_lanes(const struct binding *binding, const struct execution *execution,
                              unsigned thread, uint32_t lanes, int64_t effort, uint32_t *failed,
                              struct error *error)
{
    struct frame frame = {execution,
                          {thread, 0},
                          execution_call_depth(execution, thread),
                          binding->offset,
                          .source = binding->source};
    uint32_t holding = 0;
    for (uint32_t decided = lanes, found; binding->term && decided && lanes; lanes &= ~decided) {
        decided = term_test(binding->term, &frame, lanes, &found);
        holding |= found;
    }
    for (; lanes; lanes &= lanes - 1) {
        struct error later;
        bool truth;
        frame.lane.index = (unsigned)__builtin_ctz(lanes);
        if (!test_one(binding, &frame, effort, &truth, *failed ? &later : error))
            *failed |= lane_bit(frame.lane);
        else if (truth)
            holding |= lane_bit(frame.lane);
    }
    return holding;
}
