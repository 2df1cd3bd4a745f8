/* A launch that is sent only for the server to say what is wrong with it. It takes its turn like
 * any other, since the connection carries one at a time. */
#include <stdlib.h>

#include "driver/client/task.h"

/* For a launch that is running, which may be waiting for the caller. */
#define PATIENCE_NS UINT64_C(2000000000)

struct refusal {
    struct task task;
    /* The task's and the caller's. */
    atomic_uint references;
    struct stream stream;
    struct launch_request launch;
    struct error error;
};

static int end_refusal(struct task *task, enum task_result result, const struct error *error)
{
    if (result == TASK_FAILED)
        ((struct refusal *)task)->error = *error;
    return result == TASK_FAILED ? -1 : 0;
}

static void release_refusal(struct task *task)
{
    struct refusal *refusal = (struct refusal *)task;
    if (--refusal->references > 0)
        return;
    task_deinit(task);
    launch_request_deinit(&refusal->launch);
    free(refusal);
}

void tasks_explain_refusal(const struct launch_request *launch, struct error *error)
{
    static const struct task_type type = {.end = end_refusal, .destroy = release_refusal};
    error_format(error, "the launch needs more than the device has");
    struct refusal *refusal = calloc(1, sizeof *refusal);
    if (!refusal)
        return;
    struct fence *fence = fence_create(STAGE_QUEUED);
    refusal->task =
        (struct task){&type, TASK_LAUNCH, &refusal->launch, &refusal->stream, .fence = fence};
    buffer_append(&refusal->launch.bytes, launch->bytes.data, launch->bytes.size);
    refusal->references = 2;
    if (fence && task_submit(&refusal->task)) {
        tasks_run();
        if (fence_wait(fence, PATIENCE_NS) && fence_read(fence).status < 0)
            *error = refusal->error;
    } else {
        refusal->references--;
    }
    release_refusal(&refusal->task);
}
