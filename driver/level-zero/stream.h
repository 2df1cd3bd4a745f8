/* The order in which commands run. Each queue and each immediate list is a stream, whose commands
 * run one after the other, as on one engine of a GPU.
 *
 * There is no worker thread. A command runs inside the call that submits it, so a debugger stops
 * while the program is at the launch, and a fault is that call's error. Only a command that must
 * wait for an event runs later: in the call that signals it. Any thread may call these. */
#ifndef DRIVER_LEVEL_ZERO_STREAM_H
#define DRIVER_LEVEL_ZERO_STREAM_H

#include "driver/level-zero/command.h"

/* A zeroed one is idle. */
struct stream {
    /* What has been submitted and has not ended, oldest first. */
    struct submission *first, *last;
    /* Its place among the streams that are not idle. */
    struct stream *next;
    bool is_running;
    /* A call that submits returns only when the stream is idle. */
    bool is_synchronous;
};

/* `owner` is the object that holds the stream. `fence` may be NULL; it is set after the commands.
 * Fails if a launch does, and the commands after that still run. */
ze_result_t stream_submit(struct stream *stream, void *owner, struct command *const *commands,
                          size_t count, struct signal *fence);

/* A timeout is in nanoseconds, and UINT64_MAX is none. These return ZE_RESULT_NOT_READY after it.
 * They also tell, once, of a launch that failed inside signal_set. A NULL stream is all of them. */
ze_result_t stream_wait(const struct stream *stream, uint64_t timeout);
/* `times` may be NULL. */
ze_result_t signal_wait(struct signal *const *signal, uint64_t timeout,
                        ze_kernel_timestamp_data_t *times);

struct signal *signal_create(bool is_set);
/* For the host. */
void signal_set(struct signal *signal, bool is_set);

/* Returns when no command that may touch the memory is left. */
void streams_wait_for_users(struct allocation allocation);
/* Has it freed at that moment instead. False if there is no such command. */
bool streams_free_after_users(struct allocation allocation);

#endif
