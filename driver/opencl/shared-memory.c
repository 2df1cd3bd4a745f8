/* Memory that the program holds by pointer: OpenCL's SVM, and Intel's USM, which SYCL uses. */

#include "driver/opencl/memory.h"

static void *allocate(cl_context context, enum memory_kind kind, size_t size, cl_uint alignment,
                      cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (alignment & (alignment - 1) || alignment > PROTOCOL_ALIGNMENT)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    if (size == 0 || size > MEMORY_MAX_ALLOCATION)
        return object_result(NULL, CL_INVALID_BUFFER_SIZE, status_out);
    struct error error;
    void *bytes = memory_allocate(kind, size, context, &error);
    if (!bytes)
        context_complain(context, &error);
    return object_result(bytes, bytes ? CL_SUCCESS : CL_OUT_OF_RESOURCES, status_out);
}

/* The properties of an allocation, and the advice below, are hints about speed. */
void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *status_out)
{
    (void)properties;
    return allocate(context, MEMORY_HOST, size, alignment, status_out);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status_out)
{
    (void)device, (void)properties;
    return allocate(context, MEMORY_DEVICE, size, alignment, status_out);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status_out)
{
    (void)device, (void)properties;
    return allocate(context, MEMORY_SHARED, size, alignment, status_out);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    if (flags & CL_MEM_SVM_ATOMICS)
        return NULL;
    return allocate(context, MEMORY_SHARED, size, alignment, NULL);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
    (void)context;
    return !pointer || tasks_free_memory(pointer, false) ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    (void)context;
    return !pointer || tasks_free_memory(pointer, true) ? CL_SUCCESS : CL_INVALID_VALUE;
}

void clSVMFree(cl_context context, void *pointer)
{
    clMemFreeINTEL(context, pointer);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name,
                              size_t room, void *value, size_t *size)
{
    static const cl_unified_shared_memory_type_intel types[] = {
        [MEMORY_UNKNOWN] = CL_MEM_TYPE_UNKNOWN_INTEL,
        [MEMORY_HOST] = CL_MEM_TYPE_HOST_INTEL,
        [MEMORY_DEVICE] = CL_MEM_TYPE_DEVICE_INTEL,
        [MEMORY_SHARED] = CL_MEM_TYPE_SHARED_INTEL};
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    struct allocation allocation = memory_find(pointer);
    if (allocation.owner != context)
        allocation = (struct allocation){0};
    bool on_device = allocation.size && allocation.kind != MEMORY_HOST;
    const struct answer answers[] = {
        ANSWER(CL_MEM_ALLOC_TYPE_INTEL, cl_unified_shared_memory_type_intel,
               types[allocation.kind]),
        ANSWER(CL_MEM_ALLOC_BASE_PTR_INTEL, uintptr_t, allocation.address),
        ANSWER(CL_MEM_ALLOC_SIZE_INTEL, size_t, allocation.size),
        ANSWER(CL_MEM_ALLOC_DEVICE_INTEL, cl_device_id, on_device ? &icd_device : NULL),
        ANSWER(CL_MEM_ALLOC_FLAGS_INTEL, cl_mem_alloc_flags_intel, 0),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

static bool overruns(const void *pointer, size_t size)
{
    size_t extent = memory_extent(pointer);
    return extent && size > extent;
}

static cl_int copy(struct enqueue enqueue, void *target, const void *source, size_t size)
{
    if (overruns(target, size) || overruns(source, size))
        return CL_INVALID_VALUE;
    if (target && source &&
        memory_overlaps(transfer_host(target).at, transfer_host(source).at,
                        (size_t[3]){size, 1, 1}))
        return CL_MEM_COPY_OVERLAP;
    return transfer_copy(enqueue, transfer_host(target), transfer_host(source), size);
}

static cl_int fill(struct enqueue enqueue, void *target, const void *pattern, size_t pattern_size,
                   size_t size)
{
    if (overruns(target, size))
        return CL_INVALID_VALUE;
    return transfer_fill(enqueue, transfer_host(target), pattern, pattern_size, size);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
                            const void *source, size_t size, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_MEMCPY_INTEL, wait_count, waits, event, blocking};
    return copy(enqueue, target, source, size);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *target,
                          const void *source, size_t size, cl_uint wait_count,
                          const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MEMCPY, wait_count, waits, event, blocking};
    return copy(enqueue, target, source, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *target, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_MEMFILL_INTEL, wait_count, waits, event, false};
    return fill(enqueue, target, pattern, pattern_size, size);
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *target, cl_int value, size_t size,
                            cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    uint8_t byte = (uint8_t)value;
    return clEnqueueMemFillINTEL(queue, target, &byte, 1, size, wait_count, waits, event);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *target, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MEMFILL, wait_count, waits, event, false};
    return fill(enqueue, target, pattern, pattern_size, size);
}

/* For the commands that have nothing to move. */
static cl_int only_wait(struct enqueue enqueue, const void *pointer, size_t size)
{
    return pointer && !overruns(pointer, size) ? command_submit(enqueue, (struct action){0})
                                               : CL_INVALID_VALUE;
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    (void)advice;
    struct enqueue enqueue = {queue, CL_COMMAND_MEMADVISE_INTEL, wait_count, waits, event, false};
    return only_wait(enqueue, pointer, size);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event *waits, cl_event *event)
{
    (void)flags;
    struct enqueue enqueue = {queue, CL_COMMAND_MIGRATEMEM_INTEL, wait_count, waits, event, false};
    return only_wait(enqueue, pointer, size);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *waits, cl_event *event)
{
    (void)sizes, (void)flags;
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MIGRATE_MEM, wait_count, waits, event, false};
    return only_wait(enqueue, count && pointers ? pointers[0] : NULL, 0);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                       size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    (void)flags;
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_MAP, wait_count, waits, event, blocking};
    return only_wait(enqueue, pointer, size);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                         const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_UNMAP, wait_count, waits, event, false};
    return only_wait(enqueue, pointer, 0);
}

struct free_list {
    cl_command_queue queue;
    struct buffer pointers;
    void (*function)(cl_command_queue queue, cl_uint count, void *pointers[], void *data);
    void *data;
};

static cl_int run_free(void *data, cl_context context)
{
    const struct free_list *list = data;
    void **pointers = (void **)list->pointers.data;
    cl_uint count = (cl_uint)(list->pointers.size / sizeof *pointers);
    if (list->function)
        list->function(list->queue, count, pointers, list->data);
    for (cl_uint i = 0; !list->function && i < count; i++)
        clSVMFree(context, pointers[i]);
    return list->pointers.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static void drop_free_list(void *data)
{
    buffer_deinit(&((struct free_list *)data)->pointers);
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                        void (*function)(cl_command_queue, cl_uint, void *[], void *), void *data,
                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if ((count == 0) != (pointers == NULL))
        return CL_INVALID_VALUE;
    struct free_list list = {queue, .function = function, .data = data};
    if (count)
        buffer_append(&list.pointers, pointers, count * sizeof *pointers);
    struct enqueue enqueue = {queue, CL_COMMAND_SVM_FREE, wait_count, waits, event, false};
    return command_submit(enqueue,
                          (struct action){run_free, drop_free_list, &list, sizeof list, NULL});
}
