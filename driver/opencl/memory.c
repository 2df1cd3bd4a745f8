/* Buffers, and what images have in common with them: their bytes, flags and mappings. */
#include "driver/opencl/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "driver/client/fork.h"
#include "driver/client/fresh.h"

/* Guards every buffer's mappings, and the search tree of all buffers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *alive;

FORK_TAKES(lock, FORK_RANK_LEAF)

static int compare_handles(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

bool buffer_retain_if_alive(cl_mem handle)
{
    pthread_mutex_lock(&lock);
    unsigned count = tfind(handle, &alive, compare_handles) ? handle->object.references : 0;
    while (count && !atomic_compare_exchange_weak(&handle->object.references, &count, count + 1))
        continue;
    pthread_mutex_unlock(&lock);
    return count;
}

bool buffer_is_mapped(cl_mem buffer)
{
    pthread_mutex_lock(&lock);
    bool is_mapped = buffer->mappings.count;
    pthread_mutex_unlock(&lock);
    return is_mapped;
}

bool memory_flags_agree(cl_mem_flags flags)
{
    return __builtin_popcountll(flags & MEMORY_KERNEL_ACCESS) <= 1 &&
           __builtin_popcountll(flags & MEMORY_HOST_ACCESS) <= 1 &&
           (!(flags & CL_MEM_USE_HOST_PTR) || (flags & MEMORY_HOST_POINTER) == CL_MEM_USE_HOST_PTR);
}

static cl_int check_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!memory_flags_agree(flags))
        return CL_INVALID_VALUE;
    if (size == 0 || size > MEMORY_MAX_ALLOCATION)
        return CL_INVALID_BUFFER_SIZE;
    if (!host != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_HOST_PTR;
    return CL_SUCCESS;
}

static void deinit_buffer(void *handle)
{
    cl_mem buffer = handle;
    pthread_mutex_lock(&lock);
    tdelete(buffer, &alive, compare_handles);
    pthread_mutex_unlock(&lock);
    if (buffer->owns_bytes && buffer->bytes) {
        fresh_end(buffer->bytes);
        connection_free(buffer->bytes, buffer->size);
    }
    clReleaseMemObject(buffer->parent);
    clReleaseContext(buffer->context);
    free(buffer->mappings.items);
}

cl_mem memory_create(enum object_kind kind, cl_context context, cl_mem_flags flags, size_t size,
                     cl_int *status_out)
{
    cl_mem buffer = object_create(kind, sizeof *buffer, deinit_buffer, status_out);
    if (!buffer)
        return NULL;
    buffer->context = object_retain(context);
    buffer->flags = flags;
    buffer->size = size;
    pthread_mutex_lock(&lock);
    bool is_listed = tsearch(buffer, &alive, compare_handles);
    pthread_mutex_unlock(&lock);
    if (is_listed)
        return buffer;
    clReleaseMemObject(buffer);
    return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
}

bool memory_provide(cl_mem memory, void *host, size_t host_size, cl_int *status_out)
{
    memory->host = memory->flags & CL_MEM_USE_HOST_PTR ? host : NULL;
    memory->owns_bytes = memory_extent(memory->host) < host_size;
    struct error error;
    memory->bytes = memory->owns_bytes ? connection_allocate(memory->size, &error) : host;
    if (!memory->bytes) {
        context_complain(memory->context, &error);
        clReleaseMemObject(memory);
        return object_result(NULL, CL_MEM_OBJECT_ALLOCATION_FAILURE, status_out);
    }
    if (host && memory->owns_bytes)
        memcpy(memory->bytes, memory_reach(host), host_size);
    else if (!host)
        fresh_begin(memory->bytes, memory->size, object_is(memory, OBJECT_BUFFER));
    return true;
}

void memory_share(cl_mem memory, cl_mem parent, size_t offset)
{
    memory->parent = object_retain(parent);
    memory->bytes = parent->bytes + offset;
    memory->host = parent->host ? parent->host + offset : NULL;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status_out)
{
    cl_int status = check_buffer(context, flags, size, host);
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    cl_mem buffer = memory_create(OBJECT_BUFFER, context, flags, size, status_out);
    return buffer && memory_provide(buffer, host, size, status_out) ? buffer : NULL;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host, cl_int *status_out)
{
    if (properties && properties[0])
        return object_result(NULL, CL_INVALID_PROPERTY, status_out);
    return clCreateBuffer(context, flags, size, host, status_out);
}

/* A sub-buffer may have less access than its parent, but no other. */
static bool widens_access(cl_mem_flags flags, cl_mem_flags parent)
{
    cl_mem_flags kernel = parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
                 host = parent & MEMORY_HOST_ACCESS;
    return (kernel && flags & MEMORY_KERNEL_ACCESS & ~kernel) ||
           (host && flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY) & ~host);
}

bool memory_flags_fit(cl_mem_flags flags, cl_mem parent)
{
    return !(flags & MEMORY_HOST_POINTER) && !widens_access(flags, parent->flags);
}

cl_mem_flags memory_inherit_flags(cl_mem_flags flags, cl_mem parent)
{
    cl_mem_flags inherited = MEMORY_HOST_POINTER |
                             (flags & MEMORY_KERNEL_ACCESS ? 0 : MEMORY_KERNEL_ACCESS) |
                             (flags & MEMORY_HOST_ACCESS ? 0 : MEMORY_HOST_ACCESS);
    return flags | (parent->flags & inherited);
}

static cl_int check_sub_buffer(cl_mem parent, cl_mem_flags flags, const cl_buffer_region *region)
{
    if (!object_is(parent, OBJECT_BUFFER) || parent->parent)
        return CL_INVALID_MEM_OBJECT;
    if (!region || !memory_flags_agree(flags) || !memory_flags_fit(flags, parent) ||
        region->origin > parent->size || region->size > parent->size - region->origin)
        return CL_INVALID_VALUE;
    if (region->size == 0)
        return CL_INVALID_BUFFER_SIZE;
    return region->origin % ICD_BUFFER_ALIGNMENT ? CL_MISALIGNED_SUB_BUFFER_OFFSET : CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *details, cl_int *status_out)
{
    const cl_buffer_region *region = type == CL_BUFFER_CREATE_TYPE_REGION ? details : NULL;
    cl_int status = check_sub_buffer(parent, flags, region);
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    cl_mem buffer = memory_create(OBJECT_BUFFER, parent->context,
                                  memory_inherit_flags(flags, parent), region->size, status_out);
    if (buffer)
        memory_share(buffer, parent, region->origin);
    return buffer;
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t room, void *value, size_t *size)
{
    if (!object_is_memory(buffer))
        return CL_INVALID_MEM_OBJECT;
    const struct answer answers[] = {
        ANSWER(CL_MEM_TYPE, cl_mem_object_type,
               buffer->layout.type ? buffer->layout.type : CL_MEM_OBJECT_BUFFER),
        ANSWER(CL_MEM_FLAGS, cl_mem_flags, buffer->flags),
        ANSWER(CL_MEM_SIZE, size_t, buffer->size),
        ANSWER(CL_MEM_HOST_PTR, void *, buffer->host),
        ANSWER(CL_MEM_MAP_COUNT, cl_uint, (cl_uint)buffer->mappings.count),
        ANSWER(CL_MEM_REFERENCE_COUNT, cl_uint, buffer->object.references),
        ANSWER(CL_MEM_CONTEXT, cl_context, buffer->context),
        ANSWER(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, buffer->parent),
        ANSWER(CL_MEM_OFFSET, size_t,
               buffer->parent ? (size_t)(buffer->bytes - buffer->parent->bytes) : 0),
        ANSWER(CL_MEM_USES_SVM_POINTER, cl_bool, buffer->host == buffer->bytes),
        {CL_MEM_PROPERTIES, NULL, 0},
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

static uint8_t *mapped_bytes(cl_mem buffer)
{
    return buffer->host ? buffer->host : buffer->bytes;
}

static cl_int add_mapping(cl_mem buffer, cl_map_flags flags, struct mapping mapping)
{
    if (flags & CL_MAP_WRITE_INVALIDATE_REGION && flags & (CL_MAP_READ | CL_MAP_WRITE))
        return CL_INVALID_VALUE;
    bool writes = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
    if (buffer->flags & CL_MEM_HOST_NO_ACCESS ||
        (buffer->flags & CL_MEM_HOST_READ_ONLY && writes) ||
        (buffer->flags & CL_MEM_HOST_WRITE_ONLY && flags & CL_MAP_READ))
        return CL_INVALID_OPERATION;
    pthread_mutex_lock(&lock);
    bool ok = ARRAY_APPEND(NULL, &buffer->mappings, mapping);
    pthread_mutex_unlock(&lock);
    return ok ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* The region is empty if nothing is mapped there. */
static struct mapping take_mapping(cl_mem buffer, const void *pointer)
{
    struct mapping mapping = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = buffer->mappings.count; !mapping.region[0] && i-- > 0;)
        if (mapped_bytes(buffer) + buffer->mappings.items[i].offset == pointer) {
            mapping = buffer->mappings.items[i];
            ARRAY_REMOVE(&buffer->mappings, i);
        }
    pthread_mutex_unlock(&lock);
    return mapping;
}

/* The host's side has the same pitches. */
static cl_int copy_mapping(struct enqueue enqueue, cl_mem memory, struct mapping mapping,
                           bool is_needed)
{
    struct transfer_side device = memory_side(memory, mapping.offset), host = {device.at, NULL};
    host.at.bytes = mapped_bytes(memory) + mapping.offset;
    if (is_needed && enqueue.type == CL_COMMAND_UNMAP_MEM_OBJECT)
        fresh_note_write(device.at.bytes, object_is(memory, OBJECT_BUFFER)
                                              ? mapping.region[0]
                                              : memory->size - mapping.offset);
    mapping.region[0] = is_needed && host.at.bytes != device.at.bytes ? mapping.region[0] : 0;
    return enqueue.type == CL_COMMAND_UNMAP_MEM_OBJECT
               ? transfer_copy_box(enqueue, device, host, mapping.region)
               : transfer_copy_box(enqueue, host, device, mapping.region);
}

void *memory_map(struct enqueue enqueue, cl_mem memory, cl_map_flags flags, size_t offset,
                 const size_t region[3], cl_int *status_out)
{
    struct mapping mapping = {offset, {region[0], region[1], region[2]}, flags != CL_MAP_READ};
    cl_int status = add_mapping(memory, flags, mapping);
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    uint8_t *host = mapped_bytes(memory) + offset;
    status = copy_mapping(enqueue, memory, mapping, !(flags & CL_MAP_WRITE_INVALIDATE_REGION));
    if (status != CL_SUCCESS)
        take_mapping(memory, host);
    return object_result(status == CL_SUCCESS ? host : NULL, status, status_out);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                         const cl_event *waits, cl_event *event, cl_int *status_out)
{
    if (!object_is(buffer, OBJECT_BUFFER))
        return object_result(NULL, CL_INVALID_MEM_OBJECT, status_out);
    if (size == 0 || offset > buffer->size || size > buffer->size - offset)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    struct enqueue enqueue = {queue, CL_COMMAND_MAP_BUFFER, wait_count, waits, event, blocking};
    return memory_map(enqueue, buffer, flags, offset, (size_t[3]){size, 1, 1}, status_out);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!object_is_memory(buffer))
        return CL_INVALID_MEM_OBJECT;
    struct enqueue enqueue = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, waits, event, false};
    cl_int status = command_check_context(queue, buffer->context);
    status = status ? status : command_check(&enqueue);
    if (status != CL_SUCCESS)
        return status;
    struct mapping mapping = take_mapping(buffer, pointer);
    if (mapping.region[0] == 0)
        return CL_INVALID_VALUE;
    return copy_mapping(enqueue, buffer, mapping, mapping.writes);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event *waits, cl_event *event)
{
    if (count == 0 || !buffers ||
        flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!object_is_memory(buffers[i]))
            return CL_INVALID_MEM_OBJECT;
    struct enqueue enqueue = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, waits, event,
                              false};
    return command_submit(enqueue, (struct action){0});
}
