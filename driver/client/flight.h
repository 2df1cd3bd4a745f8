/* The launch that this process has on the server. One thread looks after it at a time. */
#ifndef DRIVER_CLIENT_FLIGHT_H
#define DRIVER_CLIENT_FLIGHT_H

#include "driver/client/task.h"

struct flight {
    struct launch_reply reply;
    struct signal_watch since_start;
    /* As from clock_milliseconds and connection_server_time. */
    int64_t start, server_start;
    /* The server has said so. */
    bool is_long;
    bool is_interrupted;
};

/* These two return whether the reply is complete. The second waits only for a moment, and passes
 * on a signal. */
bool flight_begin(struct flight *flight, const struct task *task);
bool flight_follow(struct flight *flight);

#endif
