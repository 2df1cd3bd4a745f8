#include "runtime/tensors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/protocol/protocol.h"

/* Where axes overlap, this many indices are tried for one offset. */
#define SEARCH_LIMIT 100000

static uint64_t step_of(const struct tensor_axis *axis)
{
    return axis->stride < 0 ? -(uint64_t)axis->stride : (uint64_t)axis->stride;
}

struct tensor_span tensor_span(const struct argument_description *tensor)
{
    struct tensor_span span = {0, (int64_t)tensor->item_size};
    FOR_EACH (axis, &tensor->axes) {
        if (axis->size == 0)
            return (struct tensor_span){0};
        *(axis->stride < 0 ? &span.low : &span.high) += (int64_t)(axis->size - 1) * axis->stride;
    }
    return span;
}

/* ---- Reading ---- */

static bool is_sound(const struct launch_argument *argument)
{
    const struct argument_description *tensor = &argument->description;
    FOR_EACH (axis, &tensor->axes)
        if (axis->size > INT64_MAX || step_of(axis) > INT64_MAX ||
            (axis->size > 1 && step_of(axis) > PROTOCOL_WINDOW_SIZE / (axis->size - 1)))
            return false;
    if (tensor->item_size > PROTOCOL_WINDOW_SIZE || tensor->axes.count > TENSOR_AXIS_LIMIT)
        return false;
    struct tensor_span span = tensor_span(tensor);
    return span.low == span.high ||
           (tensor->item_size && (uint64_t)-span.low <= argument->lead &&
            (uint64_t)span.high <= argument->size && argument->size <= PROTOCOL_WINDOW_SIZE &&
            argument->lead <= PROTOCOL_WINDOW_SIZE && !argument->value);
}

bool tensors_read(struct launch *launch, struct cursor *request, struct error *error)
{
    for (size_t i = 0; cursor_remaining(request) && !request->failed; i++) {
        if (i == launch->kernel->info->arguments.count)
            return error_set(error, "it describes more arguments than the kernel has");
        struct argument_description *own = &launch->arguments[i].description;
        own->name = arena_strdup(&launch->arena, cursor_string(request));
        own->type = arena_strdup(&launch->arena, cursor_string(request));
        own->item_size = cursor_u64(request);
        own->storage_size = cursor_u64(request);
        own->storage_offset = cursor_u64(request);
        for (uint64_t count = cursor_u64(request); count && !request->failed; count--) {
            struct tensor_axis axis = {.size = cursor_u64(request)};
            axis.stride = (int64_t)cursor_u64(request);
            ARRAY_APPEND(&launch->arena, &own->axes, axis);
        }
        if (launch->arena.failed)
            return error_no_memory(error);
        if (request->failed || !is_sound(&launch->arguments[i]))
            return error_set(error, "the shape and strides of argument %zu do not fit its memory",
                             i);
        launch->is_tritons = true;
    }
    return true;
}

/* ---- Indices ---- */

/* The axes on which the address changes, those of the longest steps first. */
static size_t order_axes(const struct argument_description *tensor, size_t order[TENSOR_AXIS_LIMIT])
{
    const struct tensor_axis *axes = tensor->axes.items;
    size_t count = 0;
    for (size_t i = 0; i < tensor->axes.count; i++) {
        if (axes[i].size < 2 || !axes[i].stride)
            continue;
        size_t at = count++;
        for (; at && step_of(&axes[order[at - 1]]) < step_of(&axes[i]); at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    return count;
}

struct search {
    const struct argument_description *tensor;
    size_t order[TENSOR_AXIS_LIMIT], count, tries;
    int64_t *index;
};

static void set_index(struct search *search, size_t level, int64_t steps)
{
    const struct tensor_axis *axis = &search->tensor->axes.items[search->order[level]];
    search->index[search->order[level]] =
        axis->stride < 0 ? (int64_t)axis->size - 1 - steps : steps;
}

/* `offset` counts from the lowest byte of what the axes from that level on reach, `extent` bytes.
 */
static bool find_element(struct search *search, size_t level, uint64_t offset, uint64_t extent)
{
    if (offset >= extent || level == search->count)
        return offset < extent;
    const struct tensor_axis *axis = &search->tensor->axes.items[search->order[level]];
    uint64_t step = step_of(axis), inner = extent - (axis->size - 1) * step;
    for (uint64_t steps = MIN(offset / step, axis->size - 1) + 1;
         steps-- > 0 && offset - steps * step < inner && search->tries++ < SEARCH_LIMIT;) {
        set_index(search, level, (int64_t)steps);
        if (find_element(search, level + 1, offset - steps * step, inner))
            return true;
    }
    return false;
}

/* Before the start, the fewest axes are negative: -1 is (0, -1), and not (-1, last). */
static uint64_t extrapolate(struct search *search, int64_t offset)
{
    for (size_t level = 0; level < search->count; level++) {
        int64_t step = (int64_t)step_of(&search->tensor->axes.items[search->order[level]]);
        int64_t steps = offset / step - (level + 1 == search->count && offset % step < 0);
        set_index(search, level, steps);
        offset -= steps * step;
    }
    return (uint64_t)offset;
}

bool tensor_index_at(const struct argument_description *tensor, int64_t offset,
                     int64_t index[TENSOR_AXIS_LIMIT], uint64_t *rest)
{
    struct tensor_span span = tensor_span(tensor);
    struct search search = {.tensor = tensor, .index = index};
    search.count = order_axes(tensor, search.order);
    offset = (int64_t)((uint64_t)offset - (uint64_t)span.low);
    memset(index, 0, tensor->axes.count * sizeof *index);
    *rest = 0;
    if (offset >= 0 && find_element(&search, 0, offset, span.high - span.low))
        return true;
    /* With one element, the last axis is the one that was overrun. */
    if (!search.count && tensor->axes.count && ARRAY_LAST(&tensor->axes)->stride > 0)
        search.order[search.count++] = tensor->axes.count - 1;
    *rest = extrapolate(&search, offset);
    return false;
}

/* ---- Gaps ---- */

static bool has_gaps(const struct argument_description *tensor)
{
    size_t order[TENSOR_AXIS_LIMIT];
    uint64_t extent = tensor->item_size;
    for (size_t level = order_axes(tensor, order); level-- > 0;) {
        const struct tensor_axis *axis = &tensor->axes.items[order[level]];
        if (step_of(axis) > extent)
            return true;
        extent += (axis->size - 1) * step_of(axis);
    }
    return false;
}

/* Whether it is a tensor with elements in that allocation. */
static bool lies_in(const struct launch_argument *argument, const struct emu_region *allocation)
{
    struct tensor_span span = tensor_span(&argument->description);
    return span.low < span.high && argument->address + span.low >= allocation->address &&
           argument->address + span.high - allocation->address <= allocation->size &&
           argument->address - allocation->address < allocation->size;
}

/* Each axis repeats what the shorter ones have marked, in ever larger numbers of copies. */
static bool mark_elements(const struct launch_argument *argument, const struct emu_sparse *sparse,
                          uint8_t *is_element)
{
    const struct argument_description *tensor = &argument->description;
    struct tensor_span span = tensor_span(tensor);
    size_t order[TENSOR_AXIS_LIMIT], extent = tensor->item_size >> sparse->shift;
    uint8_t *own = calloc((size_t)(span.high - span.low) >> sparse->shift, 1);
    if (!own)
        return false;
    memset(own, 1, extent);
    for (size_t level = order_axes(tensor, order); level-- > 0;) {
        const struct tensor_axis *axis = &tensor->axes.items[order[level]];
        for (uint64_t done = 1, more; done < axis->size; done += more) {
            more = MIN(done, axis->size - done);
            size_t distance = more * step_of(axis) >> sparse->shift;
            for (size_t i = extent; i-- > 0;)
                own[i + distance] |= own[i];
            extent += distance;
        }
    }
    is_element += (argument->address + span.low - sparse->address) >> sparse->shift;
    for (size_t i = 0; i < extent; i++)
        is_element[i] |= own[i];
    free(own);
    return true;
}

/* Tensors that overlap share an allocation, and an element of any of them is no gap. */
static bool map_allocation(struct launch *launch, const struct emu_region *allocation,
                           struct emu_sparse *sparse)
{
    const struct launch_argument *end = launch->arguments + launch->kernel->info->arguments.count;
    uint64_t bits = allocation->address;
    for (const struct launch_argument *other = launch->arguments; other < end; other++) {
        if (!lies_in(other, allocation))
            continue;
        bits |= other->address | other->description.item_size;
        FOR_EACH (axis, &other->description.axes)
            bits |= axis->size > 1 ? step_of(axis) : 0;
    }
    *sparse = (struct emu_sparse){allocation->address, allocation->size,
                                  .shift = (unsigned)__builtin_ctzll(bits)};
    uint8_t *is_element = arena_alloc(&launch->arena, (allocation->size >> sparse->shift) + 1, 1);
    sparse->is_element = is_element;
    for (const struct launch_argument *other = launch->arguments; other < end; other++)
        if (!is_element ||
            (lies_in(other, allocation) && !mark_elements(other, sparse, is_element)))
            return false;
    return true;
}

bool tensors_find_gaps(struct launch *launch, struct error *error)
{
    struct emu_setup *setup = &launch->setup;
    size_t count = launch->kernel->info->arguments.count;
    struct emu_sparse *found = arena_alloc(&launch->arena, count + 1, sizeof *found);
    if (!found)
        return error_no_memory(error);
    setup->sparse = found;
    for (const struct launch_argument *own = launch->arguments; own < launch->arguments + count;
         own++) {
        const struct emu_region *allocation =
            own->description.item_size ? emu_memory_find(launch->memory, own->address) : NULL;
        if (allocation && lies_in(own, allocation) && has_gaps(&own->description) &&
            !emu_setup_sparse_at(setup, own->address) &&
            !map_allocation(launch, allocation, &found[setup->sparse_count++]))
            return error_no_memory(error);
    }
    return true;
}
