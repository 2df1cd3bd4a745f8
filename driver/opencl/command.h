/* Queues, events and commands, as tasks of driver/client/task.h. */
#ifndef DRIVER_OPENCL_COMMAND_H
#define DRIVER_OPENCL_COMMAND_H

#include "driver/client/task.h"
#include "driver/opencl/icd.h"

#define QUEUE_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_command_queue_properties properties;
    struct buffer property_list;
    struct stream stream;
    /* Of a command that failed after its enqueue had returned. The next call that blocks has it. */
    _Atomic cl_int untold_failure;
};

struct _cl_event {
    struct object object;
    cl_context context;
    /* NULL for a user event. */
    cl_command_queue queue;
    cl_command_type type;
    struct fence *fence;
};

/* `queue` may be NULL. */
cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type);
/* As CL_EVENT_COMMAND_EXECUTION_STATUS. */
cl_int event_status(cl_event event);
cl_int event_check_list(cl_uint count, const cl_event *events);

/* The arguments that every clEnqueue function has. */
struct enqueue {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
    bool blocking;
};

/* What a command does, in any thread. */
struct action {
    /* NULL for a command that only waits. */
    cl_int (*run)(void *data, cl_context context);
    /* Called once, whether or not the command ran. It may be NULL. */
    void (*clean_up)(void *data);
    /* Copied, so it may be on the caller's stack. */
    void *data;
    size_t size;
    /* Whether it may touch that memory; NULL for a command that touches none. */
    bool (*uses)(const void *data, struct allocation allocation);
};

cl_int command_submit(struct enqueue enqueue, struct action action);
/* It takes over the request. The action only cleans up. */
cl_int command_submit_launch(struct enqueue enqueue, struct launch_request launch,
                             struct action action);
/* Checks the queue and the events as those two do, for a call that has effects before them. */
cl_int command_check(const struct enqueue *enqueue);
/* CL_SUCCESS if the queue is one, and is of that context. */
cl_int command_check_context(cl_command_queue queue, cl_context context);

#endif
