#include "runtime/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "emulator/guard.h"
#include "emulator/registers.h"
#include "runtime/fill.h"
#include "runtime/images.h"
#include "runtime/local-memory.h"
#include "runtime/payload.h"
#include "runtime/printf.h"
#include "runtime/restrictions.h"
#include "runtime/tensors.h"

#define SYNC_BUFFER_SIZE 4096
/* Private and scratch memory of one hardware thread, each. */
#define MAX_THREAD_MEMORY (UINT64_C(64) << 20)

unsigned launch_group_shape(const struct launch *launch, const uint64_t group_id[3])
{
    unsigned shape = 0;
    for (unsigned i = 0; launch->uneven && i < 3; i++)
        shape |= (unsigned)(group_id[i] + 1 == launch->group_count[i]) << i;
    return shape & launch->uneven;
}

uint64_t launch_group_size(const struct launch *launch, unsigned shape, uint64_t size[3])
{
    for (unsigned i = 0; i < 3; i++)
        size[i] =
            shape >> i & 1 ? launch->global_size[i] % launch->local_size[i] : launch->local_size[i];
    return size[0] * size[1] * size[2];
}

static uint64_t group_size(const struct launch *launch)
{
    return launch_group_size(launch, 0, (uint64_t[3]){0});
}

static bool read_ranges(struct launch *launch, struct cursor *request, struct error *error)
{
    uint64_t dimensions = cursor_u64(request);
    uint32_t limit = gpu_max_group_size(launch->kernel->gpu, launch->kernel->info->simd_width);
    launch->dimensions = (unsigned)dimensions;
    launch->group_total = 1;
    for (size_t i = 0; i < 3; i++) {
        uint64_t offset = launch->global_offset[i] = cursor_u64(request);
        uint64_t global = launch->global_size[i] = cursor_u64(request);
        uint64_t local = launch->local_size[i] = cursor_u64(request);
        if (local == 0 || local > limit || global == 0)
            return error_set(error, "its range is not made of whole work-groups");
        launch->group_count[i] = (global - 1) / local + 1;
        launch->uneven |= (unsigned)(global % local != 0) << i;
        /* The payload has 32 bits for each. */
        if (offset > UINT32_MAX || global > UINT32_MAX ||
            __builtin_mul_overflow(launch->group_total, launch->group_count[i],
                                   &launch->group_total))
            return error_set(error, "its range is too large");
    }
    if (dimensions < 1 || dimensions > 3 || group_size(launch) > limit)
        return error_set(error, "its work-groups are too large");
    uint64_t only_group = cursor_u64(request);
    if (only_group > launch->group_total)
        return error_set(error, "its range has no work-group %" PRIu64, only_group - 1);
    if (only_group)
        launch_cut(launch, only_group - 1);
    return true;
}

void launch_cut(struct launch *launch, uint64_t group)
{
    launch->first_group += group;
    launch->group_total = 1;
    launch->is_cut = true;
}

static bool read_arguments(struct launch *launch, struct cursor *request, struct error *error)
{
    const struct zeinfo_kernel *info = launch->kernel->info;
    launch->arguments =
        arena_alloc(&launch->arena, info->arguments.count + 1, sizeof *launch->arguments);
    for (size_t i = 0; launch->arguments && i < info->arguments.count; i++) {
        struct launch_argument *argument = &launch->arguments[i];
        argument->address = cursor_u64(request);
        argument->size = cursor_u64(request);
        argument->lead = cursor_u64(request);
        argument->flags = cursor_u64(request);
        enum zeinfo_argument_kind kind = info->arguments.items[i].kind;
        if (!zeinfo_is_sent_as_bytes(kind))
            continue;
        const uint8_t *value = cursor_bytes(request, argument->size);
        if (value)
            argument->value = arena_copy(&launch->arena, value, argument->size);
        if (argument->value && !images_read_argument(argument, kind, error))
            return error_context(error, "argument %zu", i);
    }
    if (launch->arena.failed)
        return error_no_memory(error);
    return !request->failed || error_set(error, "some of its arguments are missing");
}

static bool read_origin(struct launch *launch, struct cursor *request, struct error *error)
{
    struct arena *arena = &launch->arena;
    launch->origin.number = cursor_u64(request);
    uint64_t count = cursor_u64(request);
    for (uint64_t i = 0; i < count && i < LAUNCH_FRAME_LIMIT; i++) {
        struct launch_frame frame = {.line = (uint32_t)cursor_u64(request)};
        frame.file = arena_strdup(arena, cursor_string(request));
        frame.function = arena_strdup(arena, cursor_string(request));
        frame.text = arena_strdup(arena, cursor_string(request));
        ARRAY_APPEND(arena, &launch->origin.frames, frame);
    }
    if (arena->failed)
        return error_no_memory(error);
    return !request->failed || error_set(error, "its arguments are not the kernel's");
}

static void bind(struct launch *launch, struct emu_surface *surfaces, struct launch_argument *bound,
                 size_t index)
{
    bound->surface = (unsigned)index;
    surfaces[index] =
        (struct emu_surface){bound->address - bound->offset, bound->size + bound->offset};
    if (index >= launch->setup.surface_count)
        launch->setup.surface_count = index + 1;
}

/* Bindless surfaces follow those of the binding table. An offset into a surface cannot be negative,
 * so where IGC cannot prove an index positive it asks for the whole allocation, and for the
 * pointer's place in that. */
static bool bind_surfaces(struct launch *launch, struct error *error)
{
    const struct zeinfo_kernel *info = launch->kernel->info;
    struct emu_surface *surfaces =
        arena_alloc(&launch->arena, ZEINFO_MAX_SURFACES + info->fields.count, sizeof *surfaces);
    if (!surfaces)
        return error_no_memory(error);
    launch->setup.surfaces = surfaces;
    FOR_EACH (field, &info->fields)
        if (field->kind == ZEINFO_FIELD_SURFACE_OFFSET)
            launch->arguments[field->argument].offset = launch->arguments[field->argument].lead;
    for (size_t i = 0; i < info->arguments.count; i++)
        if (info->arguments.items[i].surface >= 0)
            bind(launch, surfaces, &launch->arguments[i], (size_t)info->arguments.items[i].surface);
    for (size_t i = 0; i < ZEINFO_SEGMENT_COUNT; i++) {
        const struct emu_surface *segment = &launch->kernel->segments[i];
        launch->segments[i] = (struct launch_argument){segment->address, .size = segment->size};
        if (info->segment_surfaces[i] >= 0)
            bind(launch, surfaces, &launch->segments[i], (size_t)info->segment_surfaces[i]);
    }
    FOR_EACH (field, &info->fields) {
        size_t next = launch->setup.surface_count;
        if (field->kind == ZEINFO_FIELD_SURFACE_STATE)
            bind(launch, surfaces, &launch->arguments[field->argument], next);
        if (field->kind == ZEINFO_FIELD_SEGMENT_STATE)
            bind(launch, surfaces, &launch->segments[field->segment], next);
    }
    return true;
}

/* The counters of a barrier for the whole launch. A work-group here runs to its end before the next
 * begins, so with several that barrier would never open. */
static bool map_sync_buffer(struct launch *launch, struct error *error)
{
    if (launch->group_total > 1 && zeinfo_has_field(launch->kernel->info, ZEINFO_FIELD_SYNC_BUFFER))
        return error_set(error,
                         "it has a barrier across work-groups, which runs with one group only");
    if (!payload_offers(launch->kernel, ZEINFO_FIELD_SYNC_BUFFER) || launch->group_total > 1)
        return true;
    struct emu_region region = {PAYLOAD_SYNC_ADDRESS, SYNC_BUFFER_SIZE,
                                arena_alloc(&launch->arena, SYNC_BUFFER_SIZE, 1)};
    return region.bytes ? emu_memory_map(launch->memory, region, error) : error_no_memory(error);
}

static bool set_up(struct launch *launch, struct error *error)
{
    const struct loaded_kernel *kernel = launch->kernel;
    const struct zeinfo_kernel *info = kernel->info;
    if (info->invalid_reason)
        return error_set(error, "IGC marked it invalid for this device (%s)", info->invalid_reason);
    if (info->has_two_scratch_spaces)
        return error_set(error, "it has two scratch spaces, and only one is emulated");
    if (info->grf_count > MAX_GRF_COUNT)
        return error_set(error, "it needs %u registers", info->grf_count);
    if (info->private_size > MAX_THREAD_MEMORY || info->scratch_size > MAX_THREAD_MEMORY)
        return error_set(error, "it needs over %" PRIu64 " MiB of private memory for each thread",
                         MAX_THREAD_MEMORY >> 20);
    launch->setup = (struct emu_setup){
        .program = kernel->program,
        .memory = launch->memory,
        .entry = kernel->entry,
        .simd_width = info->simd_width,
        .grf_count = info->grf_count,
        .thread_count = (unsigned)((group_size(launch) + info->simd_width - 1) / info->simd_width),
        .scratch_size = info->scratch_size,
        .private_address = RUNTIME_DATA_BASE,
        .private_size = info->private_size,
    };
    return local_memory_lay_out(launch, error) && bind_surfaces(launch, error) &&
           images_bind(launch, error) && payload_build(launch, error) &&
           printf_map_buffers(launch, error) && map_sync_buffer(launch, error) &&
           tensors_find_gaps(launch, error) && restrictions_find(launch, error);
}

struct launch *launch_create(const struct loaded_kernel *kernel, struct emu_memory *memory,
                             struct cursor *request, struct error *error)
{
    struct launch *launch = malloc(sizeof *launch);
    if (!launch) {
        error_no_memory(error);
        return NULL;
    }
    *launch = (struct launch){.kernel = kernel, .memory = memory};
    if (read_ranges(launch, request, error) && read_arguments(launch, request, error) &&
        read_origin(launch, request, error) && tensors_read(launch, request, error) &&
        set_up(launch, error))
        return launch;
    launch_destroy(launch);
    error_context(error, "cannot launch kernel %s", kernel->name);
    return NULL;
}

static bool copy_arguments(struct launch *copy, const struct launch *launch, struct error *error)
{
    const struct zeinfo_kernel *info = copy->kernel->info, *original = launch->kernel->info;
    if (group_size(copy) > gpu_max_group_size(copy->kernel->gpu, info->simd_width))
        return error_set(error, "its work-groups are too large");
    if (info->arguments.count != original->arguments.count)
        return error_set(error, "it has other arguments");
    copy->arguments = arena_copy(&copy->arena, launch->arguments,
                                 (info->arguments.count + 1) * sizeof *copy->arguments);
    for (size_t i = 0; copy->arguments && i < info->arguments.count; i++) {
        if (zeinfo_is_sent_as_bytes(info->arguments.items[i].kind) !=
            zeinfo_is_sent_as_bytes(original->arguments.items[i].kind))
            return error_set(error, "argument %zu is of another kind", i);
        copy->arguments[i].offset = copy->arguments[i].surface = 0;
    }
    return copy->arguments || error_no_memory(error);
}

struct launch *launch_create_like(const struct launch *launch, const struct loaded_kernel *kernel,
                                  struct emu_memory *memory, struct error *error)
{
    struct launch *copy = calloc(1, sizeof *copy);
    if (!copy) {
        error_no_memory(error);
        return NULL;
    }
    memcpy(copy, launch, offsetof(struct launch, memory));
    copy->kernel = kernel;
    copy->memory = memory;
    copy->uneven = launch->uneven;
    if (copy_arguments(copy, launch, error) && set_up(copy, error))
        return copy;
    launch_destroy(copy);
    error_context(error, "cannot launch kernel %s", kernel->name);
    return NULL;
}

void launch_destroy(struct launch *launch)
{
    if (!launch)
        return;
    payload_unmap(launch);
    emu_memory_unmap(launch->memory, images_record_address(0));
    emu_memory_unmap(launch->memory, PAYLOAD_SYNC_ADDRESS);
    emu_memory_unmap(launch->memory, ASSERT_BUFFER_ADDRESS);
    emu_memory_unmap(launch->memory, PRINTF_BUFFER_ADDRESS);
    free(launch->printf_buffer);
    free(launch->assert_buffer);
    arena_deinit(&launch->arena);
    free(launch);
}

static void split_index(uint64_t index, const uint64_t sizes[3], uint64_t id[3])
{
    id[0] = index % sizes[0];
    id[1] = index / sizes[0] % sizes[1];
    id[2] = index / sizes[0] / sizes[1];
}

static void start_group(const struct launch *launch, struct emu_group *group, uint64_t index,
                        bool is_unobserved)
{
    uint64_t id[3];
    split_index(launch->first_group + index, launch->group_count, id);
    struct emu_dispatch dispatch = payload_dispatch(launch, id);
    dispatch.is_unobserved = is_unobserved && !launch->fill;
    emu_group_set_number(group, index);
    emu_group_dispatch(group, &dispatch);
    if (launch->fill)
        fill_group(launch, group);
}

void launch_start_group(const struct launch *launch, struct emu_group *group, uint64_t index)
{
    start_group(launch, group, index, false);
}

void launch_start_unobserved_group(const struct launch *launch, struct emu_group *group,
                                   uint64_t index)
{
    start_group(launch, group, index, true);
}

bool launch_work_item(const struct launch *launch, uint64_t group_index, unsigned thread,
                      unsigned lane, struct work_item *item)
{
    uint64_t index = (uint64_t)thread * launch->setup.simd_width + lane;
    uint64_t group_id[3], size[3];
    split_index(launch->first_group + group_index, launch->group_count, group_id);
    if (lane >= launch->setup.simd_width || group_index >= launch->group_total ||
        index >= launch_group_size(launch, launch_group_shape(launch, group_id), size))
        return false;
    memcpy(item->group_id, group_id, sizeof group_id);
    split_index(index, size, item->local_id);
    for (size_t i = 0; i < 3; i++)
        item->global_id[i] = launch->global_offset[i] + item->group_id[i] * launch->local_size[i] +
                             item->local_id[i];
    return true;
}
