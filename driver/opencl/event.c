/* Events: their status, waits and callbacks. */
#include <stdlib.h>

#include "driver/opencl/command.h"

static void deinit_event(void *handle)
{
    cl_event event = handle;
    clReleaseCommandQueue(event->queue);
    clReleaseContext(event->context);
    fence_release(event->fence);
}

cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type)
{
    cl_event event = object_create(OBJECT_EVENT, sizeof *event, deinit_event, NULL);
    if (!event)
        return NULL;
    event->context = object_retain(context);
    event->queue = queue ? object_retain(queue) : NULL;
    event->type = type;
    event->fence = fence_create(queue ? STAGE_QUEUED : STAGE_READY);
    if (event->fence)
        return event;
    clReleaseEvent(event);
    return NULL;
}

/* OpenCL counts the same stages down. */
_Static_assert(CL_QUEUED - STAGE_READY == CL_SUBMITTED && CL_QUEUED - STAGE_ENDED == CL_COMPLETE,
               "a stage is CL_QUEUED less the status");

cl_int event_status(cl_event event)
{
    struct fence_state state = fence_read(event->fence);
    return state.stage == STAGE_ENDED ? state.status : CL_QUEUED - (cl_int)state.stage;
}

cl_event clCreateUserEvent(cl_context context, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    cl_event event = event_create(context, NULL, CL_COMMAND_USER);
    return object_result(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_int event_check_list(cl_uint count, const cl_event *events)
{
    if (!count != !events)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < count; i++)
        if (!object_is(events[i], OBJECT_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    cl_int status = event_status(event);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        fence_wait(event->fence, 0);
    const struct answer answers[] = {
        ANSWER(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->queue),
        ANSWER(CL_EVENT_CONTEXT, cl_context, event->context),
        ANSWER(CL_EVENT_COMMAND_TYPE, cl_command_type, event->type),
        ANSWER(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, status),
        ANSWER(CL_EVENT_REFERENCE_COUNT, cl_uint, event->object.references),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                               size_t *size)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!event->queue || !(event->queue->properties & CL_QUEUE_PROFILING_ENABLE) ||
        event_status(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    struct fence_state state = fence_read(event->fence);
    const struct answer answers[] = {
        ANSWER(CL_PROFILING_COMMAND_QUEUED, cl_ulong, state.times[STAGE_QUEUED]),
        ANSWER(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, state.times[STAGE_READY]),
        ANSWER(CL_PROFILING_COMMAND_START, cl_ulong, state.times[STAGE_RUNNING]),
        ANSWER(CL_PROFILING_COMMAND_END, cl_ulong, state.times[STAGE_ENDED]),
        ANSWER(CL_PROFILING_COMMAND_COMPLETE, cl_ulong, state.times[STAGE_ENDED]),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

static cl_int wait_for(cl_event event)
{
    fence_wait(event->fence, WAIT_FOR_EVER);
    if (event_status(event) == CL_COMPLETE)
        return CL_SUCCESS;
    if (event->queue && event_status(event) != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        event->queue->untold_failure = CL_SUCCESS;
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    if (event_check_list(count, events) != CL_SUCCESS)
        return CL_INVALID_EVENT;
    /* A callback may release any of them meanwhile. */
    for (cl_uint i = 0; i < count; i++)
        object_retain(events[i]);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        if (wait_for(events[i]) != CL_SUCCESS)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        clReleaseEvent(events[i]);
    }
    return status;
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    /* A thread that waits for it may release it as soon as it has ended. */
    struct fence *fence = fence_retain(event->fence);
    bool was_open = fence_end(fence, status);
    fence_release(fence);
    tasks_run();
    return was_open ? CL_SUCCESS : CL_INVALID_OPERATION;
}

struct callback {
    struct listener listener;
    cl_event event;
    void (*function)(cl_event event, cl_int status, void *data);
    void *data;
};

static void call_back(struct listener *listener)
{
    struct callback *callback = (struct callback *)listener;
    cl_int status = event_status(callback->event);
    callback->function(callback->event, status < 0 ? status : CL_QUEUED - (cl_int)listener->stage,
                       callback->data);
    clReleaseEvent(callback->event);
    free(callback);
}

cl_int clSetEventCallback(cl_event event, cl_int status, void (*function)(cl_event, cl_int, void *),
                          void *data)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!function || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct callback){
        {(enum stage)(CL_QUEUED - status), call_back, NULL}, object_retain(event), function, data};
    fence_listen(event->fence, &callback->listener);
    tasks_run();
    return CL_SUCCESS;
}
