#include "runtime/images.h"

#include <string.h>

/* CLK_NORMALIZED_COORDS_TRUE in IGC's library. */
#define NORMALIZED_FLAG 8

bool images_read_argument(struct launch_argument *argument, enum zeinfo_argument_kind kind,
                          struct error *error)
{
    const void *value = argument->value;
    if (kind == ZEINFO_ARGUMENT_SAMPLER) {
        const struct sampler *sampler = value;
        if (argument->size != sizeof *sampler || sampler->addressing >= ADDRESSING_COUNT)
            return error_set(error, "it is no sampler");
        *argument = (struct launch_argument){.sampler = sampler};
    } else if (kind == ZEINFO_ARGUMENT_IMAGE) {
        const struct image *image = value;
        if (argument->size != sizeof *image)
            return error_set(error, "it is no image");
        if (!image_check(image, error))
            return false;
        *argument = (struct launch_argument){image->address, image_span(image), .image = image};
    }
    return true;
}

/* Bindless samplers follow those that have an index, one for each field. The address of one must be
 * a multiple of two states. */
static size_t bindless_index(const struct zeinfo_kernel *info, const struct zeinfo_field *field)
{
    return ZEINFO_MAX_SAMPLERS + 2 * (size_t)(field - info->fields.items);
}

/* In bindless code, an inline sampler may have the same index as an argument. */
static bool bind_samplers(struct launch *launch, struct error *error)
{
    const struct zeinfo_kernel *info = launch->kernel->info;
    size_t count = launch->setup.sampler_count = ZEINFO_MAX_SAMPLERS + 2 * info->fields.count;
    const struct sampler **samplers =
        arena_alloc(&launch->arena, count, sizeof(const struct sampler *));
    if (!samplers)
        return error_no_memory(error);
    launch->setup.samplers = samplers;
    for (size_t i = 0; i < info->arguments.count; i++)
        if (launch->arguments[i].sampler)
            samplers[info->arguments.items[i].sampler_index] = launch->arguments[i].sampler;
    FOR_EACH (own, &info->inline_samplers)
        samplers[own->index] = &own->sampler;
    FOR_EACH (field, &info->fields)
        if (field->kind == ZEINFO_FIELD_SAMPLER_STATE)
            samplers[bindless_index(info, field)] = launch->arguments[field->argument].sampler;
        else if (field->kind == ZEINFO_FIELD_INLINE_SAMPLER_STATE)
            samplers[bindless_index(info, field)] = samplers[field->sampler_index];
    return true;
}

static bool is_bound(const struct launch *launch, const struct launch_argument *argument)
{
    return argument->surface < launch->setup.surface_count &&
           launch->setup.surfaces[argument->surface].address == argument->address;
}

static bool map_records(struct launch *launch, struct error *error)
{
    size_t count = launch->kernel->info->arguments.count;
    while (count > 0 && !launch->arguments[count - 1].image &&
           !launch->arguments[count - 1].sampler)
        count--;
    if (count == 0)
        return true;
    uint8_t *records = arena_alloc(&launch->arena, count, IMAGES_RECORD_SIZE);
    if (!records)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        if (argument->image)
            memcpy(records + i * IMAGES_RECORD_SIZE, argument->image, sizeof *argument->image);
        if (argument->sampler)
            memcpy(records + i * IMAGES_RECORD_SIZE, argument->sampler, sizeof *argument->sampler);
    }
    struct emu_region region = {images_record_address(0), count * IMAGES_RECORD_SIZE, records};
    return emu_memory_map(launch->memory, region, error);
}

bool images_bind(struct launch *launch, struct error *error)
{
    const struct image **images = NULL;
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        if (!argument->image || !is_bound(launch, argument))
            continue;
        if (!images)
            images = arena_alloc(&launch->arena, launch->setup.surface_count,
                                 sizeof(const struct image *));
        if (!images)
            return error_no_memory(error);
        images[argument->surface] = argument->image;
    }
    launch->setup.images = images;
    return (!images || bind_samplers(launch, error)) && map_records(launch, error);
}

static uint32_t image_property(const struct image *image, enum zeinfo_field_kind kind)
{
    switch (kind) {
    case ZEINFO_FIELD_IMAGE_WIDTH:
    case ZEINFO_FIELD_IMAGE_HEIGHT:
    case ZEINFO_FIELD_IMAGE_DEPTH:
        return image->extent[kind - ZEINFO_FIELD_IMAGE_WIDTH];
    case ZEINFO_FIELD_IMAGE_LAYERS:
        return image->extent[image_kind_find(image->type)->axes - 1];
    case ZEINFO_FIELD_IMAGE_ORDER:
        return image->order;
    case ZEINFO_FIELD_IMAGE_CHANNEL_TYPE:
        return image->channel_type;
    default:
        return 0;
    }
}

/* The hardware would round a coordinate just below 0 to texel 0, so IGC's code "snaps" it to -1. */
static uint32_t sampler_property(const struct sampler *sampler, enum zeinfo_field_kind kind)
{
    if (kind == ZEINFO_FIELD_SAMPLER_ADDRESSING)
        return sampler->addressing;
    if (kind == ZEINFO_FIELD_SAMPLER_NORMALIZED)
        return sampler->is_normalized ? NORMALIZED_FLAG : 0;
    return sampler->addressing == ADDRESSING_CLAMP && !sampler->is_linear ? UINT32_MAX : 0;
}

uint64_t images_field_value(const struct launch *launch, const struct zeinfo_field *field)
{
    if (field->kind >= ZEINFO_FIELD_SAMPLER_STATE)
        return bindless_index(launch->kernel->info, field) * EMU_SAMPLER_STATE_SIZE;
    const struct launch_argument *argument = &launch->arguments[field->argument];
    return argument->image     ? image_property(argument->image, field->kind)
           : argument->sampler ? sampler_property(argument->sampler, field->kind)
                               : 0;
}
