/* What a work item can ask about its place in a launch. */
#ifndef DEBUGGER_CORE_EXPRESSION_QUERY_H
#define DEBUGGER_CORE_EXPRESSION_QUERY_H

#include "debugger/core/frame.h"

enum query_subject {
    QUERY_GLOBAL_ID,
    QUERY_LOCAL_ID,
    QUERY_GROUP_ID,
    /* In the order of the ids that they bound. */
    QUERY_GLOBAL_SIZE,
    QUERY_LOCAL_SIZE,
    QUERY_GROUP_COUNT,
    QUERY_GLOBAL_OFFSET,
    /* These have no dimension. */
    QUERY_DIMENSIONS,
    QUERY_LANE,
    QUERY_THREAD,
};

/* In place of a dimension, which is 0, 1 or 2. */
enum {
    /* One number for all, with the last dimension counting fastest, or with the first. */
    QUERY_LINEAR_IN_SYCL = 3,
    QUERY_LINEAR_IN_OPENCL,
    /* A tuple. This is not for query_answer. */
    QUERY_EACH,
};

struct query {
    enum query_subject subject;
    unsigned dimension;
};

/* Finds one of OpenCL C's work-item functions, or a method of numba-dpex's Item, NdItem and Group.
 * `takes_dimension` says that the caller has to fill that in. */
bool query_named(const char *name, bool is_method, struct query *query, bool *takes_dimension);

/* The lane must run a work item. */
int64_t query_answer(struct query query, const struct execution *execution, struct lane lane);

#endif
