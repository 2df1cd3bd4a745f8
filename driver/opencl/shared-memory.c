/* Memory that the program holds by pointer: OpenCL's SVM, and Intel's USM, which SYCL uses. Every
 * kind is the same device memory, which the host can reach as well. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "driver/client/connection.h"
#include "driver/opencl/memory.h"

struct allocation {
    uintptr_t address;
    size_t size;
    cl_unified_shared_memory_type_intel type;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A search tree. */
static void *allocations;

/* Ranges that overlap are equal, so a byte finds the allocation that holds it. */
static int compare(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static struct allocation find(const void *pointer)
{
    struct allocation found = {.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    pthread_mutex_lock(&lock);
    struct allocation **node =
        tfind(&(struct allocation){(uintptr_t)pointer, 1, 0}, &allocations, compare);
    if (node)
        found = **node;
    pthread_mutex_unlock(&lock);
    return found;
}

size_t shared_memory_extent(const void *pointer)
{
    struct allocation allocation = find(pointer);
    return allocation.size ? allocation.address + allocation.size - (uintptr_t)pointer : 0;
}

static bool remember(struct allocation allocation)
{
    struct allocation *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = allocation;
    pthread_mutex_lock(&lock);
    bool ok = tsearch(copy, &allocations, compare);
    pthread_mutex_unlock(&lock);
    if (!ok)
        free(copy);
    return ok;
}

static void *allocate(cl_context context, cl_unified_shared_memory_type_intel type, size_t size,
                      cl_uint alignment, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (alignment & (alignment - 1) || alignment > PROTOCOL_ALIGNMENT)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    if (size == 0 || size > ICD_MAX_ALLOCATION)
        return object_result(NULL, CL_INVALID_BUFFER_SIZE, status_out);
    void *bytes = memory_allocate(context, size);
    if (bytes && !remember((struct allocation){(uintptr_t)bytes, size, type})) {
        connection_release(PROTOCOL_FREE, (uintptr_t)bytes);
        bytes = NULL;
    }
    return object_result(bytes, bytes ? CL_SUCCESS : CL_OUT_OF_RESOURCES, status_out);
}

/* The properties of an allocation, and the advice below, are hints about speed. */
void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *status_out)
{
    (void)properties;
    return allocate(context, CL_MEM_TYPE_HOST_INTEL, size, alignment, status_out);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status_out)
{
    (void)device, (void)properties;
    return allocate(context, CL_MEM_TYPE_DEVICE_INTEL, size, alignment, status_out);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status_out)
{
    (void)device, (void)properties;
    return allocate(context, CL_MEM_TYPE_SHARED_INTEL, size, alignment, status_out);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    if (flags & CL_MEM_SVM_ATOMICS)
        return NULL;
    return allocate(context, CL_MEM_TYPE_SHARED_INTEL, size, alignment, NULL);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
    (void)context;
    struct allocation key = {(uintptr_t)pointer, 1, 0};
    pthread_mutex_lock(&lock);
    struct allocation **node = tfind(&key, &allocations, compare);
    struct allocation *found = node && (*node)->address == key.address ? *node : NULL;
    if (found)
        tdelete(found, &allocations, compare);
    pthread_mutex_unlock(&lock);
    if (!found)
        return pointer ? CL_INVALID_VALUE : CL_SUCCESS;
    free(found);
    connection_release(PROTOCOL_FREE, key.address);
    return CL_SUCCESS;
}

/* A launch that another thread has begun ends before igcdbg reads the request to free. */
cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    return clMemFreeINTEL(context, pointer);
}

void clSVMFree(cl_context context, void *pointer)
{
    clMemFreeINTEL(context, pointer);
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name,
                              size_t room, void *value, size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    struct allocation allocation = find(pointer);
    bool on_device = allocation.size && allocation.type != CL_MEM_TYPE_HOST_INTEL;
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return QUERY_VALUE(query, cl_unified_shared_memory_type_intel, allocation.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return QUERY_VALUE(query, uintptr_t, allocation.address);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return QUERY_VALUE(query, size_t, allocation.size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return QUERY_VALUE(query, cl_device_id, on_device ? &icd_device : NULL);
    case CL_MEM_ALLOC_FLAGS_INTEL:
        return QUERY_VALUE(query, cl_mem_alloc_flags_intel, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static bool overruns(const void *pointer, size_t size)
{
    size_t extent = shared_memory_extent(pointer);
    return extent && size > extent;
}

static cl_int copy(struct order order, void *target, const void *source, size_t size)
{
    if (overruns(target, size) || overruns(source, size))
        return CL_INVALID_VALUE;
    return transfer_copy(order, (struct transfer_side){.bytes = target},
                         (struct transfer_side){.bytes = (uint8_t *)source}, size);
}

static cl_int fill(struct order order, void *target, const void *pattern, size_t pattern_size,
                   size_t size)
{
    if (overruns(target, size))
        return CL_INVALID_VALUE;
    return transfer_fill(order, (struct transfer_side){.bytes = target}, pattern, pattern_size,
                         size);
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
                            const void *source, size_t size, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_MEMCPY_INTEL, wait_count, waits, event, blocking};
    return copy(order, target, source, size);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *target,
                          const void *source, size_t size, cl_uint wait_count,
                          const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_SVM_MEMCPY, wait_count, waits, event, blocking};
    return copy(order, target, source, size);
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *target, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_MEMFILL_INTEL, wait_count, waits, event, false};
    return fill(order, target, pattern, pattern_size, size);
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
    struct order order = {queue, CL_COMMAND_SVM_MEMFILL, wait_count, waits, event, false};
    return fill(order, target, pattern, pattern_size, size);
}

/* For the commands that have nothing to move. */
static cl_int only_wait(struct order order, const void *pointer, size_t size)
{
    return pointer && !overruns(pointer, size) ? command_submit(order, (struct action){0})
                                               : CL_INVALID_VALUE;
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    (void)advice;
    struct order order = {queue, CL_COMMAND_MEMADVISE_INTEL, wait_count, waits, event, false};
    return only_wait(order, pointer, size);
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event *waits, cl_event *event)
{
    (void)flags;
    struct order order = {queue, CL_COMMAND_MIGRATEMEM_INTEL, wait_count, waits, event, false};
    return only_wait(order, pointer, size);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *waits, cl_event *event)
{
    (void)sizes, (void)flags;
    struct order order = {queue, CL_COMMAND_SVM_MIGRATE_MEM, wait_count, waits, event, false};
    return only_wait(order, count && pointers ? pointers[0] : NULL, 0);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                       size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    (void)flags;
    struct order order = {queue, CL_COMMAND_SVM_MAP, wait_count, waits, event, blocking};
    return only_wait(order, pointer, size);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                         const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_SVM_UNMAP, wait_count, waits, event, false};
    return only_wait(order, pointer, 0);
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
    struct order order = {queue, CL_COMMAND_SVM_FREE, wait_count, waits, event, false};
    return command_submit(order, (struct action){run_free, drop_free_list, &list, sizeof list});
}
