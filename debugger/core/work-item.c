#include "debugger/core/work-item.h"

#include <inttypes.h>

/* Makes a program's ids those of its first work item. Any that are left out are 0. */
static bool find_program(const struct launch *launch, uint64_t id[3], unsigned count,
                         struct error *error)
{
    for (unsigned i = 0; i < 3; i++) {
        if (i < count && id[i] >= launch->group_count[i])
            return error_set(error, "No such program: ids on axis %u go from 0 to %" PRIu64 ".", i,
                             launch->group_count[i] - 1);
        id[i] = i < count ? id[i] * launch->local_size[i] : 0;
    }
    return true;
}

static void locate(const struct launch *launch, const uint64_t id[3], struct goal *goal)
{
    uint64_t index = 0, group_id[3] = {0}, size[3];
    for (unsigned i = 0; i < launch->dimensions; i++)
        group_id[i] = (id[i] - launch->global_offset[i]) / launch->local_size[i];
    launch_group_size(launch, launch_group_shape(launch, group_id), size);
    for (unsigned i = launch->dimensions; i-- > 0;) {
        goal->group_index = goal->group_index * launch->group_count[i] + group_id[i];
        index = index * size[i] + (id[i] - launch->global_offset[i]) % launch->local_size[i];
    }
    goal->group_index -= launch->first_group;
    goal->lane = (struct lane){index / launch->setup.simd_width, index % launch->setup.simd_width};
}

bool work_item_parse(const struct execution *execution, const char *text, uint64_t id[3],
                     struct error *error)
{
    const struct launch *launch = execution->launch;
    const char *separators = " ,()";
    unsigned count = 0;
    for (text += strspn(text, separators); count < 3 && *text >= '0' && *text <= '9'; count++) {
        char *end;
        id[count] = strtoull(text, &end, 10);
        text = end + strspn(end, separators);
    }
    if (model_is_marked(execution->model))
        return *text ? error_set(error, "A program is named by up to 3 numbers.")
                     : find_program(launch, id, count, error);
    if (*text || count != launch->dimensions)
        return error_set(error, "A work item of this launch is named by %u number%s.",
                         launch->dimensions, launch->dimensions > 1 ? "s" : "");
    for (unsigned i = 0; i < count; i++)
        if (id[i] - launch->global_offset[i] >= launch->global_size[i])
            return error_set(
                error, "No such work item: ids in dimension %u go from %" PRIu64 " to %" PRIu64 ".",
                i, launch->global_offset[i], launch->global_offset[i] + launch->global_size[i] - 1);
    struct goal goal = {0};
    locate(launch, id, &goal);
    return goal.group_index < launch->group_total ||
           error_set(error, "That work item is not in the one work-group that was captured.");
}

enum work_item_reach work_item_find(const struct debugger *debugger, struct lane here,
                                    const uint64_t global_id[3], struct goal *goal)
{
    const struct execution *execution = debugger->execution;
    *goal = (struct goal){.offset = execution_lane_offset(execution, here, NULL)};
    locate(execution->launch, global_id, goal);
    if (model_is_marked(execution->model) && goal->group_index == execution->group_index)
        goal->lane = here;
    unsigned thread = goal->lane.thread;
    bool is_in_group = goal->group_index == execution->group_index;
    goal->is_past = is_in_group ? execution_state(execution, thread) == EMU_THREAD_DONE
                                : goal->group_index < execution->group_index;
    if (goal->is_past)
        return history_has_group(&debugger->history, goal->group_index) ? WORK_ITEM_REACHABLE
                                                                        : WORK_ITEM_FORGOTTEN;
    return is_in_group && (thread == here.thread || execution_has_started(execution, thread))
               ? WORK_ITEM_IN_FLIGHT
               : WORK_ITEM_REACHABLE;
}

static void put_id(struct buffer *text, const uint64_t id[3], unsigned dimensions)
{
    for (unsigned i = 0; i < dimensions; i++)
        buffer_printf(text, "%s%" PRIu64, i ? ", " : dimensions > 1 ? "(" : "", id[i]);
    buffer_puts(text, dimensions > 1 ? ")" : "");
}

void work_item_name(const struct execution *execution, struct lane lane, struct buffer *text)
{
    struct work_item item = {0};
    execution_work_item(execution, lane, &item);
    if (model_is_marked(execution->model)) {
        const uint64_t *grid = execution->launch->group_count;
        buffer_puts(text, "program ");
        put_id(text, item.group_id, grid[2] > 1 ? 3 : grid[1] > 1 ? 2 : 1);
        return;
    }
    buffer_puts(text, "work item ");
    put_id(text, item.global_id, execution->launch->dimensions);
}

void work_item_describe(const struct execution *execution, struct lane lane, struct buffer *text)
{
    struct work_item item = {0};
    execution_work_item(execution, lane, &item);
    if (model_is_marked(execution->model)) {
        buffer_printf(text, "%u warp%s", execution->thread_count,
                      execution->thread_count > 1 ? "s" : "");
        return;
    }
    buffer_puts(text, "group ");
    put_id(text, item.group_id, execution->launch->dimensions);
    buffer_printf(text, ", lane %u", lane.index);
    if (!execution_has_started(execution, lane.thread))
        buffer_puts(text, ", not started");
    else if (!execution_lane_is_active(execution, lane))
        buffer_puts(text, ", masked off");
    else if (execution_state(execution, lane.thread) == EMU_THREAD_AT_BARRIER)
        buffer_puts(text, ", at a barrier");
}
