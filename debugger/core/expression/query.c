#include "debugger/core/expression/query.h"

#include "base/array.h"

struct named_query {
    const char *name;
    struct query query;
};

static const struct named_query functions[] = {
    {"get_global_id", {QUERY_GLOBAL_ID, 0}},
    {"get_local_id", {QUERY_LOCAL_ID, 0}},
    {"get_group_id", {QUERY_GROUP_ID, 0}},
    {"get_global_size", {QUERY_GLOBAL_SIZE, 0}},
    {"get_local_size", {QUERY_LOCAL_SIZE, 0}},
    {"get_num_groups", {QUERY_GROUP_COUNT, 0}},
    {"get_global_offset", {QUERY_GLOBAL_OFFSET, 0}},
    {"get_global_linear_id", {QUERY_GLOBAL_ID, QUERY_LINEAR_IN_OPENCL}},
    {"get_local_linear_id", {QUERY_LOCAL_ID, QUERY_LINEAR_IN_OPENCL}},
    {"get_work_dim", {QUERY_DIMENSIONS, 0}},
    {"get_sub_group_local_id", {QUERY_LANE, 0}},
    {"get_sub_group_id", {QUERY_THREAD, 0}},
    {0},
};

/* numba-dpex reverses a range before SYCL does, so its dimensions are OpenCL's. */
static const struct named_query methods[] = {
    {"get_id", {QUERY_GLOBAL_ID, 0}},
    {"get_global_id", {QUERY_GLOBAL_ID, 0}},
    {"get_local_id", {QUERY_LOCAL_ID, 0}},
    {"get_group_id", {QUERY_GROUP_ID, 0}},
    {"get_range", {QUERY_GLOBAL_SIZE, 0}},
    {"get_global_range", {QUERY_GLOBAL_SIZE, 0}},
    {"get_local_range", {QUERY_LOCAL_SIZE, 0}},
    {"get_group_range", {QUERY_GROUP_COUNT, 0}},
    {"get_linear_id", {QUERY_GLOBAL_ID, QUERY_LINEAR_IN_SYCL}},
    {"get_global_linear_id", {QUERY_GLOBAL_ID, QUERY_LINEAR_IN_SYCL}},
    {"get_local_linear_id", {QUERY_LOCAL_ID, QUERY_LINEAR_IN_SYCL}},
    {"get_group_linear_id", {QUERY_GROUP_ID, QUERY_LINEAR_IN_SYCL}},
    {"get_linear_range", {QUERY_GLOBAL_SIZE, QUERY_LINEAR_IN_SYCL}},
    {"get_global_linear_range", {QUERY_GLOBAL_SIZE, QUERY_LINEAR_IN_SYCL}},
    {"get_local_linear_range", {QUERY_LOCAL_SIZE, QUERY_LINEAR_IN_SYCL}},
    {"get_group_linear_range", {QUERY_GROUP_COUNT, QUERY_LINEAR_IN_SYCL}},
    {0},
};

bool query_named(const char *name, bool is_method, struct query *query, bool *takes_dimension)
{
    const struct named_query *entry = is_method ? methods : functions;
    while (entry->name && strcmp(entry->name, name) != 0)
        entry++;
    *query = entry->query;
    *takes_dimension = query->subject < QUERY_DIMENSIONS && query->dimension == 0;
    return entry->name;
}

static uint64_t answer_in(enum query_subject subject, unsigned dimension,
                          const struct execution *execution, struct lane lane)
{
    const struct launch *launch = execution->launch;
    const struct work_item *in_first_group =
        &execution->first_group[(size_t)lane.thread * launch->setup.simd_width + lane.index];
    switch (subject) {
    case QUERY_GLOBAL_ID:
        return execution->first_item.global_id[dimension] + in_first_group->local_id[dimension];
    case QUERY_LOCAL_ID:
        return in_first_group->local_id[dimension];
    case QUERY_GROUP_ID:
        return execution->first_item.group_id[dimension];
    case QUERY_GLOBAL_SIZE:
        return launch->global_size[dimension];
    case QUERY_LOCAL_SIZE:
        return launch->local_size[dimension];
    case QUERY_GROUP_COUNT:
        return launch->group_count[dimension];
    case QUERY_GLOBAL_OFFSET:
        return launch->global_offset[dimension];
    case QUERY_DIMENSIONS:
        return launch->dimensions;
    case QUERY_LANE:
        return lane.index;
    default:
        return lane.thread;
    }
}

int64_t query_answer(struct query query, const struct execution *execution, struct lane lane)
{
    if (query.dimension < QUERY_LINEAR_IN_SYCL)
        return (int64_t)answer_in(query.subject, query.dimension, execution, lane);
    const struct launch *launch = execution->launch;
    bool is_id = query.subject < QUERY_GLOBAL_SIZE;
    enum query_subject bound = is_id ? query.subject + QUERY_GLOBAL_SIZE : query.subject;
    uint64_t linear = !is_id;
    for (unsigned i = 0; i < launch->dimensions; i++) {
        unsigned dimension =
            query.dimension == QUERY_LINEAR_IN_SYCL ? i : launch->dimensions - 1 - i;
        linear *= answer_in(bound, dimension, execution, lane);
        linear += is_id ? answer_in(query.subject, dimension, execution, lane) : 0;
        linear -= query.subject == QUERY_GLOBAL_ID ? launch->global_offset[dimension] : 0;
    }
    return (int64_t)linear;
}
