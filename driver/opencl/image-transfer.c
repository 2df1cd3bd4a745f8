/* Commands that copy, fill and map a box of an image's texels. */
#include "driver/opencl/image.h"

/* A box in an image. `region` counts bytes, rows and slices. */
struct box {
    struct transfer_side side;
    size_t region[3];
};

/* The host is denied by CL_MEM_HOST_NO_ACCESS and by `forbidding`, unless that is 0. */
static cl_int find_box(struct box *box, cl_mem image, const size_t *origin, const size_t *region,
                       cl_mem_flags forbidding)
{
    if (!object_is(image, OBJECT_IMAGE))
        return CL_INVALID_MEM_OBJECT;
    if (!origin || !region)
        return CL_INVALID_VALUE;
    const uint32_t *extent = image->layout.extent;
    for (size_t i = 0; i < 3; i++)
        if (region[i] == 0 || origin[i] > extent[i] || region[i] > extent[i] - origin[i])
            return CL_INVALID_VALUE;
    if (forbidding && image->flags & (forbidding | CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_OPERATION;
    size_t texel_size = image_format(image).size;
    *box = (struct box){memory_side(image, 0), {region[0] * texel_size, region[1], region[2]}};
    struct strided *at = &box->side.at;
    at->bytes += origin[0] * texel_size + origin[1] * at->row_pitch + origin[2] * at->slice_pitch;
    return CL_SUCCESS;
}

static bool place_host(struct transfer_side *host, const struct box *box)
{
    struct strided *at = &host->at;
    image_adapt_pitches(&box->side.buffer->layout, &at->row_pitch, &at->slice_pitch);
    return at->bytes && memory_locate(at, SIZE_MAX, (size_t[3]){0}, box->region);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *bytes, cl_uint wait_count,
                          const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_READ_IMAGE, wait_count, waits, event, blocking};
    struct transfer_side host = {{bytes, row_pitch, slice_pitch}, NULL};
    struct box box;
    cl_int status = find_box(&box, image, origin, region, CL_MEM_HOST_WRITE_ONLY);
    if (status != CL_SUCCESS)
        return status;
    return place_host(&host, &box) ? transfer_copy_box(enqueue, host, box.side, box.region)
                                   : CL_INVALID_VALUE;
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                           const size_t *origin, const size_t *region, size_t row_pitch,
                           size_t slice_pitch, const void *bytes, cl_uint wait_count,
                           const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_WRITE_IMAGE, wait_count, waits, event, blocking};
    struct transfer_side host = {{(uint8_t *)bytes, row_pitch, slice_pitch}, NULL};
    struct box box;
    cl_int status = find_box(&box, image, origin, region, CL_MEM_HOST_READ_ONLY);
    if (status != CL_SUCCESS)
        return status;
    return place_host(&host, &box) ? transfer_copy_box(enqueue, box.side, host, box.region)
                                   : CL_INVALID_VALUE;
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
                          const size_t *source_origin, const size_t *target_origin,
                          const size_t *region, cl_uint wait_count, const cl_event *waits,
                          cl_event *event)
{
    if (!object_is(source, OBJECT_IMAGE) || !object_is(target, OBJECT_IMAGE))
        return CL_INVALID_MEM_OBJECT;
    if (source->layout.order != target->layout.order ||
        source->layout.channel_type != target->layout.channel_type)
        return CL_IMAGE_FORMAT_MISMATCH;
    struct box from, to;
    if (find_box(&from, source, source_origin, region, 0) != CL_SUCCESS ||
        find_box(&to, target, target_origin, region, 0) != CL_SUCCESS)
        return CL_INVALID_VALUE;
    if (memory_overlaps(to.side.at, from.side.at, to.region))
        return CL_MEM_COPY_OVERLAP;
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_IMAGE, wait_count, waits, event, false};
    return transfer_copy_box(enqueue, to.side, from.side, to.region);
}

/* In the buffer, the texels lie packed from `offset` on. */
static cl_int copy_with_buffer(struct enqueue enqueue, cl_mem image, const size_t *origin,
                               const size_t *region, cl_mem buffer, size_t offset)
{
    struct box box;
    cl_int status = object_is(buffer, OBJECT_BUFFER) ? find_box(&box, image, origin, region, 0)
                                                     : CL_INVALID_MEM_OBJECT;
    if (status != CL_SUCCESS)
        return status;
    struct transfer_side packed = {.at.bytes = buffer->bytes, .buffer = buffer};
    if (!memory_locate(&packed.at, buffer->size, (size_t[3]){offset}, box.region))
        return CL_INVALID_VALUE;
    return enqueue.type == CL_COMMAND_COPY_IMAGE_TO_BUFFER
               ? transfer_copy_box(enqueue, packed, box.side, box.region)
               : transfer_copy_box(enqueue, box.side, packed, box.region);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset,
                                  cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, wait_count, waits, event,
                              false};
    return copy_with_buffer(enqueue, image, origin, region, buffer, offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, waits, event,
                              false};
    return copy_with_buffer(enqueue, image, origin, region, buffer, offset);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *fill,
                          const size_t *origin, const size_t *region, cl_uint wait_count,
                          const cl_event *waits, cl_event *event)
{
    struct box box;
    cl_int status = find_box(&box, image, origin, region, 0);
    if (status != CL_SUCCESS || !fill)
        return status ? status : CL_INVALID_VALUE;
    struct texel_format format = image_format(image);
    union colour colour = {0};
    memcpy(&colour, fill, image->layout.order == CL_DEPTH ? sizeof(float) : sizeof colour);
    uint8_t texel[TEXEL_MAX_SIZE];
    texel_encode(&format, &colour, texel);
    struct enqueue enqueue = {queue, CL_COMMAND_FILL_IMAGE, wait_count, waits, event, false};
    return transfer_fill_box(enqueue, box.side, texel, format.size, box.region);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, cl_uint wait_count, const cl_event *waits,
                        cl_event *event, cl_int *status_out)
{
    struct box box;
    cl_int status = find_box(&box, image, origin, region, 0);
    if (status == CL_SUCCESS && (!row_pitch || (!slice_pitch && image_slice_pitch(image))))
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    *row_pitch = image->layout.pitch[0];
    if (slice_pitch)
        *slice_pitch = image_slice_pitch(image);
    struct enqueue enqueue = {queue, CL_COMMAND_MAP_IMAGE, wait_count, waits, event, blocking};
    return memory_map(enqueue, image, flags, (size_t)(box.side.at.bytes - image->bytes), box.region,
                      status_out);
}
