/* Makes images and samplers. */
#include "driver/level-zero/image.h"

/* What a component reads as: the number of a channel in memory, or one of these. */
enum {
    READS_ZERO = ZE_IMAGE_FORMAT_SWIZZLE_0,
    READS_ONE = ZE_IMAGE_FORMAT_SWIZZLE_1,
};

static unsigned lacking(unsigned component)
{
    return component == ZE_IMAGE_FORMAT_SWIZZLE_A ? READS_ONE : READS_ZERO;
}

/* Level Zero has a swizzle where OpenCL has a channel order. */
static bool has_swizzle(const struct channel_order *order, const ze_image_format_t *format)
{
    const unsigned swizzle[] = {format->x, format->y, format->z, format->w};
    for (unsigned i = 0; i < 4; i++) {
        bool is_lacking = swizzle[i] >= order->count && swizzle[i] < READS_ZERO;
        unsigned wanted = is_lacking ? lacking(swizzle[i]) : swizzle[i];
        unsigned offered = order->channels[i] < 0 ? lacking(i) : (unsigned)order->channels[i];
        if (wanted != offered && wanted != ZE_IMAGE_FORMAT_SWIZZLE_X)
            return false;
    }
    return true;
}

static struct texel_format find_format(const ze_image_format_t *format)
{
    /* From ZE_IMAGE_FORMAT_LAYOUT_8 to ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32. */
    static const struct {
        unsigned count, size;
    } layouts[] = {{1, 1}, {1, 2}, {1, 4}, {2, 1}, {4, 1}, {2, 2}, {4, 2}, {2, 4}, {4, 4}};
    static const enum channel_encoding encodings[] = {ENCODING_UINT, ENCODING_SINT, ENCODING_UNORM,
                                                      ENCODING_SNORM, ENCODING_FLOAT};
    const struct channel_order *order = channel_orders;
    const struct channel_type *type = channel_types;
    if (format->layout >= COUNT_OF(layouts) || format->type >= COUNT_OF(encodings))
        return texel_format_find(0, 0);
    while (order->code &&
           (order->count != layouts[format->layout].count || !has_swizzle(order, format)))
        order++;
    while (type->code && (type->size != layouts[format->layout].size ||
                          type->encoding != encodings[format->type]))
        type++;
    return texel_format_find(order->code, type->code);
}

static ze_result_t lay_out(struct image *layout, const ze_image_desc_t *desc)
{
    static const enum image_type types[] = {IMAGE_1D,       IMAGE_1D_ARRAY, IMAGE_2D,
                                            IMAGE_2D_ARRAY, IMAGE_3D,       IMAGE_1D_BUFFER};
    REQUIRE(connection_gpu()->has_images, UNSUPPORTED_FEATURE);
    REQUIRE_POINTER(desc);
    REQUIRE(!desc->pNext && desc->miplevels <= 1, UNSUPPORTED_FEATURE);
    REQUIRE(desc->type < COUNT_OF(types), INVALID_ENUMERATION);
    const struct image_kind *kind = image_kind_find(types[desc->type]);
    struct texel_format format = find_format(&desc->format);
    REQUIRE(format.size, UNSUPPORTED_IMAGE_FORMAT);
    *layout = (struct image){
        .type = kind->type, .order = format.order->code, .channel_type = format.type->code};
    uint64_t extent[] = {desc->width, desc->height, desc->depth};
    if (kind->is_array)
        extent[kind->axes - 1] = desc->arraylevels;
    for (size_t i = 0; i < 3; i++) {
        uint64_t texels = i < kind->axes ? extent[i] : 1;
        REQUIRE(texels > 0 && texels <= kind->max_extent[i], UNSUPPORTED_SIZE);
        layout->extent[i] = (uint32_t)texels;
    }
    layout->pitch[0] = (uint64_t)layout->extent[0] * format.size;
    layout->pitch[1] = layout->pitch[0] * layout->extent[1];
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetProperties(ze_device_handle_t device, const ze_image_desc_t *desc,
                                 ze_image_properties_t *properties)
{
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(desc && properties);
    REQUIRE(connection_gpu()->has_images, UNSUPPORTED_FEATURE);
    struct texel_format format = find_format(&desc->format);
    bool blends = format.size && !texel_format_is_integer(&format);
    QUERY_FILL(properties,
               .samplerFilterFlags = (format.size ? ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT : 0) |
                                     (blends ? ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR : 0));
    return ZE_RESULT_SUCCESS;
}

static void deinit_image(void *handle)
{
    ze_image_handle_t image = handle;
    zeMemFree(image->context, (void *)image->layout.address);
    object_release(image->context);
}

ze_result_t zeImageCreate(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_image_desc_t *desc, ze_image_handle_t *image)
{
    REQUIRE_POINTER(image);
    struct image layout;
    void *texels;
    ze_result_t result = lay_out(&layout, desc);
    if (result == ZE_RESULT_SUCCESS)
        result = zeMemAllocDevice(context, &(ze_device_mem_alloc_desc_t){0}, image_span(&layout), 0,
                                  device, &texels);
    if (result != ZE_RESULT_SUCCESS)
        return result;
    layout.address = (uintptr_t)texels;
    *image = object_create(OBJECT_IMAGE, sizeof **image, deinit_image);
    if (*image)
        **image = (struct _ze_image_handle_t){(*image)->object, object_retain(context), layout};
    else
        zeMemFree(context, texels);
    return object_result(*image);
}

ze_result_t zeImageDestroy(ze_image_handle_t image)
{
    return object_destroy(image, OBJECT_IMAGE);
}

ze_result_t zeSamplerCreate(ze_context_handle_t context, ze_device_handle_t device,
                            const ze_sampler_desc_t *desc, ze_sampler_handle_t *sampler)
{
    static const enum sampler_addressing modes[] = {
        [ZE_SAMPLER_ADDRESS_MODE_NONE] = ADDRESSING_NONE,
        [ZE_SAMPLER_ADDRESS_MODE_REPEAT] = ADDRESSING_REPEAT,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP] = ADDRESSING_CLAMP_TO_EDGE,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = ADDRESSING_CLAMP,
        [ZE_SAMPLER_ADDRESS_MODE_MIRROR] = ADDRESSING_MIRRORED_REPEAT,
    };
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(desc && sampler);
    REQUIRE(connection_gpu()->has_images, UNSUPPORTED_FEATURE);
    REQUIRE(desc->addressMode < COUNT_OF(modes) &&
                desc->filterMode <= ZE_SAMPLER_FILTER_MODE_LINEAR,
            INVALID_ENUMERATION);
    REQUIRE(*sampler = object_create(OBJECT_SAMPLER, sizeof **sampler, NULL), OUT_OF_HOST_MEMORY);
    (*sampler)->state = (struct sampler){modes[desc->addressMode], desc->isNormalized != 0,
                                         desc->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeSamplerDestroy(ze_sampler_handle_t sampler)
{
    return object_destroy(sampler, OBJECT_SAMPLER);
}
