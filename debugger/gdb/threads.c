#include "debugger/gdb/threads.h"

#include <stdlib.h>

enum {
    WHOLE_GROUP_LIMIT = 64
};

void threads_deinit(struct threads *threads)
{
    free(threads->listed.items);
    *threads = (struct threads){0};
}

void threads_follow_group(struct threads *threads, const struct debugger *debugger)
{
    uint64_t launch_number = debugger->execution ? debugger->watchpoints.launch_number : 0;
    uint64_t group_index = debugger->execution ? debugger->execution->group_index : 0;
    if (threads->launch_number == launch_number && threads->group_index == group_index)
        return;
    threads->launch_number = launch_number;
    threads->group_index = group_index;
    threads->listed.count = 0;
    threads->shared_id_is_taken = false;
}

static uint32_t shared_id(const struct threads *threads)
{
    return HOST_THREAD + 1 + threads->ids_used;
}

static const struct gdb_thread *find_listed(const struct threads *threads, struct lane lane)
{
    FOR_EACH (listed, &threads->listed)
        if (lane_equals(listed->lane, lane))
            return listed;
    return NULL;
}

uint32_t threads_id_for(struct threads *threads, struct lane lane)
{
    const struct gdb_thread *listed = find_listed(threads, lane);
    if (listed)
        return listed->id;
    threads->shared_id_is_taken = true;
    threads->shared_id_lane = lane;
    return shared_id(threads);
}

bool threads_find(const struct threads *threads, const struct execution *execution, uint32_t id,
                  struct lane *lane)
{
    const struct lane *found =
        threads->shared_id_is_taken && id == shared_id(threads) ? &threads->shared_id_lane : NULL;
    for (size_t i = 0; i < threads->listed.count && !found; i++)
        if (threads->listed.items[i].id == id)
            found = &threads->listed.items[i].lane;
    if (!found || !execution || execution_state(execution, found->thread) == EMU_THREAD_DONE)
        return false;
    *lane = *found;
    return true;
}

static void list_lane(struct threads *threads, struct lane lane)
{
    if (!find_listed(threads, lane) &&
        ARRAY_APPEND(NULL, &threads->listed, {shared_id(threads), lane}))
        threads->ids_used++;
}

void threads_list_hardware_thread(struct threads *threads, const struct execution *execution,
                                  unsigned thread)
{
    /* The lane that has the shared id keeps it. */
    if (threads->shared_id_is_taken)
        list_lane(threads, threads->shared_id_lane);
    threads->shared_id_is_taken = false;
    /* One work item stands for a program instance of Triton's. */
    if (model_is_marked(execution->model))
        return;
    struct work_item item;
    for (struct lane lane = {thread, 0}; execution_work_item(execution, lane, &item); lane.index++)
        list_lane(threads, lane);
}

void threads_update_list(struct threads *threads, const struct execution *execution)
{
    if (threads->shared_id_is_taken) {
        unsigned stopped = threads->shared_id_lane.thread;
        bool whole =
            execution->thread_count * execution->launch->setup.simd_width <= WHOLE_GROUP_LIMIT;
        for (unsigned i = 0; i < execution->thread_count; i++)
            if (i == stopped || (whole && execution_state(execution, i) != EMU_THREAD_DONE))
                threads_list_hardware_thread(threads, execution, i);
    }
    for (size_t i = threads->listed.count; i-- > 0;)
        if (execution_state(execution, threads->listed.items[i].lane.thread) == EMU_THREAD_DONE)
            ARRAY_REMOVE(&threads->listed, i);
}
