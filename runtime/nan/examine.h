/* Runs one work-group under a trace, to learn where the NaNs that it stores come from. */
#ifndef RUNTIME_NAN_EXAMINE_H
#define RUNTIME_NAN_EXAMINE_H

#include <stdatomic.h>

#include "runtime/nan/math-calls.h"
#include "runtime/nan/story.h"
#include "runtime/nan/suspects.h"

/* Of one work-group. It takes several seconds. */
#define EXAMINE_VALUE_LIMIT (UINT64_C(1) << 27)

/* For each site, the story of the lowest work item. A zeroed struct is empty. */
ARRAY_STRUCT(nan_stories, struct nan_story);

/* One that a story has counted. */
struct stored_element {
    uint64_t address;
    size_t story;
};

ARRAY_STRUCT(stored_elements, struct stored_element);

struct examination {
    const struct suspect_rules *rules;
    const struct math_calls *calls;
    uint64_t group;
    /* Where it begins, or NULL for the start of the work-group. */
    const struct emu_snapshot *snapshot;
    /* These may be NULL. The second is told of each suspect that is likely a float. */
    const atomic_bool *is_stopped;
    void (*confirm)(void *context, const struct suspect *suspect);
    void *context;
    /* It adds to both. */
    struct nan_stories *stories;
    uint64_t traced_values;
    /* It sets this: how many suspects the traced run left. */
    uint64_t suspect_count;
    /* It adds to this too, unless it is NULL. */
    struct stored_elements *elements;
};

/* Memory must be as the work-group found it, and is left so. False if it could not be followed to
 * its end: it was too long or was stopped, or memory ran out. */
bool examination_run(struct examination *examination);

#endif
