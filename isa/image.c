#include "isa/image.h"

#include <inttypes.h>
#include <string.h>

#include "base/array.h"

/* Below this, no sum of an image's offsets overflows. */
#define MAX_PITCH (UINT64_C(1) << 40)

static const struct image_kind kinds[] = {
    {IMAGE_1D, "image1d_t", 1, false, {IMAGE_MAX_EXTENT, 1, 1}},
    {IMAGE_1D_BUFFER, "image1d_buffer_t", 1, false, {IMAGE_MAX_BUFFER_TEXELS, 1, 1}},
    {IMAGE_1D_ARRAY, "image1d_array_t", 2, true, {IMAGE_MAX_EXTENT, IMAGE_MAX_LAYERS, 1}},
    {IMAGE_2D, "image2d_t", 2, false, {IMAGE_MAX_EXTENT, IMAGE_MAX_EXTENT, 1}},
    {IMAGE_2D_ARRAY,
     "image2d_array_t",
     3,
     true,
     {IMAGE_MAX_EXTENT, IMAGE_MAX_EXTENT, IMAGE_MAX_LAYERS}},
    {IMAGE_3D, "image3d_t", 3, false, {IMAGE_MAX_EXTENT, IMAGE_MAX_EXTENT, IMAGE_MAX_DEPTH}},
};

const char *const sampler_addressing_names[] = {"NONE", "CLAMP", "CLAMP_TO_EDGE", "REPEAT",
                                                "MIRRORED_REPEAT"};

const struct image_kind *image_kind_find(uint32_t type)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].type == type)
            return &kinds[i];
    return NULL;
}

const struct image_kind *image_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

bool image_check(const struct image *image, struct error *error)
{
    const struct image_kind *kind = image_kind_find(image->type);
    if (!kind || !texel_format_find(image->order, image->channel_type).size)
        return error_set(error, "the image's type or format is not known");
    for (size_t i = 0; i < 3; i++)
        if (image->extent[i] == 0 || image->extent[i] > kind->max_extent[i])
            return error_set(error, "axis %zu of an %s must have 1 to %" PRIu32 " texels", i,
                             kind->name, kind->max_extent[i]);
    return (image->pitch[0] < MAX_PITCH && image->pitch[1] < MAX_PITCH) ||
           error_set(error, "the image's pitch is too large");
}

uint64_t image_span(const struct image *image)
{
    uint64_t texel_size = texel_format_find(image->order, image->channel_type).size;
    return image->extent[0] * texel_size + (image->extent[1] - 1) * image->pitch[0] +
           (image->extent[2] - 1) * image->pitch[1];
}

int64_t image_offset(const struct image *image, const int32_t texel[3])
{
    uint64_t offset =
        (uint64_t)texel[0] * texel_format_find(image->order, image->channel_type).size;
    for (unsigned axis = 1; axis < image_kind_find(image->type)->axes; axis++)
        offset += (uint64_t)texel[axis] * image->pitch[axis - 1];
    return (int64_t)offset;
}

bool image_find_texel(const struct image *image, int64_t offset, int32_t texel[3])
{
    uint64_t rest = (uint64_t)offset;
    for (size_t axis = 3; axis-- > 0;) {
        uint64_t pitch = axis ? image->pitch[axis - 1]
                              : texel_format_find(image->order, image->channel_type).size;
        uint64_t index = pitch ? rest / pitch : 0;
        if (index >= image->extent[axis])
            return false;
        texel[axis] = (int32_t)index;
        rest -= index * pitch;
    }
    return true;
}

void image_adapt_pitches(const struct image *image, size_t *row_pitch, size_t *slice_pitch)
{
    if (image->type == IMAGE_1D_ARRAY && *slice_pitch)
        *row_pitch = *slice_pitch;
    if (image_kind_find(image->type)->axes < 3)
        *slice_pitch = 0;
}

void image_describe(const struct image *image, struct buffer *text)
{
    const struct image_kind *kind = image_kind_find(image->type);
    struct texel_format format = texel_format_find(image->order, image->channel_type);
    buffer_puts(text, kind->name);
    for (unsigned i = 0; i < kind->axes; i++)
        buffer_printf(text, "%s%" PRIu32, i ? " x " : ", ", image->extent[i]);
    buffer_printf(text, ", %s %s", format.order->name, format.type->name);
}
