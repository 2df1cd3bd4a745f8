/* Commands that copy and fill. */
#include <string.h>

#include "driver/opencl/memory.h"

#define MAX_PATTERN_SIZE 128

struct transfer {
    struct transfer_side target, source;
    /* Bytes, rows and slices. */
    size_t region[3];
    uint8_t pattern[MAX_PATTERN_SIZE];
    size_t pattern_size;
};

static cl_int run_transfer(void *data, cl_context context)
{
    (void)context;
    const struct transfer *transfer = data;
    const struct strided *target = &transfer->target.at;
    const size_t *region = transfer->region;
    if (!transfer->pattern_size)
        memory_copy(*target, transfer->source.at, region);
    for (size_t row = 0; transfer->pattern_size && row < region[1] * region[2]; row++)
        memory_fill(target->bytes + row / region[1] * target->slice_pitch +
                        row % region[1] * target->row_pitch,
                    region[0], transfer->pattern, transfer->pattern_size);
    return CL_SUCCESS;
}

static void release_buffers(void *data)
{
    const struct transfer *transfer = data;
    clReleaseMemObject(transfer->target.buffer);
    clReleaseMemObject(transfer->source.buffer);
}

static bool transfer_uses(const void *data, struct allocation allocation)
{
    const struct transfer *transfer = data;
    return (uintptr_t)transfer->target.at.bytes - allocation.address < allocation.size ||
           (uintptr_t)transfer->source.at.bytes - allocation.address < allocation.size;
}

static cl_int check_context(cl_command_queue queue, cl_mem buffer)
{
    return buffer ? command_check_context(queue, buffer->context) : CL_SUCCESS;
}

static cl_int submit(struct enqueue enqueue, struct transfer *transfer)
{
    cl_int status = check_context(enqueue.queue, transfer->target.buffer);
    if (status == CL_SUCCESS)
        status = check_context(enqueue.queue, transfer->source.buffer);
    if (status != CL_SUCCESS)
        return status;
    clRetainMemObject(transfer->target.buffer);
    clRetainMemObject(transfer->source.buffer);
    return command_submit(enqueue, (struct action){run_transfer, release_buffers, transfer,
                                                   sizeof *transfer, transfer_uses});
}

cl_int transfer_copy_box(struct enqueue enqueue, struct transfer_side target,
                         struct transfer_side source, const size_t region[3])
{
    return submit(enqueue,
                  &(struct transfer){target, source, .region = {region[0], region[1], region[2]}});
}

cl_int transfer_fill_box(struct enqueue enqueue, struct transfer_side target, const void *pattern,
                         size_t pattern_size, const size_t region[3])
{
    struct transfer transfer = {target, .region = {region[0], region[1], region[2]},
                                .pattern_size = pattern_size};
    memcpy(transfer.pattern, pattern, pattern_size);
    return submit(enqueue, &transfer);
}

cl_int transfer_copy(struct enqueue enqueue, struct transfer_side target,
                     struct transfer_side source, size_t size)
{
    if (size && (!target.at.bytes || !source.at.bytes))
        return CL_INVALID_VALUE;
    return submit(enqueue, &(struct transfer){target, source, .region = {size, 1, 1}});
}

cl_int transfer_fill(struct enqueue enqueue, struct transfer_side target, const void *pattern,
                     size_t pattern_size, size_t size)
{
    if ((size && !target.at.bytes) || !pattern || __builtin_popcountll(pattern_size) != 1 ||
        pattern_size > MAX_PATTERN_SIZE || (size & (pattern_size - 1)))
        return CL_INVALID_VALUE;
    return transfer_fill_box(enqueue, target, pattern, pattern_size, (size_t[3]){size, 1, 1});
}

/* Moves a side to a region within its buffer, or within host memory if it has none. */
static bool place_box(struct transfer_side *side, const size_t origin[3], const size_t region[3])
{
    if (side->buffer)
        side->at.bytes = side->buffer->bytes;
    return origin && side->at.bytes &&
           memory_locate(&side->at, side->buffer ? side->buffer->size : SIZE_MAX, origin, region);
}

static cl_int copy_box(struct enqueue enqueue, struct transfer_side target,
                       const size_t target_origin[3], struct transfer_side source,
                       const size_t source_origin[3], const size_t region[3])
{
    if (!region || !region[1] || !region[2] || !place_box(&target, target_origin, region) ||
        !place_box(&source, source_origin, region))
        return CL_INVALID_VALUE;
    if (target.buffer && source.buffer && memory_overlaps(target.at, source.at, region))
        return CL_MEM_COPY_OVERLAP;
    return transfer_copy_box(enqueue, target, source, region);
}

/* `forbidding` is the flag, besides CL_MEM_HOST_NO_ACCESS, that keeps the host from this access. */
static cl_int check_host_access(cl_mem buffer, cl_mem_flags forbidding)
{
    if (!object_is(buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    return buffer->flags & (forbidding | CL_MEM_HOST_NO_ACCESS) ? CL_INVALID_OPERATION : CL_SUCCESS;
}

static cl_int copy_range(struct enqueue enqueue, struct transfer_side target, size_t target_offset,
                         struct transfer_side source, size_t source_offset, size_t size)
{
    return copy_box(enqueue, target, (size_t[3]){target_offset}, source, (size_t[3]){source_offset},
                    (size_t[3]){size, 1, 1});
}

static struct transfer_side in_buffer(cl_mem buffer)
{
    return (struct transfer_side){.buffer = buffer};
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                           cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_READ_BUFFER, wait_count, waits, event, blocking};
    cl_int status = check_host_access(buffer, CL_MEM_HOST_WRITE_ONLY);
    return status ? status
                  : copy_range(enqueue, transfer_host(host), 0, in_buffer(buffer), offset, size);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_WRITE_BUFFER, wait_count, waits, event, blocking};
    cl_int status = check_host_access(buffer, CL_MEM_HOST_READ_ONLY);
    return status ? status
                  : copy_range(enqueue, in_buffer(buffer), offset, transfer_host(host), 0, size);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size,
                           cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!object_is(source, OBJECT_BUFFER) || !object_is(target, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_BUFFER, wait_count, waits, event, false};
    return copy_range(enqueue, in_buffer(target), target_offset, in_buffer(source), source_offset,
                      size);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *host,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue,   CL_COMMAND_READ_BUFFER_RECT, wait_count, waits, event,
                              blocking};
    struct transfer_side target = {{host, host_row_pitch, host_slice_pitch}, NULL};
    struct transfer_side source = {{NULL, row_pitch, slice_pitch}, buffer};
    cl_int status = check_host_access(buffer, CL_MEM_HOST_WRITE_ONLY);
    return status ? status : copy_box(enqueue, target, host_origin, source, origin, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue,   CL_COMMAND_WRITE_BUFFER_RECT, wait_count, waits, event,
                              blocking};
    struct transfer_side target = {{NULL, row_pitch, slice_pitch}, buffer};
    struct transfer_side source = {{(uint8_t *)host, host_row_pitch, host_slice_pitch}, NULL};
    cl_int status = check_host_access(buffer, CL_MEM_HOST_READ_ONLY);
    return status ? status : copy_box(enqueue, target, origin, source, host_origin, region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t *source_origin, const size_t *target_origin,
                               const size_t *region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t target_row_pitch,
                               size_t target_slice_pitch, cl_uint wait_count, const cl_event *waits,
                               cl_event *event)
{
    if (!object_is(source, OBJECT_BUFFER) || !object_is(target, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_BUFFER_RECT, wait_count, waits, event, false};
    struct transfer_side to = {{NULL, target_row_pitch, target_slice_pitch}, target};
    struct transfer_side from = {{NULL, source_row_pitch, source_slice_pitch}, source};
    return copy_box(enqueue, to, target_origin, from, source_origin, region);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    if (!object_is(buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    struct transfer_side target = in_buffer(buffer);
    if (!place_box(&target, (size_t[3]){offset}, (size_t[3]){size, 1, 1}) ||
        (pattern_size && offset % pattern_size))
        return CL_INVALID_VALUE;
    struct enqueue enqueue = {queue, CL_COMMAND_FILL_BUFFER, wait_count, waits, event, false};
    return transfer_fill(enqueue, target, pattern, pattern_size, size);
}
