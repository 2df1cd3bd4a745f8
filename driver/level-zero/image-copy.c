/* Copies to and from images, which are copies of regions of their memory. */
#include "driver/level-zero/command.h"
#include "driver/level-zero/image.h"

/* A box of texels in an image. `region` counts bytes, rows and slices. */
struct box {
    struct strided at;
    size_t region[3];
};

/* No region stands for all of the image. Programs pass anything for an axis that it lacks. */
static ze_result_t find_box(struct box *box, ze_image_handle_t image, const ze_image_region_t *part)
{
    REQUIRE_HANDLE(image, IMAGE);
    const struct image *layout = &image->layout;
    const uint32_t *extent = layout->extent;
    ze_image_region_t given =
        part ? *part : (ze_image_region_t){0, 0, 0, extent[0], extent[1], extent[2]};
    const uint32_t origin[] = {given.originX, given.originY, given.originZ};
    const uint32_t size[] = {given.width, given.height, given.depth};
    int32_t corner[3] = {0};
    *box = (struct box){{NULL, layout->pitch[0], layout->pitch[1]}, {1, 1, 1}};
    for (size_t i = 0; i < 3 && i < image_kind_find(layout->type)->axes; i++) {
        REQUIRE(size[i] > 0 && (uint64_t)origin[i] + size[i] <= extent[i], INVALID_ARGUMENT);
        corner[i] = (int32_t)origin[i];
        box->region[i] = size[i];
    }
    box->region[0] *= texel_format_find(layout->order, layout->channel_type).size;
    box->at.bytes = (uint8_t *)layout->address + image_offset(layout, corner);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_copy(ze_command_list_handle_t list, struct ordering ordering,
                               struct strided target, struct strided source, const size_t region[3])
{
    REQUIRE(!memory_overlaps(target, source, region), OVERLAPPING_REGIONS);
    return list_append(list, ordering,
                       (struct command){.kind = COMMAND_COPY,
                                        .target = target,
                                        .source = source,
                                        .region = {region[0], region[1], region[2]}});
}

ze_result_t zeCommandListAppendImageCopyRegion(ze_command_list_handle_t list,
                                               ze_image_handle_t target, ze_image_handle_t source,
                                               const ze_image_region_t *target_part,
                                               const ze_image_region_t *source_part, ORDERED)
{
    struct box to, from;
    ze_result_t result = find_box(&to, target, target_part);
    result = result ? result : find_box(&from, source, source_part);
    if (result != ZE_RESULT_SUCCESS)
        return result;
    REQUIRE(memcmp(to.region, from.region, sizeof to.region) == 0, INVALID_ARGUMENT);
    return append_copy(list, ORDERING, to.at, from.at, to.region);
}

ze_result_t zeCommandListAppendImageCopy(ze_command_list_handle_t list, ze_image_handle_t target,
                                         ze_image_handle_t source, ORDERED)
{
    return zeCommandListAppendImageCopyRegion(list, target, source, NULL, NULL, event, wait_count,
                                              waits);
}

static ze_result_t copy_with_memory(ze_command_list_handle_t list, struct ordering ordering,
                                    ze_image_handle_t image, const ze_image_region_t *part,
                                    struct strided memory, bool writes_image)
{
    struct box box;
    REQUIRE_POINTER(memory.bytes);
    ze_result_t result = find_box(&box, image, part);
    if (result != ZE_RESULT_SUCCESS)
        return result;
    image_adapt_pitches(&image->layout, &memory.row_pitch, &memory.slice_pitch);
    size_t room = memory_extent(memory.bytes);
    REQUIRE(memory_locate(&memory, room ? room : SIZE_MAX, (size_t[3]){0}, box.region),
            INVALID_SIZE);
    return writes_image ? append_copy(list, ordering, box.at, memory, box.region)
                        : append_copy(list, ordering, memory, box.at, box.region);
}

ze_result_t zeCommandListAppendImageCopyToMemoryExt(ze_command_list_handle_t list, void *target,
                                                    ze_image_handle_t image,
                                                    const ze_image_region_t *part,
                                                    uint32_t row_pitch, uint32_t slice_pitch,
                                                    ORDERED)
{
    return copy_with_memory(list, ORDERING, image, part,
                            (struct strided){target, row_pitch, slice_pitch}, false);
}

ze_result_t zeCommandListAppendImageCopyFromMemoryExt(ze_command_list_handle_t list,
                                                      ze_image_handle_t image, const void *source,
                                                      const ze_image_region_t *part,
                                                      uint32_t row_pitch, uint32_t slice_pitch,
                                                      ORDERED)
{
    return copy_with_memory(list, ORDERING, image, part,
                            (struct strided){(uint8_t *)source, row_pitch, slice_pitch}, true);
}

ze_result_t zeCommandListAppendImageCopyToMemory(ze_command_list_handle_t list, void *target,
                                                 ze_image_handle_t image,
                                                 const ze_image_region_t *part, ORDERED)
{
    return copy_with_memory(list, ORDERING, image, part, (struct strided){.bytes = target}, false);
}

ze_result_t zeCommandListAppendImageCopyFromMemory(ze_command_list_handle_t list,
                                                   ze_image_handle_t image, const void *source,
                                                   const ze_image_region_t *part, ORDERED)
{
    return copy_with_memory(list, ORDERING, image, part,
                            (struct strided){.bytes = (uint8_t *)source}, true);
}
