/* Makes images, and answers questions about them. */
#include "driver/opencl/image.h"

#define MEMORY_FLAGS (MEMORY_KERNEL_ACCESS | MEMORY_HOST_ACCESS | MEMORY_HOST_POINTER)
/* Larger than any allocation. */
#define MAX_PITCH (UINT64_C(1) << 38)

/* An image that is being made. */
struct plan {
    const cl_image_desc *description;
    cl_mem_flags flags;
    void *host;
    struct image layout;
    size_t texel_size, size;
};

cl_int image_check_context(cl_context context)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (connection_gpu()->has_images)
        return CL_SUCCESS;
    message_print("%s has no images or samplers, like the real GPU; use --device dg2",
                  connection_gpu()->name);
    return CL_INVALID_OPERATION;
}

static cl_int plan_extent(struct plan *plan, const struct image_kind *kind)
{
    const cl_image_desc *description = plan->description;
    size_t extent[] = {description->image_width, description->image_height,
                       description->image_depth};
    if (kind->is_array)
        extent[kind->axes - 1] = description->image_array_size;
    for (size_t i = 0; i < 3; i++) {
        size_t texels = i < kind->axes ? extent[i] : 1;
        if (texels == 0 || texels > kind->max_extent[i])
            return texels ? CL_INVALID_IMAGE_SIZE : CL_INVALID_IMAGE_DESCRIPTOR;
        plan->layout.extent[i] = (uint32_t)texels;
    }
    return CL_SUCCESS;
}

/* The image keeps the pitches of the memory that it is made from. The layers of a 1-D array are
 * OpenCL's slices, and the rows of the layout. */
static cl_int plan_pitches(struct plan *plan, const struct image_kind *kind)
{
    const cl_image_desc *description = plan->description;
    const uint32_t *extent = plan->layout.extent;
    size_t row = description->image_row_pitch, least = extent[0] * plan->texel_size;
    size_t slice = kind->axes == 3 || kind->is_array ? description->image_slice_pitch : 0;
    if ((row | slice) >= MAX_PITCH || ((row || slice) && !plan->host && !description->mem_object))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    row = row ? row : least;
    size_t rows = kind->type == IMAGE_1D_ARRAY ? 1 : extent[1];
    slice = slice ? slice : row * rows;
    if (row < least || row % plan->texel_size || slice < row * rows || slice % plan->texel_size)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    plan->layout.pitch[0] = kind->type == IMAGE_1D_ARRAY ? slice : row;
    plan->layout.pitch[1] = kind->type == IMAGE_1D_ARRAY ? slice * extent[1] : slice;
    plan->size = plan->layout.pitch[1] * extent[2];
    return plan->size > MEMORY_MAX_ALLOCATION ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
}

static cl_int check_buffer(const struct plan *plan, cl_mem buffer)
{
    if (plan->layout.type == IMAGE_1D_BUFFER)
        return plan->size > buffer->size ? CL_INVALID_IMAGE_DESCRIPTOR : CL_SUCCESS;
    if (plan->layout.type != IMAGE_2D)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    /* Intel's driver counts both alignments in bytes, which allows more than the standard. */
    bool fits = plan->description->image_row_pitch % IMAGE_PITCH_ALIGNMENT == 0 &&
                (uintptr_t)buffer->host % IMAGE_BASE_ALIGNMENT == 0 && plan->size <= buffer->size;
    return fits ? CL_SUCCESS : CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
}

/* A 2-D image may be a view of another, with another order of the same channels. */
static cl_int check_view(struct plan *plan, cl_mem original)
{
    struct image *layout = &plan->layout;
    if (layout->type != IMAGE_2D || original->layout.type != IMAGE_2D)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (memcmp(layout->extent, original->layout.extent, sizeof layout->extent) != 0 ||
        layout->channel_type != original->layout.channel_type ||
        plan->texel_size != image_format(original).size)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    memcpy(layout->pitch, original->layout.pitch, sizeof layout->pitch);
    plan->size = original->size;
    return CL_SUCCESS;
}

static cl_int check_parent(struct plan *plan, cl_context context)
{
    cl_mem parent = plan->description->mem_object;
    if (!parent)
        return plan->layout.type == IMAGE_1D_BUFFER ? CL_INVALID_IMAGE_DESCRIPTOR : CL_SUCCESS;
    if (parent->context != context)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    return object_is(parent, OBJECT_IMAGE) ? check_view(plan, parent) : check_buffer(plan, parent);
}

static cl_int plan_flags(struct plan *plan)
{
    cl_mem parent = plan->description->mem_object;
    if (plan->flags & ~(MEMORY_FLAGS | CL_MEM_KERNEL_READ_AND_WRITE) ||
        !memory_flags_agree(plan->flags))
        return CL_INVALID_VALUE;
    if (parent && !object_is_memory(parent))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (parent && !memory_flags_fit(plan->flags, parent))
        return CL_INVALID_VALUE;
    if (!plan->host != !(plan->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_HOST_PTR;
    plan->flags = parent ? memory_inherit_flags(plan->flags, parent) : plan->flags;
    return CL_SUCCESS;
}

static cl_int make_plan(struct plan *plan, cl_context context, const cl_image_format *format)
{
    const cl_image_desc *description = plan->description;
    const struct image_kind *kind = description ? image_kind_find(description->image_type) : NULL;
    if (!kind || description->num_mip_levels > 1 || description->num_samples)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    cl_int status = plan_flags(plan);
    status = status ? status : image_check_format(format, plan->flags, kind->type);
    if (status != CL_SUCCESS)
        return status;
    plan->layout = (struct image){.type = kind->type,
                                  .order = format->image_channel_order,
                                  .channel_type = format->image_channel_data_type};
    plan->texel_size = texel_format_find(plan->layout.order, plan->layout.channel_type).size;
    status = plan_extent(plan, kind);
    status = status ? status : plan_pitches(plan, kind);
    return status ? status : check_parent(plan, context);
}

/* The host's memory may end with the last texel, before the padding of the last row. */
static cl_mem create_image(cl_context context, const struct plan *plan, cl_int *status_out)
{
    cl_mem image = memory_create(OBJECT_IMAGE, context, plan->flags, plan->size, status_out);
    cl_mem parent = plan->description->mem_object;
    if (image && parent)
        memory_share(image, parent, 0);
    else if (!image || !memory_provide(image, plan->host, image_span(&plan->layout), status_out))
        return NULL;
    image->layout = plan->layout;
    image->layout.address = (uintptr_t)image->bytes;
    return image;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, cl_int *status_out)
{
    struct plan plan = {description, flags, .host = host};
    cl_int status = image_check_context(context);
    status = status ? status : make_plan(&plan, context, format);
    return status ? object_result(NULL, status, status_out)
                  : create_image(context, &plan, status_out);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *description, void *host, cl_int *status_out)
{
    if (properties && properties[0])
        return object_result(NULL, CL_INVALID_PROPERTY, status_out);
    return clCreateImage(context, flags, format, description, host, status_out);
}

/* OpenCL 1.1 had no descriptor, and one code for all that can be wrong in it. */
static cl_mem create_as_of_old(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, cl_image_desc description, void *host,
                               cl_int *status_out)
{
    cl_int status;
    cl_mem image = clCreateImage(context, flags, format, &description, host, &status);
    return object_result(
        image, status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status, status_out);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host,
                       cl_int *status_out)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height,
                                 .image_row_pitch = row_pitch};
    return create_as_of_old(context, flags, format, description, host, status_out);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host, cl_int *status_out)
{
    cl_image_desc description = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    return create_as_of_old(context, flags, format, description, host, status_out);
}

size_t image_slice_pitch(cl_mem image)
{
    const struct image_kind *kind = image_kind_find(image->layout.type);
    return kind->axes == 3 || kind->is_array ? image->layout.pitch[kind->axes - 2] : 0;
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t room, void *value, size_t *size)
{
    if (!object_is(image, OBJECT_IMAGE))
        return CL_INVALID_MEM_OBJECT;
    const struct image *layout = &image->layout;
    const struct image_kind *kind = image_kind_find(layout->type);
    unsigned dimensions = kind->axes - kind->is_array;
    const struct answer answers[] = {
        {CL_IMAGE_FORMAT, &(cl_image_format){layout->order, layout->channel_type},
         sizeof(cl_image_format)},
        ANSWER(CL_IMAGE_ELEMENT_SIZE, size_t, image_format(image).size),
        ANSWER(CL_IMAGE_ROW_PITCH, size_t, layout->pitch[0]),
        ANSWER(CL_IMAGE_SLICE_PITCH, size_t, image_slice_pitch(image)),
        ANSWER(CL_IMAGE_WIDTH, size_t, layout->extent[0]),
        ANSWER(CL_IMAGE_HEIGHT, size_t, dimensions > 1 ? layout->extent[1] : 0),
        ANSWER(CL_IMAGE_DEPTH, size_t, dimensions > 2 ? layout->extent[2] : 0),
        ANSWER(CL_IMAGE_ARRAY_SIZE, size_t, kind->is_array ? layout->extent[dimensions] : 0),
        ANSWER(CL_IMAGE_BUFFER, cl_mem,
               object_is(image->parent, OBJECT_BUFFER) ? image->parent : NULL),
        ANSWER(CL_IMAGE_NUM_MIP_LEVELS, cl_uint, 0),
        ANSWER(CL_IMAGE_NUM_SAMPLES, cl_uint, 0),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}
