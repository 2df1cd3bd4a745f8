#include "runtime/payload.h"

#include <string.h>
#include <sys/param.h>

#include "runtime/printf.h"

/* The 32-bit words of r0. */
enum {
    HEADER_IMPLICIT_ADDRESS = 0,
    HEADER_GROUP_X = 1,
    HEADER_BARRIER = 2,
    HEADER_GROUP_Y = 6,
    HEADER_GROUP_Z = 7,
};

/* As IGC's code reads it. The fields that a prologue would load follow, for a debugger, and then
 * a table of every thread's local ids. */
struct implicit_arguments {
    uint8_t size, version, dimensions, simd_width;
    uint32_t local_size[3];
    uint64_t global_size[3];
    uint64_t printf_buffer;
    uint64_t global_offset[3];
    uint64_t local_ids;
    uint32_t group_count[3];
};

#define IMPLICIT_PADDED_SIZE 128
#define MAX_BLOCK_SIZE 512

static void put_word(uint8_t *words, size_t index, uint64_t value)
{
    uint32_t word = (uint32_t)value;
    memcpy(words + index * sizeof word, &word, sizeof word);
}

static void put_number(uint8_t *place, size_t room, uint64_t value)
{
    memcpy(place, &value, MIN(room, sizeof value));
}

static void put_triple(uint8_t *place, size_t room, const uint64_t values[3])
{
    for (size_t i = 0; i < 3 && i < room / sizeof(uint32_t); i++)
        put_word(place, i, values[i]);
}

/* The field may be wider than what is left of the value, as it is for a char. */
static void put_value(uint8_t *place, const struct zeinfo_field *field,
                      const struct launch_argument *argument)
{
    if (!argument->value) {
        put_number(place, field->size, argument->address);
    } else if (field->source_offset < argument->size) {
        memcpy(place, argument->value + field->source_offset,
               MIN(argument->size - field->source_offset, field->size));
    }
}

static bool put_field(const struct launch *launch, const struct zeinfo_field *field, uint8_t *place,
                      struct error *error)
{
    switch (field->kind) {
    case ZEINFO_FIELD_VALUE:
    case ZEINFO_FIELD_ADDRESS:
    case ZEINFO_FIELD_LOCAL_ADDRESS:
        put_value(place, field, &launch->arguments[field->argument]);
        return true;
    case ZEINFO_FIELD_SURFACE_STATE:
        put_number(place, field->size,
                   (uint64_t)launch->arguments[field->argument].surface * EMU_SURFACE_STATE_SIZE);
        return true;
    case ZEINFO_FIELD_SEGMENT_ADDRESS:
        put_number(place, field->size, launch->segments[field->segment].address);
        return true;
    case ZEINFO_FIELD_SEGMENT_STATE:
        put_number(place, field->size,
                   (uint64_t)launch->segments[field->segment].surface * EMU_SURFACE_STATE_SIZE);
        return true;
    case ZEINFO_FIELD_SURFACE_OFFSET:
        /* Zero: a surface begins right at its argument. */
        return true;
    case ZEINFO_FIELD_DIMENSIONS:
        put_number(place, field->size, launch->dimensions);
        return true;
    case ZEINFO_FIELD_GLOBAL_OFFSET:
        put_triple(place, field->size, launch->global_offset);
        return true;
    case ZEINFO_FIELD_GLOBAL_SIZE:
        put_triple(place, field->size, launch->global_size);
        return true;
    case ZEINFO_FIELD_LOCAL_SIZE:
        put_triple(place, field->size, launch->local_size);
        return true;
    case ZEINFO_FIELD_GROUP_COUNT:
        put_triple(place, field->size, launch->group_count);
        return true;
    case ZEINFO_FIELD_PRIVATE_BASE:
        put_number(place, field->size, launch->setup.private_address);
        return true;
    case ZEINFO_FIELD_IMPLICIT_ARGUMENTS:
        put_number(place, field->size, PAYLOAD_IMPLICIT_ADDRESS);
        return true;
    case ZEINFO_FIELD_PRINTF_BUFFER:
        put_number(place, field->size, PRINTF_BUFFER_ADDRESS);
        return true;
    case ZEINFO_FIELD_UNKNOWN:
        break;
    }
    return error_set(error, "it needs '%s', which the emulated device does not provide",
                     field->type);
}

/* `stride` is the distance between dimensions; as many are written as fit in `room`. */
static void put_local_ids(const struct launch *launch, unsigned thread, uint8_t *place, size_t room,
                          size_t stride)
{
    struct work_item item;
    for (unsigned lane = 0; launch_work_item(launch, 0, thread, lane, &item); lane++)
        for (size_t i = 0; i < 3; i++) {
            size_t offset = i * stride + lane * sizeof(uint16_t);
            if (offset + sizeof(uint16_t) <= room)
                put_number(place + offset, sizeof(uint16_t), item.local_id[i]);
        }
}

static bool map_implicit_arguments(struct launch *launch, size_t offset, struct error *error)
{
    size_t table = IMPLICIT_PADDED_SIZE + roundup(launch->payload_size - offset, 64);
    const struct emu_setup *setup = &launch->setup;
    struct implicit_arguments implicit = {
        .size = offsetof(struct implicit_arguments, group_count) + sizeof implicit.group_count,
        .dimensions = (uint8_t)launch->dimensions,
        .simd_width = (uint8_t)setup->simd_width,
        .printf_buffer = PRINTF_BUFFER_ADDRESS,
        .local_ids = PAYLOAD_IMPLICIT_ADDRESS + table,
    };
    for (size_t i = 0; i < 3; i++) {
        implicit.local_size[i] = (uint32_t)launch->local_size[i];
        implicit.global_size[i] = launch->global_size[i];
        implicit.global_offset[i] = launch->global_offset[i];
        implicit.group_count[i] = (uint32_t)launch->group_count[i];
    }
    size_t stride = roundup(setup->simd_width, 16) * sizeof(uint16_t);
    size_t size = table + setup->thread_count * 3 * stride;
    uint8_t *bytes = arena_alloc(&launch->arena, size, 1);
    if (!bytes)
        return error_no_memory(error);
    memcpy(bytes, &implicit, sizeof implicit);
    memcpy(bytes + IMPLICIT_PADDED_SIZE, launch->payloads + offset, launch->payload_size - offset);
    for (unsigned thread = 0; thread < setup->thread_count; thread++)
        put_local_ids(launch, thread, bytes + table + thread * 3 * stride, 3 * stride, stride);
    struct emu_region region = {PAYLOAD_IMPLICIT_ADDRESS, size, bytes};
    return emu_memory_map(launch->memory, region, error);
}

/* For a prologue to load, which it does in blocks that may go past the last field. */
static bool map_fields(struct launch *launch, size_t offset, struct error *error)
{
    size_t size = launch->payload_size - offset;
    struct emu_region region = {PAYLOAD_IMPLICIT_ADDRESS, size + MAX_BLOCK_SIZE,
                                arena_alloc(&launch->arena, size + MAX_BLOCK_SIZE, 1)};
    if (!region.bytes)
        return error_no_memory(error);
    memcpy(region.bytes, launch->payloads + offset, size);
    return emu_memory_map(launch->memory, region, error);
}

static size_t fields_size(const struct zeinfo_kernel *info)
{
    size_t size = 0;
    FOR_EACH (field, &info->fields)
        size = MAX(size, (size_t)field->offset + field->size);
    return size;
}

bool payload_build(struct launch *launch, struct error *error)
{
    const struct zeinfo_kernel *info = launch->kernel->info;
    size_t grf_size = launch->kernel->gpu->grf_size;
    size_t ids_size = roundup(info->local_ids_size, grf_size);
    size_t fields_offset =
        grf_size +
        (ids_size == 0 && launch->kernel->gpu->always_has_local_ids ? grf_size : ids_size);
    size_t later_size =
        fields_size(info) > info->inline_size ? fields_size(info) - info->inline_size : 0;
    size_t later_offset = fields_offset + roundup(info->inline_size, grf_size);
    size_t size = later_offset + later_size;
    if (size > info->grf_count * grf_size)
        return error_set(error, "its arguments do not fit in its %u registers", info->grf_count);
    unsigned thread_count = launch->setup.thread_count;
    launch->payload_size = size;
    launch->payloads = arena_alloc(&launch->arena, thread_count, size);
    if (!launch->payloads)
        return error_no_memory(error);
    uint8_t *fields = launch->payloads + fields_offset;
    FOR_EACH (field, &info->fields)
        if (!put_field(launch, field, fields + field->offset, error))
            return false;
    memmove(launch->payloads + later_offset, fields + info->inline_size, later_size);
    for (unsigned thread = 0; thread < thread_count; thread++) {
        uint8_t *payload = launch->payloads + thread * size;
        memmove(payload + fields_offset, launch->payloads + fields_offset, size - fields_offset);
        put_word(payload, HEADER_IMPLICIT_ADDRESS, PAYLOAD_IMPLICIT_ADDRESS);
        /* Its number in the group, and how many threads signal and wait at a barrier. */
        put_word(payload, HEADER_BARRIER, thread | thread_count << 16 | thread_count << 24);
        put_local_ids(launch, thread, payload + grf_size, info->local_ids_size,
                      roundup(info->simd_width * sizeof(uint16_t), grf_size));
    }
    if (launch->kernel->loads_fields)
        return map_fields(launch, later_offset, error);
    return map_implicit_arguments(launch, later_offset, error);
}

void payload_deliver(const struct launch *launch, const uint64_t group_id[3], unsigned thread,
                     uint8_t *registers)
{
    memcpy(registers, launch->payloads + thread * launch->payload_size, launch->payload_size);
    put_word(registers, HEADER_GROUP_X, group_id[0]);
    put_word(registers, HEADER_GROUP_Y, group_id[1]);
    put_word(registers, HEADER_GROUP_Z, group_id[2]);
}
