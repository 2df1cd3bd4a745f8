/* Queues as objects, and the commands that only wait. */
#include "driver/opencl/command.h"

static void deinit_queue(void *handle)
{
    cl_command_queue queue = handle;
    clReleaseContext(queue->context);
    buffer_deinit(&queue->property_list);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (device != &icd_device)
        return object_result(NULL, CL_INVALID_DEVICE, status_out);
    if (properties & ~(cl_command_queue_properties)QUEUE_PROPERTIES)
        return object_result(NULL, CL_INVALID_QUEUE_PROPERTIES, status_out);
    cl_command_queue queue = object_create(OBJECT_QUEUE, sizeof *queue, deinit_queue, status_out);
    if (!queue)
        return NULL;
    queue->context = object_retain(context);
    queue->properties = properties;
    return queue;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list,
                                                    cl_int *status_out)
{
    cl_command_queue_properties properties = 0;
    for (const cl_queue_properties *pair = list; pair && pair[0]; pair += 2) {
        if (pair[0] != CL_QUEUE_PROPERTIES)
            return object_result(NULL, CL_INVALID_VALUE, status_out);
        properties = pair[1];
    }
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, status_out);
    if (queue)
        properties_copy(&queue->property_list, list);
    return queue;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                             void *value, size_t *size)
{
    /* Only a queue on the device has a size. */
    if (!object_is(queue, OBJECT_QUEUE) || name == CL_QUEUE_SIZE)
        return CL_INVALID_COMMAND_QUEUE;
    const struct answer answers[] = {
        ANSWER(CL_QUEUE_CONTEXT, cl_context, queue->context),
        ANSWER(CL_QUEUE_DEVICE, cl_device_id, &icd_device),
        ANSWER(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->object.references),
        ANSWER(CL_QUEUE_PROPERTIES, cl_command_queue_properties, queue->properties),
        {CL_QUEUE_PROPERTIES_ARRAY, queue->property_list.data, queue->property_list.size},
        ANSWER(CL_QUEUE_DEVICE_DEFAULT, cl_command_queue, NULL),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

cl_int clFlush(cl_command_queue queue)
{
    return object_is(queue, OBJECT_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

cl_int clFinish(cl_command_queue queue)
{
    return command_submit((struct enqueue){queue, CL_COMMAND_MARKER, .blocking = true},
                          (struct action){0});
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_MARKER, wait_count, waits, event, false};
    return command_submit(enqueue, (struct action){0});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                    const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_BARRIER, wait_count, waits, event, false};
    return command_submit(enqueue, (struct action){0});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
