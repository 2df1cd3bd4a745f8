/* The commands other than launches: copies, fills, barriers, events and timestamps. */
#include "driver/level-zero/command.h"

/* The size of memory that the driver did not allocate is not known. */
static size_t room_at(const void *pointer)
{
    size_t extent = memory_extent(pointer);
    return extent ? extent : SIZE_MAX;
}

/* A GPU would go on into whatever comes next, or fault. */
static ze_result_t refuse_overrun(const char *what, const void *pointer, size_t size)
{
    struct error error;
    error_format(&error,
                 "a %s of %zu bytes at %p goes past its allocation, which has %zu from there", what,
                 size, pointer, room_at(pointer));
    return driver_complain(ZE_RESULT_ERROR_INVALID_SIZE, &error);
}

static ze_result_t append_write(ze_command_list_handle_t list, struct ordering ordering,
                                enum command_kind kind, void *target, size_t size,
                                ze_event_handle_t subject)
{
    REQUIRE_POINTER(target);
    if (size > room_at(target))
        return refuse_overrun("timestamp", target, size);
    return list_append(list, ordering,
                       (struct command){.kind = kind, .target.bytes = target, .subject = subject});
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *target,
                                          const void *source, size_t size, ORDERED)
{
    REQUIRE_POINTER(size == 0 || (target && source));
    if (size > room_at(target) || size > room_at(source))
        return refuse_overrun("copy", size > room_at(target) ? target : source, size);
    return list_append(list, ORDERING,
                       (struct command){.kind = COMMAND_COPY,
                                        .target.bytes = target,
                                        .source.bytes = (uint8_t *)source,
                                        .region = {size, 1, 1}});
}

ze_result_t zeCommandListAppendMemoryCopyFromContext(ze_command_list_handle_t list, void *target,
                                                     ze_context_handle_t context,
                                                     const void *source, size_t size, ORDERED)
{
    REQUIRE_HANDLE(context, CONTEXT);
    return zeCommandListAppendMemoryCopy(list, target, source, size, event, wait_count, waits);
}

/* A depth of 0 makes it a 2-D region, which has no slices. Neither does one slice at the origin
 * need a pitch, and programs pass anything for it. */
static bool locate(struct strided *side, const ze_copy_region_t *given, const size_t region[3])
{
    size_t origin[] = {given->originX, given->originY, given->depth ? given->originZ : 0};
    if (region[2] == 1 && origin[2] == 0)
        side->slice_pitch = 0;
    if (region[1] == 1 && origin[1] == 0)
        side->row_pitch = 0;
    return memory_locate(side, room_at(side->bytes), origin, region);
}

ze_result_t zeCommandListAppendMemoryCopyRegion(ze_command_list_handle_t list, void *target,
                                                const ze_copy_region_t *to, uint32_t target_pitch,
                                                uint32_t target_slice_pitch, const void *source,
                                                const ze_copy_region_t *from, uint32_t source_pitch,
                                                uint32_t source_slice_pitch, ORDERED)
{
    REQUIRE_POINTER(target && to && source && from);
    REQUIRE(to->width == from->width && to->height == from->height && to->depth == from->depth,
            INVALID_ARGUMENT);
    if (from->width == 0 || from->height == 0)
        return zeCommandListAppendBarrier(list, event, wait_count, waits);
    struct command copy = {.kind = COMMAND_COPY,
                           .target = {target, target_pitch, target_slice_pitch},
                           .source = {(uint8_t *)source, source_pitch, source_slice_pitch},
                           .region = {from->width, from->height, from->depth ? from->depth : 1}};
    REQUIRE(locate(&copy.target, to, copy.region) && locate(&copy.source, from, copy.region),
            INVALID_SIZE);
    REQUIRE(!memory_overlaps(copy.target, copy.source, copy.region), OVERLAPPING_REGIONS);
    return list_append(list, ORDERING, copy);
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t list, void *target,
                                          const void *pattern, size_t pattern_size, size_t size,
                                          ORDERED)
{
    REQUIRE_POINTER(target && pattern);
    REQUIRE(pattern_size > 0, INVALID_SIZE);
    if (size > room_at(target))
        return refuse_overrun("fill", target, size);
    struct command fill = {.kind = COMMAND_FILL, .target.bytes = target, .region = {size}};
    buffer_append(&fill.bytes, pattern, pattern_size);
    return list_append(list, ORDERING, fill);
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, ORDERED)
{
    return list_append(list, ORDERING, (struct command){.kind = COMMAND_BARRIER});
}

ze_result_t zeCommandListAppendMemoryRangesBarrier(ze_command_list_handle_t list, uint32_t count,
                                                   const size_t *sizes, const void **ranges,
                                                   ORDERED)
{
    REQUIRE_POINTER(count == 0 || (sizes && ranges));
    return zeCommandListAppendBarrier(list, event, wait_count, waits);
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t list, uint32_t count,
                                            ze_event_handle_t *events)
{
    return zeCommandListAppendBarrier(list, NULL, count, events);
}

ze_result_t zeCommandListAppendSignalEvent(ze_command_list_handle_t list, ze_event_handle_t event)
{
    REQUIRE_HANDLE(event, EVENT);
    return zeCommandListAppendBarrier(list, event, 0, NULL);
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t list, ze_event_handle_t event)
{
    REQUIRE_HANDLE(event, EVENT);
    REQUIRE(!event->is_counter_based, INVALID_ARGUMENT);
    return list_append(list, (struct ordering){0},
                       (struct command){.kind = COMMAND_RESET_EVENT, .subject = event});
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t list, uint64_t *target,
                                                    ORDERED)
{
    return append_write(list, ORDERING, COMMAND_WRITE_CLOCK, target, sizeof *target, NULL);
}

ze_result_t zeCommandListAppendQueryKernelTimestamps(ze_command_list_handle_t list, uint32_t count,
                                                     ze_event_handle_t *events, void *target,
                                                     const size_t *offsets, ORDERED)
{
    REQUIRE_POINTER(events && target);
    for (uint32_t i = 0; i < count; i++)
        REQUIRE_HANDLE(events[i], EVENT);
    size_t size = sizeof(ze_kernel_timestamp_result_t);
    ze_result_t result = zeCommandListAppendWaitOnEvents(list, wait_count, waits);
    for (uint32_t i = 0; result == ZE_RESULT_SUCCESS && i < count; i++)
        result =
            append_write(list, (struct ordering){0}, COMMAND_WRITE_TIMES,
                         (uint8_t *)target + (offsets ? offsets[i] : i * size), size, events[i]);
    return result == ZE_RESULT_SUCCESS ? zeCommandListAppendBarrier(list, event, 0, NULL) : result;
}

/* These two are hints about speed. */
ze_result_t zeCommandListAppendMemoryPrefetch(ze_command_list_handle_t list, const void *pointer,
                                              size_t size)
{
    (void)size;
    REQUIRE_HANDLE(list, LIST);
    REQUIRE_POINTER(pointer);
    REQUIRE(memory_extent(pointer), INVALID_ARGUMENT);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendMemAdvise(ze_command_list_handle_t list, ze_device_handle_t device,
                                         const void *pointer, size_t size,
                                         ze_memory_advice_t advice)
{
    (void)advice;
    REQUIRE_HANDLE(device, DEVICE);
    return zeCommandListAppendMemoryPrefetch(list, pointer, size);
}
