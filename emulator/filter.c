#include "emulator/filter.h"

#include <math.h>

/* Along one axis: the two texels around a point, and the weight of the second. */
struct span {
    int32_t texels[2];
    float weight;
};

/* A NaN gives `low`. */
static float clamp(float value, float low, float high)
{
    return value > low ? (value < high ? value : high) : low;
}

/* In texels, and near enough to the image to fit an integer. */
static float unnormalize(const struct sampler *sampler, float point, float extent)
{
    if (sampler->addressing >= ADDRESSING_REPEAT) {
        point = sampler->is_normalized ? point : point / extent;
        point = sampler->addressing == ADDRESSING_REPEAT ? point - floorf(point)
                                                         : fabsf(point - 2 * rintf(point / 2));
    }
    bool is_scaled = sampler->is_normalized || sampler->addressing >= ADDRESSING_REPEAT;
    return clamp(is_scaled ? point * extent : point, -1, extent + 1);
}

/* Intel's driver treats CLK_ADDRESS_NONE as CLK_ADDRESS_CLAMP. */
static int32_t address(const struct sampler *sampler, int32_t texel, int32_t extent)
{
    if (sampler->addressing <= ADDRESSING_CLAMP || (texel >= 0 && texel < extent))
        return texel;
    if (sampler->addressing == ADDRESSING_REPEAT)
        return (texel + 2 * extent) % extent;
    return texel < 0 ? 0 : extent - 1;
}

static struct span find_span(const struct sampler *sampler, bool blends, float point,
                             int32_t extent)
{
    float place = unnormalize(sampler, point, (float)extent) - (blends ? 0.5F : 0);
    int32_t first = (int32_t)floorf(place);
    return (struct span){{address(sampler, first, extent), address(sampler, first + 1, extent)},
                         blends ? place - (float)first : 0};
}

static struct span find_layer(float point, int32_t layers)
{
    return (struct span){{(int32_t)rintf(clamp(point, 0, (float)(layers - 1)))}, 0};
}

/* Bit i of `corner` chooses the texel along axis i. Returns the channels in which it has weight:
 * an infinity next to a point that lies on a texel's centre does not spoil the result. */
static uint32_t find_corner(const struct image_access *access, struct span spans[][3],
                            unsigned corner, struct texel_places *places, float *weights)
{
    uint32_t channels = 0;
    EACH_CHANNEL (i, access->enabled) {
        weights[i] = 1;
        for (unsigned axis = 0; axis < access->kind->axes; axis++) {
            const struct span *span = &spans[i][axis];
            places->at[i][axis] = span->texels[corner >> axis & 1];
            weights[i] *= corner >> axis & 1 ? span->weight : 1 - span->weight;
        }
        channels |= (uint32_t)(weights[i] != 0) << i;
    }
    return channels;
}

static bool blend(struct image_access *access, struct span spans[][3],
                  union colour colours[EMU_MAX_LANES])
{
    memset(colours, 0, EMU_MAX_LANES * sizeof *colours);
    for (unsigned corner = 0; corner < 1U << (access->kind->axes - access->kind->is_array);
         corner++) {
        struct texel_places places;
        union colour texels[EMU_MAX_LANES];
        float weights[EMU_MAX_LANES];
        uint32_t channels = find_corner(access, spans, corner, &places, weights);
        if (!image_access_read(access, &places, channels, texels))
            return false;
        EACH_CHANNEL (i, channels)
            for (unsigned component = 0; component < 4; component++)
                colours[i].real[component] += weights[i] * texels[i].real[component];
    }
    return true;
}

bool emu_filter(struct image_access *access, const struct sampler *sampler,
                const struct sample_points *points, union colour colours[EMU_MAX_LANES])
{
    /* OpenCL leaves the linear filter undefined for integers. */
    bool blends = sampler->is_linear && !texel_format_is_integer(&access->format);
    struct span spans[EMU_MAX_LANES][3];
    struct texel_places nearest;
    for (unsigned axis = 0; axis < access->kind->axes; axis++) {
        bool is_layer = access->kind->is_array && axis + 1 == access->kind->axes;
        int32_t extent = (int32_t)access->image->extent[axis];
        EACH_CHANNEL (i, access->enabled) {
            float point = points->at[i][axis];
            spans[i][axis] =
                is_layer ? find_layer(point, extent) : find_span(sampler, blends, point, extent);
            nearest.at[i][axis] = spans[i][axis].texels[0];
        }
    }
    return blends ? blend(access, spans, colours)
                  : image_access_read(access, &nearest, access->enabled, colours);
}
