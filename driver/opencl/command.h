/* Queues, events, and the order in which commands run.
 *
 * There is no worker thread. A command runs inside the call that enqueues it, so a debugger stops
 * while the program is at the launch, and a fault is that call's error. Only a command that must
 * wait, for a user event or for another thread's command, runs later: in the call that unblocks it.
 */
#ifndef DRIVER_OPENCL_COMMAND_H
#define DRIVER_OPENCL_COMMAND_H

#include "driver/client/work.h"
#include "driver/opencl/icd.h"

#define QUEUE_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_command_queue_properties properties;
    struct buffer property_list;
};

struct event_callback {
    void (*function)(cl_event event, cl_int status, void *data);
    void *data;
    cl_int status;
};

enum {
    EVENT_QUEUED,
    EVENT_STARTED,
    EVENT_ENDED,
    EVENT_TIME_COUNT
};

struct _cl_event {
    struct object object;
    cl_context context;
    /* NULL for a user event. */
    cl_command_queue queue;
    cl_command_type type;
    _Atomic cl_int status;
    cl_ulong times[EVENT_TIME_COUNT];
    ARRAY(struct event_callback) callbacks;
};

/* `queue` may be NULL. */
cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type);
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

/* What a command does. */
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
/* CL_SUCCESS if the queue is one, and is of that context. */
cl_int command_check_context(cl_command_queue queue, cl_context context);
/* Returns when no command that may touch the memory is left. */
void command_wait_for_users(struct allocation allocation);

#endif
