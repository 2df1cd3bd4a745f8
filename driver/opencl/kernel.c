/* Kernels and their arguments. */
#include <stdlib.h>
#include <string.h>

#include "driver/opencl/memory.h"
#include "driver/opencl/program.h"

static cl_kernel create_kernel(cl_program program, size_t index)
{
    const struct zeinfo_kernel *info = program->zebin->kernels[index].info;
    cl_kernel kernel = object_create(OBJECT_KERNEL, sizeof *kernel + info->arguments.count *
                                                                         sizeof *kernel->arguments);
    if (!kernel)
        return NULL;
    kernel->program = object_retain(program);
    kernel->index = index;
    kernel->info = info;
    program->kernel_count++;
    return kernel;
}

static cl_int check_executable(cl_program program)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    return program->zebin ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status_out)
{
    cl_int status = name ? check_executable(program) : CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    for (size_t i = 0; i < program->zebin->kernel_count; i++)
        if (strcmp(program->zebin->kernels[i].info->name, name) == 0) {
            cl_kernel kernel = create_kernel(program, i);
            return object_result(kernel, kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
        }
    return object_result(NULL, CL_INVALID_KERNEL_NAME, status_out);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count_out)
{
    cl_int status = check_executable(program);
    if (status != CL_SUCCESS)
        return status;
    size_t count = program->zebin->kernel_count;
    if (kernels && room < count)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < count; i++) {
        kernels[i] = create_kernel(program, i);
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
    cl_kernel kernel = create_kernel(original->program, original->index);
    for (size_t i = 0; kernel && i < kernel->info->arguments.count; i++) {
        const struct kernel_argument *from = &original->arguments[i];
        struct kernel_argument *argument = &kernel->arguments[i];
        *argument = *from;
        argument->value = (struct buffer){0};
        buffer_append(&argument->value, buffer_text(&from->value), from->value.size);
        argument->is_set &= !argument->value.failed;
    }
    return object_result(kernel, kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_int clRetainKernel(cl_kernel kernel)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    object_retain(kernel);
    return CL_SUCCESS;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (!object_release(kernel))
        return CL_SUCCESS;
    for (size_t i = 0; i < kernel->info->arguments.count; i++)
        buffer_deinit(&kernel->arguments[i].value);
    kernel->program->kernel_count--;
    clReleaseProgram(kernel->program);
    object_free(kernel);
    return CL_SUCCESS;
}

static cl_int check_argument(cl_kernel kernel, cl_uint index)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    return index < kernel->info->arguments.count ? CL_SUCCESS : CL_INVALID_ARG_INDEX;
}

static cl_int set_value(struct kernel_argument *argument, const struct zeinfo_argument *declared,
                        size_t size, const void *value)
{
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (size == 0 || (declared->size && size != declared->size))
        return CL_INVALID_ARG_SIZE;
    buffer_deinit(&argument->value);
    buffer_append(&argument->value, value, size);
    argument->size = size;
    argument->is_set = !argument->value.failed;
    return argument->is_set ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static cl_int set_range(struct kernel_argument *argument, const void *bytes, size_t size,
                        cl_mem buffer)
{
    *argument = (struct kernel_argument){true, (uintptr_t)bytes, size, argument->value, buffer};
    return CL_SUCCESS;
}

static cl_int set_buffer(struct kernel_argument *argument, size_t size, const void *value)
{
    cl_mem buffer = NULL;
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    if (value)
        memcpy(&buffer, value, sizeof(cl_mem));
    if (!buffer)
        return set_range(argument, NULL, 0, NULL);
    if (!object_is(buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    return set_range(argument, buffer->bytes, buffer->size, buffer);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_int status = check_argument(kernel, index);
    if (status != CL_SUCCESS)
        return status;
    const struct zeinfo_argument *declared = &kernel->info->arguments.items[index];
    struct kernel_argument *argument = &kernel->arguments[index];
    switch (declared->kind) {
    case ZEINFO_ARGUMENT_VALUE:
        return set_value(argument, declared, size, value);
    case ZEINFO_ARGUMENT_GLOBAL:
    case ZEINFO_ARGUMENT_CONSTANT:
        return set_buffer(argument, size, value);
    case ZEINFO_ARGUMENT_LOCAL:
        if (value)
            return CL_INVALID_ARG_VALUE;
        return size ? set_range(argument, NULL, size, NULL) : CL_INVALID_ARG_SIZE;
    case ZEINFO_ARGUMENT_OPAQUE:
        break;
    }
    icd_complain("argument %u of kernel %s is an image, a sampler or a pipe; the emulated GPU has "
                 "none of those",
                 index, kernel->info->name);
    return CL_INVALID_ARG_VALUE;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    cl_int status = check_argument(kernel, index);
    if (status != CL_SUCCESS)
        return status;
    const struct zeinfo_argument *declared = &kernel->info->arguments.items[index];
    if (declared->kind == ZEINFO_ARGUMENT_VALUE)
        return set_value(&kernel->arguments[index], declared, sizeof pointer, &pointer);
    if (declared->kind != ZEINFO_ARGUMENT_GLOBAL && declared->kind != ZEINFO_ARGUMENT_CONSTANT)
        return CL_INVALID_ARG_VALUE;
    return set_range(&kernel->arguments[index], pointer, shared_memory_extent(pointer), NULL);
}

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
    /* A kernel can always reach every allocation. */
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        return CL_SUCCESS;
    default:
        return CL_INVALID_VALUE;
    }
}

size_t kernel_max_group_size(cl_kernel kernel)
{
    return gpu_max_group_size(icd_gpu(), kernel->info->simd_width);
}
