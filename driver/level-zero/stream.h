/* Commands as tasks of driver/client/task.h. Each queue and each immediate list is a stream, whose
 * commands run one after the other, as on one engine of a GPU. Any thread may call these. */
#ifndef DRIVER_LEVEL_ZERO_STREAM_H
#define DRIVER_LEVEL_ZERO_STREAM_H

#include "driver/level-zero/command.h"

/* A zeroed one is idle. */
struct queue {
    struct stream stream;
    /* A call that submits returns only when the stream is idle. */
    bool is_synchronous;
};

/* `owner` is the object that holds the queue. `fence` may be NULL; otherwise it is given a new
 * one, which ends after the commands.
 *
 * These three tell, once, of a launch that has failed. The commands after that still run. */
ze_result_t queue_submit(struct queue *queue, void *owner, struct command *const *commands,
                         size_t count, struct fence **fence);
/* A timeout is in nanoseconds, and UINT64_MAX is none. These return ZE_RESULT_NOT_READY after it.
 * A NULL queue is all of them. */
ze_result_t queue_synchronize(const struct queue *queue, uint64_t timeout);
/* `fence` is the member of an event or a fence. If that is NULL there is nothing to wait for, and
 * as with Intel's driver it is not ready. `times` may be NULL. */
ze_result_t fence_synchronize(struct fence *const *fence, uint64_t timeout,
                              ze_kernel_timestamp_data_t *times);
/* Sets that member to NULL. */
void fence_forget(struct fence **fence);

#endif
