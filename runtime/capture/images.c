#include "runtime/capture/images.h"

#include <string.h>

json_t *capture_image_record(const struct image *image)
{
    struct texel_format format = texel_format_find(image->order, image->channel_type);
    return json_pack("{ss ss ss s[III] s[II]}", "type", image_kind_find(image->type)->name, "order",
                     format.order->name, "channel_type", format.type->name, "extent",
                     (json_int_t)image->extent[0], (json_int_t)image->extent[1],
                     (json_int_t)image->extent[2], "pitch", (json_int_t)image->pitch[0],
                     (json_int_t)image->pitch[1]);
}

bool capture_read_image(json_t *record, struct image *image, struct error *error)
{
    const char *type, *order, *channel_type;
    json_int_t extent[3], pitch[2];
    json_error_t problem;
    if (json_unpack_ex(record, &problem, 0, "{ss ss ss s[III!] s[II!]}", "type", &type, "order",
                       &order, "channel_type", &channel_type, "extent", &extent[0], &extent[1],
                       &extent[2], "pitch", &pitch[0], &pitch[1]) != 0)
        return error_set(error, "image: %s", problem.text);
    const struct image_kind *kind = image_kind_named(type);
    struct texel_format format = texel_format_named(order, channel_type);
    *image = (struct image){.pitch = {(uint64_t)pitch[0], (uint64_t)pitch[1]},
                            .type = kind ? kind->type : 0,
                            .order = format.order->code,
                            .channel_type = format.type->code};
    for (size_t i = 0; i < 3; i++)
        image->extent[i] = (uint64_t)extent[i] > UINT32_MAX ? 0 : (uint32_t)extent[i];
    return image_check(image, error);
}

json_t *capture_sampler_record(const struct sampler *sampler)
{
    return json_pack("{sb ss sb}", "normalized", (int)sampler->is_normalized, "addressing",
                     sampler_addressing_names[sampler->addressing], "linear",
                     (int)sampler->is_linear);
}

bool capture_read_sampler(json_t *record, struct sampler *sampler, struct error *error)
{
    const char *addressing;
    int is_normalized, is_linear;
    json_error_t problem;
    if (json_unpack_ex(record, &problem, 0, "{sb ss sb}", "normalized", &is_normalized,
                       "addressing", &addressing, "linear", &is_linear) != 0)
        return error_set(error, "sampler: %s", problem.text);
    for (uint32_t i = 0; i < ADDRESSING_COUNT; i++)
        if (strcmp(sampler_addressing_names[i], addressing) == 0) {
            *sampler = (struct sampler){i, (uint32_t)is_normalized, (uint32_t)is_linear};
            return true;
        }
    return error_set(error, "the sampler's addressing mode is not known");
}
