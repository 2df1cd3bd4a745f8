/* Launches kernels: checks the range, chooses the work-groups, and asks igcdbg to run them. */
#include <stdlib.h>

#include "driver/opencl/memory.h"
#include "driver/opencl/program.h"

/* It keeps alive what the request refers to. */
struct pending_launch {
    cl_program program;
    ARRAY(cl_mem) buffers;
};

static cl_int check_groups(const struct nd_range *range, cl_kernel kernel)
{
    const uint32_t *required = kernel->core.info->required_group_size;
    size_t items = 1;
    for (size_t i = 0; i < 3; i++) {
        size_t size = range->local_size[i];
        if (size == 0 || (required[i] && size != required[i]) ||
            (range->global_size[i] % size && !kernel->program->allows_uneven_groups))
            return CL_INVALID_WORK_GROUP_SIZE;
        if (size > connection_gpu()->max_group_size)
            return CL_INVALID_WORK_ITEM_SIZE;
        items *= size;
    }
    return items > kernel_max_group_size(&kernel->core) ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static void drop_launch(void *data)
{
    struct pending_launch *launch = data;
    FOR_EACH (buffer, &launch->buffers)
        clReleaseMemObject(*buffer);
    free(launch->buffers.items);
    launch->program->launch_count--;
    clReleaseProgram(launch->program);
}

/* Intel's driver refuses these at once, with these codes. */
static cl_int check_resources(const struct kernel *kernel, const struct nd_range *range)
{
    if (kernel_local_memory_size(kernel) > connection_gpu()->local_size)
        return CL_OUT_OF_RESOURCES;
    return kernel_lacks_cooperation(kernel, range) ? CL_INVALID_KERNEL : CL_SUCCESS;
}

static cl_int submit_launch(struct enqueue enqueue, cl_kernel kernel, const struct nd_range *range)
{
    struct launch_request request = {.reaches_indirectly = kernel->reaches_indirectly};
    launch_request_fill(&request, &kernel->core, range);
    cl_int status = check_resources(&kernel->core, range);
    if (status != CL_SUCCESS) {
        struct error error;
        tasks_explain_refusal(&request, &error);
        context_notify(kernel->program->context, &error);
        launch_request_deinit(&request);
        return status;
    }
    struct pending_launch launch = {.program = object_retain(kernel->program)};
    kernel->program->launch_count++;
    for (size_t i = 0; i < kernel->core.info->arguments.count; i++) {
        cl_mem buffer = kernel->core.arguments[i].handle;
        if (!buffer || !buffer_retain_if_alive(buffer))
            continue;
        request.has_mapping |= buffer_is_mapped(buffer);
        if (!ARRAY_APPEND(NULL, &launch.buffers, buffer))
            clReleaseMemObject(buffer);
    }
    return command_submit_launch(enqueue, request,
                                 (struct action){NULL, drop_launch, &launch, sizeof launch, NULL});
}

static cl_int launch_kernel(struct enqueue enqueue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    cl_int status = command_check_context(enqueue.queue, kernel->program->context);
    if (status != CL_SUCCESS)
        return status;
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (!kernel_has_all_arguments(&kernel->core))
        return CL_INVALID_KERNEL_ARGS;
    struct nd_range range = {dimensions, .global_size = {1, 1, 1}, .local_size = {1, 1, 1}};
    for (cl_uint i = 0; i < dimensions; i++) {
        if (!global || global[i] == 0)
            return command_submit(enqueue, (struct action){0});
        range.global_offset[i] = offset ? offset[i] : 0;
        range.global_size[i] = global[i];
        range.local_size[i] = local ? local[i] : 1;
    }
    if (!local)
        kernel_choose_group_size(&kernel->core, &range);
    status = check_groups(&range, kernel);
    return status ? status : submit_launch(enqueue, kernel, &range);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_NDRANGE_KERNEL, wait_count, waits, event, false};
    return launch_kernel(enqueue, kernel, dimensions, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                     const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_TASK, wait_count, waits, event, false};
    return launch_kernel(enqueue, kernel, 1, NULL, &(size_t){1}, &(size_t){1});
}
