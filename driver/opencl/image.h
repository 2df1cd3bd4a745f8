/* Images and samplers. An image is a cl_mem whose bytes have a layout. */
#ifndef DRIVER_OPENCL_IMAGE_H
#define DRIVER_OPENCL_IMAGE_H

#include "driver/opencl/memory.h"

/* Of an image that is made from a buffer, for its rows and its host pointer. */
#define IMAGE_PITCH_ALIGNMENT 4
#define IMAGE_BASE_ALIGNMENT 4

struct _cl_sampler {
    struct object object;
    cl_context context;
    struct sampler state;
    struct buffer properties;
};

/* CL_SUCCESS if it is a context, and its GPU has images. */
cl_int image_check_context(cl_context context);
/* CL_SUCCESS if OpenCL knows the format, and the device has it for such an image. */
cl_int image_check_format(const cl_image_format *format, cl_mem_flags flags,
                          cl_mem_object_type type);

static inline struct texel_format image_format(cl_mem image)
{
    return texel_format_find(image->layout.order, image->layout.channel_type);
}

/* As OpenCL has it: 0 for an image of one slice. */
size_t image_slice_pitch(cl_mem image);

#endif
