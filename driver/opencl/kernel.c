/* Kernels and their arguments. */
#include <string.h>

#include "driver/opencl/image.h"
#include "driver/opencl/program.h"

static void deinit_kernel(void *handle)
{
    cl_kernel kernel = handle;
    kernel_deinit(&kernel->core);
    kernel->program->kernel_count--;
    clReleaseProgram(kernel->program);
}

static cl_kernel create_kernel(cl_program program, size_t index, const struct kernel *original,
                               cl_int *status_out)
{
    cl_kernel kernel = object_create(OBJECT_KERNEL, sizeof *kernel, deinit_kernel, status_out);
    if (!kernel)
        return NULL;
    kernel->program = object_retain(program);
    program->kernel_count++;
    if (kernel_init(&kernel->core, &program->module, index) &&
        (!original || kernel_copy_arguments(&kernel->core, original)))
        return kernel;
    clReleaseKernel(kernel);
    return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
}

static cl_int check_executable(cl_program program)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    return program->module.zebin ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status_out)
{
    cl_int status = name ? check_executable(program) : CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    size_t index;
    if (device_module_find_kernel(&program->module, name, &index))
        return create_kernel(program, index, NULL, status_out);
    return object_result(NULL, CL_INVALID_KERNEL_NAME, status_out);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count_out)
{
    cl_int status = check_executable(program);
    if (status != CL_SUCCESS)
        return status;
    size_t count = program->module.zebin->kernel_count;
    if (kernels && room < count)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < count; i++) {
        kernels[i] = create_kernel(program, i, NULL, NULL);
        if (kernels[i])
            continue;
        while (i > 0)
            clReleaseKernel(kernels[--i]);
        return CL_OUT_OF_HOST_MEMORY;
    }
    if (count_out)
        *count_out = (cl_uint)count;
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *status_out)
{
    if (!object_is(original, OBJECT_KERNEL))
        return object_result(NULL, CL_INVALID_KERNEL, status_out);
    cl_kernel kernel =
        create_kernel(original->program, original->core.index, &original->core, status_out);
    if (kernel)
        kernel->reaches_indirectly = original->reaches_indirectly;
    return kernel;
}

static cl_int check_argument(cl_kernel kernel, cl_uint index)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    return index < kernel->core.info->arguments.count ? CL_SUCCESS : CL_INVALID_ARG_INDEX;
}

/* Intel's driver cuts a value that is too long, and oneMKL's FFT counts on that. It fills a short
 * one up with zeros, and numba-dpex counts on that for an integer literal in `@dpjit`. */
static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    size_t declared = kernel->core.info->arguments.items[index].size;
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (size == 0 || (size < declared && kernel->program->input.form != CODE_SPIRV))
        return CL_INVALID_ARG_SIZE;
    return kernel_fit_value(&kernel->core, index, value, size) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* A buffer that lies in shared memory may also be reached through a pointer, which has no limits.
 */
static uint64_t flags_of(cl_mem buffer)
{
    if (!buffer || !(buffer->parent ? buffer->parent : buffer)->owns_bytes)
        return 0;
    return (buffer->flags & CL_MEM_READ_ONLY ? PROTOCOL_READ_ONLY : 0) |
           (buffer->parent ? PROTOCOL_SUB_BUFFER : 0);
}

static cl_int set_buffer(struct kernel_argument *argument, size_t size, const void *value)
{
    cl_mem buffer = NULL;
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&buffer, value, sizeof(cl_mem));
    if (buffer && !object_is(buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    kernel_set_memory(argument, buffer ? buffer->bytes : NULL, buffer ? buffer->size : 0, buffer);
    argument->flags = flags_of(buffer);
    return CL_SUCCESS;
}

static cl_int set_image(struct kernel_argument *argument, enum zeinfo_access access, size_t size,
                        const void *value)
{
    cl_mem image;
    if (size != sizeof(cl_mem) || !value)
        return value ? CL_INVALID_ARG_SIZE : CL_INVALID_ARG_VALUE;
    memcpy(&image, value, sizeof(cl_mem));
    if (!object_is(image, OBJECT_IMAGE))
        return object_is(image, OBJECT_BUFFER) ? CL_INVALID_ARG_VALUE : CL_INVALID_MEM_OBJECT;
    if ((access == ZEINFO_ACCESS_READ_ONLY && image->flags & CL_MEM_WRITE_ONLY) ||
        (access == ZEINFO_ACCESS_WRITE_ONLY && image->flags & CL_MEM_READ_ONLY))
        return CL_INVALID_ARG_VALUE;
    argument->handle = image;
    return kernel_set_value(argument, &image->layout, sizeof image->layout) ? CL_SUCCESS
                                                                            : CL_OUT_OF_HOST_MEMORY;
}

static cl_int set_sampler(struct kernel_argument *argument, size_t size, const void *value)
{
    cl_sampler sampler = NULL;
    if (value && size != sizeof(cl_sampler))
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&sampler, value, sizeof(cl_sampler));
    if (!object_is(sampler, OBJECT_SAMPLER))
        return CL_INVALID_SAMPLER;
    return kernel_set_value(argument, &sampler->state, sizeof sampler->state)
               ? CL_SUCCESS
               : CL_OUT_OF_HOST_MEMORY;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_int status = check_argument(kernel, index);
    if (status != CL_SUCCESS)
        return status;
    const struct zeinfo_argument *declared = &kernel->core.info->arguments.items[index];
    struct kernel_argument *argument = &kernel->core.arguments[index];
    switch (declared->kind) {
    case ZEINFO_ARGUMENT_VALUE:
        return set_value(kernel, index, size, value);
    case ZEINFO_ARGUMENT_GLOBAL:
    case ZEINFO_ARGUMENT_CONSTANT:
        return set_buffer(argument, size, value);
    case ZEINFO_ARGUMENT_LOCAL:
        if (value || !size)
            return value ? CL_INVALID_ARG_VALUE : CL_INVALID_ARG_SIZE;
        kernel_set_memory(argument, NULL, size, NULL);
        return CL_SUCCESS;
    case ZEINFO_ARGUMENT_IMAGE:
        return set_image(argument, declared->access, size, value);
    case ZEINFO_ARGUMENT_SAMPLER:
        return set_sampler(argument, size, value);
    case ZEINFO_ARGUMENT_PIPE:
        break;
    }
    kernel_refuse_pipe(&kernel->core, index);
    return CL_INVALID_ARG_VALUE;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    cl_int status = check_argument(kernel, index);
    if (status != CL_SUCCESS)
        return status;
    const struct zeinfo_argument *declared = &kernel->core.info->arguments.items[index];
    if (declared->kind == ZEINFO_ARGUMENT_VALUE &&
        (!declared->size || declared->size == sizeof pointer))
        return set_value(kernel, index, sizeof pointer, &pointer);
    if (declared->kind != ZEINFO_ARGUMENT_GLOBAL && declared->kind != ZEINFO_ARGUMENT_CONSTANT)
        return CL_INVALID_ARG_VALUE;
    kernel_set_pointer(&kernel->core.arguments[index], pointer);
    return CL_SUCCESS;
}

/* For igcdbg's Python package: the arguments' descriptions, as they end a PROTOCOL_LAUNCH. */
#define CL_KERNEL_EXEC_INFO_DESCRIPTIONS_IGCDBG 0x1DB60

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                           const void *value)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (!value)
        return CL_INVALID_VALUE;
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
        if (size != sizeof(cl_bool))
            return CL_INVALID_VALUE;
        return *(const cl_bool *)value ? CL_INVALID_OPERATION : CL_SUCCESS;
    case CL_KERNEL_EXEC_INFO_DESCRIPTIONS_IGCDBG:
        buffer_deinit(&kernel->core.descriptions);
        buffer_append(&kernel->core.descriptions, value, size);
        return kernel->core.descriptions.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
    /* A kernel can always reach every allocation. */
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        kernel->reaches_indirectly = true;
        return CL_SUCCESS;
    default:
        return CL_INVALID_VALUE;
    }
}
