/* Copies and fills. Device memory is mapped in this process, so none of them involves igcdbg. */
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

static cl_int run_copy(void *data, cl_context context)
{
    (void)context;
    const struct transfer *transfer = data;
    const struct transfer_side *target = &transfer->target, *source = &transfer->source;
    /* Mapping a buffer in place comes here too. */
    if (transfer->region[0] == 0 || (target->bytes == source->bytes && !target->row_pitch))
        return CL_SUCCESS;
    for (size_t slice = 0; slice < transfer->region[2]; slice++)
        for (size_t row = 0; row < transfer->region[1]; row++)
            memmove(target->bytes + slice * target->slice_pitch + row * target->row_pitch,
                    source->bytes + slice * source->slice_pitch + row * source->row_pitch,
                    transfer->region[0]);
    return CL_SUCCESS;
}

static cl_int run_fill(void *data, cl_context context)
{
    (void)context;
    const struct transfer *transfer = data;
    uint8_t *bytes = transfer->target.bytes;
    size_t size = transfer->region[0];
    if (size)
        memcpy(bytes, transfer->pattern, transfer->pattern_size);
    for (size_t done = transfer->pattern_size; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
    return CL_SUCCESS;
}

static void release_buffers(void *data)
{
    const struct transfer *transfer = data;
    clReleaseMemObject(transfer->target.buffer);
    clReleaseMemObject(transfer->source.buffer);
}

static cl_int submit(struct order order, struct transfer *transfer)
{
    clRetainMemObject(transfer->target.buffer);
    clRetainMemObject(transfer->source.buffer);
    return command_submit(order, (struct action){transfer->pattern_size ? run_fill : run_copy,
                                                 release_buffers, transfer, sizeof *transfer});
}

cl_int transfer_copy(struct order order, struct transfer_side target, struct transfer_side source,
                     size_t size)
{
    if (size && (!target.bytes || !source.bytes))
        return CL_INVALID_VALUE;
    return submit(order, &(struct transfer){target, source, .region = {size, 1, 1}});
}

cl_int transfer_fill(struct order order, struct transfer_side target, const void *pattern,
                     size_t pattern_size, size_t size)
{
    if ((size && !target.bytes) || !pattern || __builtin_popcountll(pattern_size) != 1 ||
        pattern_size > MAX_PATTERN_SIZE || (size & (pattern_size - 1)))
        return CL_INVALID_VALUE;
    struct transfer transfer = {target, .region = {size, 1, 1}, .pattern_size = pattern_size};
    memcpy(transfer.pattern, pattern, pattern_size);
    return submit(order, &transfer);
}

/* Moves a side to a box within its buffer, or within host memory if it has none, and fills in
 * pitches that were left at 0. */
static bool place_box(struct transfer_side *side, const size_t origin[3], const size_t region[3])
{
    if (!origin || (!side->buffer && !side->bytes))
        return false;
    /* Below this, the sums here cannot overflow 128 bits. */
    for (size_t i = 0; i < 3; i++)
        if ((origin[i] | region[i] | side->row_pitch | side->slice_pitch) >> 40)
            return false;
    __uint128_t row = side->row_pitch ? side->row_pitch : region[0];
    __uint128_t slice = side->slice_pitch ? side->slice_pitch : row * region[1];
    __uint128_t first = origin[0] + origin[1] * row + origin[2] * slice;
    __uint128_t end = first + region[0] + (region[1] - 1) * row + (region[2] - 1) * slice;
    if (row < region[0] || slice < row * region[1] ||
        end > (side->buffer ? side->buffer->size : SIZE_MAX))
        return false;
    side->bytes = (side->buffer ? side->buffer->bytes : side->bytes) + (size_t)first;
    side->row_pitch = (size_t)row;
    side->slice_pitch = (size_t)slice;
    return true;
}

static cl_int copy_box(struct order order, struct transfer_side target,
                       const size_t target_origin[3], struct transfer_side source,
                       const size_t source_origin[3], const size_t region[3])
{
    if (!region || !region[1] || !region[2] || !place_box(&target, target_origin, region) ||
        !place_box(&source, source_origin, region))
        return CL_INVALID_VALUE;
    if (target.buffer && source.buffer && region[1] == 1 && region[2] == 1 &&
        target.bytes < source.bytes + region[0] && source.bytes < target.bytes + region[0])
        return CL_MEM_COPY_OVERLAP;
    return submit(order,
                  &(struct transfer){target, source, .region = {region[0], region[1], region[2]}});
}

static cl_int read_box(struct order order, struct transfer_side host, const size_t host_origin[3],
                       struct transfer_side device, const size_t origin[3], const size_t region[3])
{
    if (!object_is(device.buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (device.buffer->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_OPERATION;
    return copy_box(order, host, host_origin, device, origin, region);
}

static cl_int write_box(struct order order, struct transfer_side device, const size_t origin[3],
                        struct transfer_side host, const size_t host_origin[3],
                        const size_t region[3])
{
    if (!object_is(device.buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    if (device.buffer->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_OPERATION;
    return copy_box(order, device, origin, host, host_origin, region);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, cl_uint wait_count, const cl_event *waits,
                           cl_event *event)
{
    struct order order = {queue, CL_COMMAND_READ_BUFFER, wait_count, waits, event, blocking};
    return read_box(order, (struct transfer_side){.bytes = host}, (size_t[3]){0},
                    (struct transfer_side){.buffer = buffer}, (size_t[3]){offset},
                    (size_t[3]){size, 1, 1});
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, cl_uint wait_count,
                            const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_WRITE_BUFFER, wait_count, waits, event, blocking};
    return write_box(order, (struct transfer_side){.buffer = buffer}, (size_t[3]){offset},
                     (struct transfer_side){.bytes = (uint8_t *)host}, (size_t[3]){0},
                     (size_t[3]){size, 1, 1});
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size,
                           cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!object_is(source, OBJECT_BUFFER) || !object_is(target, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    struct order order = {queue, CL_COMMAND_COPY_BUFFER, wait_count, waits, event, false};
    return copy_box(order, (struct transfer_side){.buffer = target}, (size_t[3]){target_offset},
                    (struct transfer_side){.buffer = source}, (size_t[3]){source_offset},
                    (size_t[3]){size, 1, 1});
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *host,
                               cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_READ_BUFFER_RECT, wait_count, waits, event, blocking};
    struct transfer_side target = {host, NULL, host_row_pitch, host_slice_pitch};
    struct transfer_side source = {NULL, buffer, row_pitch, slice_pitch};
    return read_box(order, target, host_origin, source, origin, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct order order = {queue, CL_COMMAND_WRITE_BUFFER_RECT, wait_count, waits, event, blocking};
    struct transfer_side target = {NULL, buffer, row_pitch, slice_pitch};
    struct transfer_side source = {(uint8_t *)host, NULL, host_row_pitch, host_slice_pitch};
    return write_box(order, target, origin, source, host_origin, region);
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
    struct order order = {queue, CL_COMMAND_COPY_BUFFER_RECT, wait_count, waits, event, false};
    struct transfer_side to = {NULL, target, target_row_pitch, target_slice_pitch};
    struct transfer_side from = {NULL, source, source_row_pitch, source_slice_pitch};
    return copy_box(order, to, target_origin, from, source_origin, region);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    if (!object_is(buffer, OBJECT_BUFFER))
        return CL_INVALID_MEM_OBJECT;
    struct transfer_side target = {.buffer = buffer};
    if (!place_box(&target, (size_t[3]){offset}, (size_t[3]){size, 1, 1}) ||
        (pattern_size && offset % pattern_size))
        return CL_INVALID_VALUE;
    struct order order = {queue, CL_COMMAND_FILL_BUFFER, wait_count, waits, event, false};
    return transfer_fill(order, target, pattern, pattern_size, size);
}
