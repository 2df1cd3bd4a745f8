/* Events as objects. Their changes of status are in command.c. */
#include <stdlib.h>

#include "driver/opencl/command.h"

static void deinit_event(void *handle)
{
    cl_event event = handle;
    clReleaseCommandQueue(event->queue);
    clReleaseContext(event->context);
    free(event->callbacks.items);
}

cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type)
{
    cl_event event = object_create(OBJECT_EVENT, sizeof *event, deinit_event, NULL);
    if (!event)
        return NULL;
    event->context = object_retain(context);
    event->queue = queue ? object_retain(queue) : NULL;
    event->type = type;
    event->status = CL_SUBMITTED;
    event->times[EVENT_QUEUED] = work_clock();
    return event;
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
    if (count && !events)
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
    const struct answer answers[] = {
        ANSWER(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->queue),
        ANSWER(CL_EVENT_CONTEXT, cl_context, event->context),
        ANSWER(CL_EVENT_COMMAND_TYPE, cl_command_type, event->type),
        ANSWER(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, event->status),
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
        event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    const struct answer answers[] = {
        ANSWER(CL_PROFILING_COMMAND_QUEUED, cl_ulong, event->times[EVENT_QUEUED]),
        ANSWER(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, event->times[EVENT_QUEUED]),
        ANSWER(CL_PROFILING_COMMAND_START, cl_ulong, event->times[EVENT_STARTED]),
        ANSWER(CL_PROFILING_COMMAND_END, cl_ulong, event->times[EVENT_ENDED]),
        ANSWER(CL_PROFILING_COMMAND_COMPLETE, cl_ulong, event->times[EVENT_ENDED]),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}
