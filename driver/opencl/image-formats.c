/* Which formats of images the device has: those of Intel's driver, but for its YUV and stencil
 * formats. */
#include "driver/opencl/image.h"

#define TYPE(name) (1U << (CL_##name - CL_SNORM_INT8))
#define UNSIGNED_REALS (TYPE(UNORM_INT8) | TYPE(UNORM_INT16) | TYPE(HALF_FLOAT) | TYPE(FLOAT))
#define REALS (UNSIGNED_REALS | TYPE(SNORM_INT8) | TYPE(SNORM_INT16))
#define BYTES (TYPE(UNORM_INT8) | TYPE(SNORM_INT8) | TYPE(SIGNED_INT8) | TYPE(UNSIGNED_INT8))
#define PLAIN                                                                                      \
    (REALS | TYPE(SIGNED_INT8) | TYPE(UNSIGNED_INT8) | TYPE(SIGNED_INT16) | TYPE(SIGNED_INT32) |   \
     TYPE(UNSIGNED_INT16) | TYPE(UNSIGNED_INT32))
#define PACKED (TYPE(UNORM_SHORT_565) | TYPE(UNORM_SHORT_555) | TYPE(UNORM_INT_101010))
#define DEPTHS (TYPE(UNORM_INT16) | TYPE(FLOAT))

/* Each has a mask of channel types: those that OpenCL allows, those that a kernel can read, and
 * those that it can write too. */
static const struct order {
    cl_channel_order order;
    uint32_t valid, readable, writable;
} orders[] = {
    {CL_RGBA, PLAIN | TYPE(UNORM_INT_101010_2), PLAIN, PLAIN},
    {CL_BGRA, BYTES, TYPE(UNORM_INT8), TYPE(UNORM_INT8)},
    {CL_R, PLAIN, PLAIN, PLAIN},
    {CL_RG, PLAIN, PLAIN, PLAIN},
    {CL_A, PLAIN, UNSIGNED_REALS, TYPE(UNORM_INT8)},
    {CL_INTENSITY, REALS, UNSIGNED_REALS, 0},
    {CL_LUMINANCE, REALS, UNSIGNED_REALS, 0},
    {CL_sRGBA, TYPE(UNORM_INT8), TYPE(UNORM_INT8), 0},
    {CL_sBGRA, TYPE(UNORM_INT8), TYPE(UNORM_INT8), 0},
    {CL_DEPTH, DEPTHS, DEPTHS, DEPTHS},
    {CL_RA, .valid = PLAIN},
    {CL_Rx, .valid = PLAIN},
    {CL_RGx, .valid = PLAIN},
    {CL_RGB, .valid = PACKED},
    {CL_RGBx, .valid = PACKED},
    {CL_ARGB, .valid = BYTES},
    {CL_ABGR, .valid = BYTES},
    {CL_sRGB, .valid = TYPE(UNORM_INT8)},
    {CL_sRGBx, .valid = TYPE(UNORM_INT8)},
};

static uint32_t supported_types(const struct order *order, cl_mem_flags flags,
                                cl_mem_object_type type)
{
    bool is_2d = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    if (!connection_gpu()->has_images || (order->order == CL_DEPTH && !is_2d))
        return 0;
    return flags & CL_MEM_READ_ONLY ? order->readable : order->writable;
}

cl_int image_check_format(const cl_image_format *format, cl_mem_flags flags,
                          cl_mem_object_type type)
{
    uint32_t number = format ? format->image_channel_data_type - CL_SNORM_INT8 : UINT32_MAX;
    for (size_t i = 0; number < 32 && i < COUNT_OF(orders); i++)
        if (orders[i].order == format->image_channel_order && orders[i].valid >> number & 1)
            return supported_types(&orders[i], flags, type) >> number & 1
                       ? CL_SUCCESS
                       : CL_IMAGE_FORMAT_NOT_SUPPORTED;
    return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!image_kind_find(type) || !memory_flags_agree(flags) || (formats && room == 0))
        return CL_INVALID_VALUE;
    cl_uint count = 0;
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        for (uint32_t left = supported_types(&orders[i], flags, type); left;
             left &= left - 1, count++)
            if (formats && count < room)
                formats[count] = (cl_image_format){orders[i].order,
                                                   CL_SNORM_INT8 + (cl_uint)__builtin_ctz(left)};
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}
