/* What a front end's commands are made of, beside memory.h's copy and fill. */
#ifndef DRIVER_CLIENT_WORK_H
#define DRIVER_CLIENT_WORK_H

#include "driver/client/memory.h"
#include "driver/client/module.h"

/* A zeroed one is empty. If memory ran out, `bytes` has failed. */
struct launch_request {
    /* A PROTOCOL_LAUNCH. */
    struct buffer bytes;
    /* What its arguments point into. */
    ARRAY(struct allocation) memory;
    bool prints;
    /* The front end sets these: it may use any allocation; it has a buffer that is mapped. */
    bool reaches_indirectly, has_mapping;
};

/* As kernel_encode_launch. */
void launch_request_fill(struct launch_request *request, const struct kernel *kernel,
                         const struct nd_range *range);
void launch_request_deinit(struct launch_request *request);

bool launch_request_uses(const struct launch_request *request, struct allocation allocation);
/* Whether the host can write to memory that it may read, while it runs. */
bool launch_request_shares_memory(const struct launch_request *request);

/* The device's clock, in nanoseconds. */
uint64_t work_clock(void);

#endif
