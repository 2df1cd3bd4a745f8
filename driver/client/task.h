/* Commands, as they run beside the program. A front end makes a task of each, and says what it
 * must wait for. Any thread may call these functions.
 *
 * Of the tasks that are ready the oldest runs, and one at a time, so results do not depend on
 * timing. Only a transfer passes a running launch, as on a GPU's copy engine.
 *
 * The thread that submits a task runs it if it can, so a short one costs no change of thread and
 * its failure is that call's. Once a launch turns out to be long, threads of the driver take over
 * and the call returns. In lockstep (PROTOCOL_LOCKSTEP_VARIABLE), and for a kernel that prints, the
 * call waits all the same; but not for ever, since the kernel may be waiting for the program. */
#ifndef DRIVER_CLIENT_TASK_H
#define DRIVER_CLIENT_TASK_H

#include <pthread.h>

#include "driver/client/work.h"
#include "driver/host/signals.h"

/* For a time-out, which is otherwise in nanoseconds. */
#define WAIT_FOR_EVER UINT64_MAX

enum stage {
    STAGE_QUEUED,
    STAGE_READY,
    STAGE_RUNNING,
    STAGE_ENDED,
    STAGE_COUNT
};

struct fence_state {
    enum stage stage;
    /* The front end's code, once it has ended. A negative one fails the tasks that wait for it. */
    int status;
    /* When each stage began, by work_clock; good once it has ended. */
    uint64_t times[STAGE_COUNT];
};

/* The state behind an event: how far a task has come, or what the host has set. */
struct fence;

/* With one reference; or NULL. */
struct fence *fence_create(enum stage stage);
/* These two take NULL. The first returns the fence. */
struct fence *fence_retain(struct fence *fence);
void fence_release(struct fence *fence);

struct fence_state fence_read(const struct fence *fence);
/* Ends it from the host; tasks_run must follow. False, with no change, if it had ended. */
bool fence_end(struct fence *fence, int status);
void fence_reset(struct fence *fence);

/* A callback. Those that are due are called in order, one at a time, with no lock held. */
struct listener {
    enum stage stage;
    /* It may free the listener. */
    void (*call)(struct listener *listener);
    struct listener *next;
};

/* tasks_run must follow. */
void fence_listen(struct fence *fence, struct listener *listener);

/* The tasks of one queue that have not ended. A zeroed one is idle; it must outlive them. */
struct stream {
    struct task *first, *last;
    /* The newest of them that is a barrier, or NULL. */
    struct task *barrier;
    /* How many of them could not run without this process. */
    size_t unforeseen_count;
};

enum task_kind {
    /* It does next to nothing, so it never waits for its turn. */
    TASK_MARKER,
    TASK_TRANSFER,
    TASK_LAUNCH,
    TASK_KIND_COUNT
};

enum task_result {
    TASK_DONE,
    /* A launch failed or was stopped, and the program has no other way to learn of it. */
    TASK_FAILED,
    /* It did not run, since a fence that it waited for has a negative status. */
    TASK_SKIPPED,
};

/* All but `uses` are called with no lock held, in this order, and may use the driver. */
struct task_type {
    /* Not for a launch. */
    void (*run)(struct task *task);
    /* Returns the status for its fence. `error` goes with TASK_FAILED. */
    int (*end)(struct task *task, enum task_result result, const struct error *error);
    /* After its fence has ended. It calls task_deinit. */
    void (*destroy)(struct task *task);
    /* Whether it may touch that memory. Not for a launch, nor once `end` has begun. */
    bool (*uses)(const struct task *task, struct allocation allocation);
};

/* The first member of a front end's command. That sets the fields up to the gap, and zeroes the
 * rest. */
struct task {
    const struct task_type *type;
    enum task_kind kind;
    /* Of a TASK_LAUNCH. */
    const struct launch_request *launch;
    struct stream *stream;
    /* It waits for all that came before it in the stream; all that come later wait for it. */
    bool follows_all, is_barrier;
    /* It has a reference to each. The fence may be NULL, but not a barrier's. */
    ARRAY(struct fence *) waits;
    struct fence *fence;

    /* Counts up in the order of submission. */
    uint64_t number;
    uint64_t times[STAGE_COUNT];
    /* Its neighbours among all tasks, and in the stream. */
    struct task *older, *newer, *previous, *next;
    /* Its children in a heap of ready tasks. While it waits for a fence, `left` is the next task
     * that does. */
    struct task *left, *right;
    /* How many of `waits` it is past. The last may be its stream's barrier. */
    size_t passed_count;
    bool waits_for_barrier, waits_for_stream;
    bool is_skipped, is_dropped, is_ending;
    /* The server could run it, and all that it waits for, if this process died. */
    bool is_foreseen;
    /* 0 if it is not in the backlog. */
    uint64_t backlog_handle;
    struct postponed_free *frees;
    pthread_t thread;
    bool is_from_python;
    struct signal_watch since_submission;
};

/* Adds a reference to the fence. False if memory ran out. */
bool task_add_wait(struct task *task, struct fence *fence);
void task_deinit(struct task *task);

/* Takes over the task, unless memory ran out. It runs nothing, so the caller may hold a lock of its
 * own; tasks_run must follow. */
bool task_submit(struct task *task);
/* Sets going what has become ready. */
void tasks_run(void);

/* These return false after the time-out. Like tasks_run they pass on to the program what its
 * launches have left for it (outcome.h), so a time-out of 0 is the way to poll. */
bool fence_wait(const struct fence *fence, uint64_t timeout);
/* NULL is all streams. */
bool stream_wait(const struct stream *stream, uint64_t timeout);

/* Frees what memory_allocate gave, once the tasks that may use it have ended; for the program it is
 * gone at once. False unless an allocation begins there. */
bool tasks_free_memory(void *pointer, bool waits);
/* For a launch that the front end refuses. igcdbg refuses it too, and tells the user why. */
void tasks_explain_refusal(const struct launch_request *launch, struct error *error);

#endif
