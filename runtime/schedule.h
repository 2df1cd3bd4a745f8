/* Runs a launch's work-groups on several processors. A short launch ends inside schedule_start,
 * which costs no change of thread. A long one goes on in the background. */
#ifndef RUNTIME_SCHEDULE_H
#define RUNTIME_SCHEDULE_H

#include <stdatomic.h>

#include "runtime/launch.h"

/* Looks at each work-group that has run to its end, from the thread that ran it. */
struct group_review {
    void *context;
    /* Whether the group is to be examined. */
    bool (*suspects)(void *context, const struct emu_group *group, uint64_t index);
    /* No other group runs meanwhile. It may take long, but returns soon after `is_stopped` is set.
     */
    void (*examine)(void *context, const struct emu_group *group, uint64_t index,
                    const atomic_bool *is_stopped);
};

struct schedule_options {
    /* How many work-groups run at a time, or 0 for as many as there are processors. With 1 they run
     * in order, as those of a kernel that prints always do. */
    unsigned jobs;
    /* About how long schedule_start may take. */
    int64_t foreground_ms;
    /* Called, from another thread, when a launch ends in the background. It may be NULL. */
    void (*wake)(void);
};

struct schedule;

/* The launch must outlive the schedule. */
struct schedule *schedule_start(const struct launch *launch, const struct schedule_options *options,
                                struct error *error);
/* The same with a review, which may be NULL and must outlive it too. */
struct schedule *schedule_start_reviewed(const struct launch *launch,
                                         const struct schedule_options *options,
                                         const struct group_review *review, struct error *error);
/* After schedule_stop. It takes NULL. */
void schedule_destroy(struct schedule *schedule);

/* As from clock_milliseconds. */
int64_t schedule_start_time(const struct schedule *schedule);
bool schedule_is_running(struct schedule *schedule);
/* How many work-groups have run to their end so far. */
uint64_t schedule_groups_done(const struct schedule *schedule);

enum schedule_outcome {
    SCHEDULE_DONE,
    /* The error has the fault of the first work-group that has one. */
    SCHEDULE_FAILED,
    SCHEDULE_STOPPED,
};

/* Stops the launch if it is still running, and returns when nothing runs. Call it once. */
enum schedule_outcome schedule_stop(struct schedule *schedule, struct error *error);
/* After that, each of the groups that were stopped half-way; NULL after the last. */
struct emu_group *schedule_stopped_group(const struct schedule *schedule, size_t index);

#endif
