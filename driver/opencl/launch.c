/* Launches kernels: checks the range, chooses the work-groups, and asks igcdbg to run them. */
#include <stdlib.h>

#include "driver/client/connection.h"
#include "driver/opencl/memory.h"
#include "driver/opencl/program.h"

/* The most work items in a group whose size the program leaves open. */
#define CHOSEN_GROUP_SIZE 256

struct ranges {
    size_t offset[3], global[3], local[3];
};

/* It keeps alive what the request refers to. */
struct pending_launch {
    cl_program program;
    ARRAY(cl_mem) buffers;
    struct buffer request;
};

/* Each dimension in turn gets the largest divisor of its size that still fits. */
static void choose_groups(struct ranges *ranges, size_t limit)
{
    size_t room = limit < CHOSEN_GROUP_SIZE ? limit : CHOSEN_GROUP_SIZE;
    for (size_t i = 0; i < 3; i++) {
        size_t size = room;
        while (ranges->global[i] % size)
            size--;
        ranges->local[i] = size;
        room /= size;
    }
}

static cl_int settle_groups(struct ranges *ranges, cl_kernel kernel, bool is_given)
{
    const uint32_t *required = kernel->info->required_group_size;
    if (!is_given)
        choose_groups(ranges, kernel_max_group_size(kernel));
    size_t items = 1;
    for (size_t i = 0; i < 3; i++) {
        if (!is_given && required[i])
            ranges->local[i] = required[i];
        size_t size = ranges->local[i];
        if (size == 0 || ranges->global[i] % size || (required[i] && size != required[i]))
            return CL_INVALID_WORK_GROUP_SIZE;
        if (size > icd_gpu()->max_group_size)
            return CL_INVALID_WORK_ITEM_SIZE;
        items *= size;
    }
    return items > kernel_max_group_size(kernel) ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int run_launch(void *data, cl_context context)
{
    const struct pending_launch *launch = data;
    struct error error;
    if (connection_request(PROTOCOL_LAUNCH, &launch->request, NULL, &error))
        return CL_SUCCESS;
    context_notify(context, &error);
    /* After CL_OUT_OF_RESOURCES, PyOpenCL would run the half-done launch again. */
    return CL_INVALID_OPERATION;
}

static void drop_launch(void *data)
{
    struct pending_launch *launch = data;
    for (size_t i = 0; i < launch->buffers.count; i++)
        clReleaseMemObject(launch->buffers.items[i]);
    free(launch->buffers.items);
    buffer_deinit(&launch->request);
    clReleaseProgram(launch->program);
}

static void write_request(struct pending_launch *launch, cl_kernel kernel, cl_uint dimensions,
                          const struct ranges *ranges)
{
    struct buffer *request = &launch->request;
    buffer_uint(request, kernel->program->module, 8);
    buffer_uint(request, kernel->index, 8);
    protocol_put_ranges(request, dimensions, ranges->offset, ranges->global, ranges->local);
    for (size_t i = 0; i < kernel->info->arguments.count; i++) {
        const struct kernel_argument *argument = &kernel->arguments[i];
        buffer_uint(request, argument->address, 8);
        buffer_uint(request, argument->size, 8);
        buffer_append(request, buffer_text(&argument->value), argument->value.size);
        cl_mem *held = argument->buffer ? ARRAY_PUSH(NULL, &launch->buffers) : NULL;
        if (held && clRetainMemObject(argument->buffer) == CL_SUCCESS)
            *held = argument->buffer;
    }
}

static cl_int launch_kernel(struct order order, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (size_t i = 0; i < kernel->info->arguments.count; i++)
        if (!kernel->arguments[i].is_set)
            return CL_INVALID_KERNEL_ARGS;
    struct ranges ranges = {.global = {1, 1, 1}, .local = {1, 1, 1}};
    for (cl_uint i = 0; i < dimensions; i++) {
        if (!global || global[i] == 0)
            return command_submit(order, (struct action){0});
        ranges.offset[i] = offset ? offset[i] : 0;
        ranges.global[i] = global[i];
        ranges.local[i] = local ? local[i] : 1;
    }
    cl_int status = settle_groups(&ranges, kernel, local);
    if (status != CL_SUCCESS)
        return status;
    struct pending_launch launch = {.program = object_retain(kernel->program)};
    write_request(&launch, kernel, dimensions, &ranges);
    return command_submit(order, (struct action){run_launch, drop_launch, &launch, sizeof launch});
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_NDRANGE_KERNEL, wait_count, waits, event, false};
    return launch_kernel(order, kernel, dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                     const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_TASK, wait_count, waits, event, false};
    return launch_kernel(order, kernel, 1, NULL, &(size_t){1}, &(size_t){1});
}
