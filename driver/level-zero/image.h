/* Images and samplers. */
#ifndef DRIVER_LEVEL_ZERO_IMAGE_H
#define DRIVER_LEVEL_ZERO_IMAGE_H

#include "driver/level-zero/api.h"
#include "isa/image.h"

struct _ze_image_handle_t {
    struct object object;
    ze_context_handle_t context;
    /* Its texels are an allocation of device memory. */
    struct image layout;
};

struct _ze_sampler_handle_t {
    struct object object;
    struct sampler state;
};

#endif
