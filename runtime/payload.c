#include "runtime/payload.h"

#include <string.h>
#include <sys/param.h>

#include "isa/access.h"
#include "runtime/images.h"
#include "runtime/printf.h"

/* The 32-bit words of r0. */
enum {
    HEADER_IMPLICIT_ADDRESS = 0,
    HEADER_BARRIER = 2,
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
    uint32_t group_count[3], padding;
    uint64_t ray_tracing_buffer, assert_buffer;
    /* Version 1 adds these. */
    uint64_t scratch, sync_buffer;
    uint32_t enqueued_local_size[3];
};

#define MAX_BLOCK_SIZE 512
#define SHAPE_SPACING (64 << 10)

/* The work-groups of one shape. Intel's driver dispatches each shape on its own. */
struct dispatch {
    struct launch *launch;
    uint64_t local_size[3], item_count;
    unsigned thread_count;
    uint8_t *payloads;
    uint64_t implicit_address;
};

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

static bool put_field(const struct dispatch *dispatch, const struct zeinfo_field *field,
                      uint8_t *place, struct error *error)
{
    const struct launch *launch = dispatch->launch;
    switch (field->kind) {
    case ZEINFO_FIELD_VALUE:
    case ZEINFO_FIELD_ADDRESS:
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
    case ZEINFO_FIELD_LOCAL_ADDRESS:
        put_number(place, field->size, launch->arguments[field->argument].offset);
        return true;
    case ZEINFO_FIELD_BUFFER_SIZE:
        put_number(place, field->size, launch->arguments[field->argument].size);
        return true;
    case ZEINFO_FIELD_IMAGE_WIDTH ... ZEINFO_FIELD_INLINE_SAMPLER_STATE:
        put_number(place, field->size, images_field_value(launch, field));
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
        put_triple(place, field->size, dispatch->local_size);
        return true;
    case ZEINFO_FIELD_ENQUEUED_LOCAL_SIZE:
        put_triple(place, field->size, launch->local_size);
        return true;
    case ZEINFO_FIELD_GROUP_COUNT:
        put_triple(place, field->size, launch->group_count);
        return true;
    case ZEINFO_FIELD_PRIVATE_BASE:
        put_number(place, field->size, launch->setup.private_address);
        return true;
    case ZEINFO_FIELD_IMPLICIT_ARGUMENTS:
        put_number(place, field->size, dispatch->implicit_address);
        return true;
    case ZEINFO_FIELD_PRINTF_BUFFER:
        put_number(place, field->size, PRINTF_BUFFER_ADDRESS);
        return true;
    case ZEINFO_FIELD_ASSERT_BUFFER:
        put_number(place, field->size, ASSERT_BUFFER_ADDRESS);
        return true;
    case ZEINFO_FIELD_SYNC_BUFFER:
        put_number(place, field->size, PAYLOAD_SYNC_ADDRESS);
        return true;
    case ZEINFO_FIELD_UNKNOWN:
        break;
    }
    return error_set(error, "it needs '%s', which the emulated device does not provide",
                     field->type);
}

/* `stride` is the distance between dimensions; as many are written as fit in `room`. */
static void put_local_ids(const struct dispatch *dispatch, unsigned thread, uint8_t *place,
                          size_t room, size_t stride)
{
    unsigned width = dispatch->launch->setup.simd_width;
    for (unsigned lane = 0; lane < width && thread * width + lane < dispatch->item_count; lane++) {
        uint64_t rest = thread * width + lane;
        for (size_t i = 0; i < 3; rest /= dispatch->local_size[i++]) {
            size_t offset = i * stride + lane * sizeof(uint16_t);
            if (offset + sizeof(uint16_t) <= room)
                put_number(place + offset, sizeof(uint16_t), rest % dispatch->local_size[i]);
        }
    }
}

/* A kernel of one lane has its three ids packed together. */
static size_t local_id_stride(unsigned simd_width, size_t alignment)
{
    return simd_width == 1 ? sizeof(uint16_t) : roundup(simd_width * sizeof(uint16_t), alignment);
}

static struct implicit_arguments make_implicit_arguments(const struct dispatch *dispatch)
{
    const struct launch *launch = dispatch->launch;
    bool is_first_version = launch->kernel->implicit_version == 0;
    struct implicit_arguments implicit = {
        .size = is_first_version ? offsetof(struct implicit_arguments, scratch)
                                 : offsetof(struct implicit_arguments, enqueued_local_size) +
                                       sizeof(uint32_t[3]),
        .version = !is_first_version,
        .dimensions = (uint8_t)launch->dimensions,
        .simd_width = (uint8_t)launch->setup.simd_width,
        .printf_buffer = PRINTF_BUFFER_ADDRESS,
        .assert_buffer = ASSERT_BUFFER_ADDRESS,
        .sync_buffer = PAYLOAD_SYNC_ADDRESS,
    };
    for (size_t i = 0; i < 3; i++) {
        implicit.local_size[i] = (uint32_t)dispatch->local_size[i];
        implicit.enqueued_local_size[i] = (uint32_t)launch->local_size[i];
        implicit.global_size[i] = launch->global_size[i];
        implicit.global_offset[i] = launch->global_offset[i];
        implicit.group_count[i] = (uint32_t)launch->group_count[i];
    }
    return implicit;
}

static bool map_implicit_arguments(const struct dispatch *dispatch, size_t offset,
                                   struct error *error)
{
    struct launch *launch = dispatch->launch;
    struct implicit_arguments implicit = make_implicit_arguments(dispatch);
    size_t fields = roundup(implicit.size, 64);
    size_t table = fields + roundup(launch->payload_size - offset, 64);
    size_t stride = local_id_stride(launch->setup.simd_width, 32);
    size_t size = table + dispatch->thread_count * 3 * stride;
    uint8_t *bytes = arena_alloc(&launch->arena, size, 1);
    if (!bytes)
        return error_no_memory(error);
    implicit.local_ids = dispatch->implicit_address + table;
    memcpy(bytes, &implicit, implicit.size);
    memcpy(bytes + fields, dispatch->payloads + offset, launch->payload_size - offset);
    for (unsigned thread = 0; thread < dispatch->thread_count; thread++)
        put_local_ids(dispatch, thread, bytes + table + thread * 3 * stride, 3 * stride, stride);
    struct emu_region region = {dispatch->implicit_address, size, bytes};
    return emu_memory_map(launch->memory, region, error);
}

/* For a prologue to load, which it does in blocks that may go past the last field. */
static bool map_fields(const struct dispatch *dispatch, size_t offset, struct error *error)
{
    struct launch *launch = dispatch->launch;
    size_t size = launch->payload_size - offset;
    struct emu_region region = {dispatch->implicit_address, size + MAX_BLOCK_SIZE,
                                arena_alloc(&launch->arena, size + MAX_BLOCK_SIZE, 1)};
    if (!region.bytes)
        return error_no_memory(error);
    memcpy(region.bytes, dispatch->payloads + offset, size);
    return emu_memory_map(launch->memory, region, error);
}

bool payload_offers(const struct loaded_kernel *kernel, enum zeinfo_field_kind buffer)
{
    return kernel->info->has_stack_calls || zeinfo_has_field(kernel->info, buffer);
}

/* Where the fields begin. */
static size_t inline_offset(const struct loaded_kernel *kernel)
{
    size_t grf_size = kernel->gpu->grf_size;
    size_t ids_size = roundup(kernel->info->local_ids_size, grf_size);
    return grf_size + (ids_size == 0 && kernel->gpu->always_has_local_ids ? grf_size : ids_size);
}

size_t payload_find_later_offset(const struct loaded_kernel *kernel)
{
    uint32_t grf_size = kernel->gpu->grf_size;
    size_t earliest = inline_offset(kernel) + roundup(kernel->info->inline_size, grf_size);
    for (uint32_t at = kernel->info->fields_load_offset; at < kernel->entry;
         at += EMU_CODE_ALIGNMENT) {
        const char *text = emu_program_text(kernel->program, at);
        if (!text)
            continue;
        struct isa_instruction instruction;
        isa_parse(&instruction, text);
        const struct isa_operand *first = &instruction.operands[0];
        if (!isa_is_message(instruction.opcode) || !instruction.operand_count ||
            first->kind != OPERAND_REGISTER || first->file != ISA_GRF)
            continue;
        size_t offset = isa_operand_access(&instruction, first, grf_size).offset;
        if (offset >= earliest)
            return offset;
    }
    return earliest;
}

size_t payload_field_offset(const struct loaded_kernel *kernel, const struct zeinfo_field *field)
{
    uint32_t inline_size = kernel->info->inline_size;
    return field->offset < inline_size ? inline_offset(kernel) + field->offset
                                       : kernel->later_offset + field->offset - inline_size;
}

static size_t later_size(const struct zeinfo_kernel *info)
{
    size_t size = info->inline_size;
    FOR_EACH (field, &info->fields)
        size = MAX(size, (size_t)field->offset + field->size);
    return size - info->inline_size;
}

static uint8_t *payload_of(const struct launch *launch, unsigned shape, unsigned thread)
{
    return launch->payloads + (shape * launch->setup.thread_count + thread) * launch->payload_size;
}

static uint64_t implicit_address(unsigned shape)
{
    return PAYLOAD_IMPLICIT_ADDRESS + (uint64_t)shape * SHAPE_SPACING;
}

static bool build_shape(struct launch *launch, unsigned shape, struct error *error)
{
    const struct loaded_kernel *kernel = launch->kernel;
    const struct zeinfo_kernel *info = kernel->info;
    struct dispatch dispatch = {launch, .payloads = payload_of(launch, shape, 0),
                                .implicit_address = implicit_address(shape)};
    dispatch.item_count = launch_group_size(launch, shape, dispatch.local_size);
    unsigned count = dispatch.thread_count =
        (unsigned)howmany(dispatch.item_count, info->simd_width);
    size_t first = inline_offset(kernel), later = kernel->later_offset, size = launch->payload_size;
    uint8_t *fields = dispatch.payloads + first;
    FOR_EACH (field, &info->fields)
        if (!put_field(&dispatch, field, fields + field->offset, error))
            return false;
    memmove(dispatch.payloads + later, fields + info->inline_size, size - later);
    for (unsigned thread = 0; thread < count; thread++) {
        uint8_t *payload = payload_of(launch, shape, thread);
        memmove(payload + first, fields, size - first);
        put_word(payload, HEADER_IMPLICIT_ADDRESS, dispatch.implicit_address);
        /* Its number in the group, and how many threads signal and wait at a barrier. */
        put_word(payload, HEADER_BARRIER, thread | count << 16 | count << 24);
        put_local_ids(&dispatch, thread, payload + kernel->gpu->grf_size, info->local_ids_size,
                      local_id_stride(info->simd_width, kernel->gpu->grf_size));
    }
    return kernel->loads_fields ? map_fields(&dispatch, later, error)
                                : map_implicit_arguments(&dispatch, later, error);
}

bool payload_build(struct launch *launch, struct error *error)
{
    const struct zeinfo_kernel *info = launch->kernel->info;
    size_t size = launch->payload_size = launch->kernel->later_offset + later_size(info);
    if (size > (size_t)info->grf_count * launch->kernel->gpu->grf_size)
        return error_set(error, "its arguments do not fit in its %u registers", info->grf_count);
    launch->payloads = arena_alloc(&launch->arena,
                                   (size_t)(launch->uneven + 1) * launch->setup.thread_count, size);
    if (!launch->payloads)
        return error_no_memory(error);
    for (unsigned shape = 0; shape <= launch->uneven; shape++)
        if (!(shape & ~launch->uneven) && !build_shape(launch, shape, error))
            return false;
    return true;
}

void payload_unmap(const struct launch *launch)
{
    for (unsigned shape = 0; shape <= launch->uneven; shape++)
        emu_memory_unmap(launch->memory, implicit_address(shape));
}

struct emu_dispatch payload_dispatch(const struct launch *launch, const uint64_t group_id[3])
{
    unsigned shape = launch_group_shape(launch, group_id);
    const uint64_t *counts = launch->group_count;
    uint64_t index = (group_id[2] * counts[1] + group_id[1]) * counts[0] + group_id[0];
    return (struct emu_dispatch){
        .item_count = launch_group_size(launch, shape, (uint64_t[3]){0}),
        .group_id = {group_id[0], group_id[1], group_id[2]},
        .gpu = launch->kernel->gpu,
        .first_thread_id = (unsigned)(index * launch->setup.thread_count),
        .payloads = payload_of(launch, shape, 0),
        .payload_size = launch->payload_size,
    };
}
