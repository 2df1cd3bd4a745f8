#include "runtime/checks/tensor-text.h"

#include <inttypes.h>

#include "runtime/tensors.h"

/* Allocations are further apart than this, but an access that is so far off may be another's. */
#define NEAR (UINT64_C(4) << 20)

#define FOR_EACH_ARGUMENT(argument, launch)                                                        \
    for (const struct launch_argument *(argument) = (launch)->arguments;                           \
         (argument) < (launch)->arguments + (launch)->kernel->info->arguments.count; (argument)++)

static int64_t offset_in(const struct launch_argument *argument, uint64_t address)
{
    return (int64_t)(address - argument->address);
}

static bool has_element(const struct launch_argument *argument, uint64_t address)
{
    int64_t index[TENSOR_AXIS_LIMIT];
    uint64_t rest;
    return argument->description.item_size && argument->address &&
           tensor_index_at(&argument->description, offset_in(argument, address), index, &rest);
}

static const struct launch_argument *find_owner(const struct launch *launch, uint64_t address)
{
    FOR_EACH_ARGUMENT (argument, launch)
        if (has_element(argument, address))
            return argument;
    return NULL;
}

static uint64_t distance_from(const struct launch_argument *argument, uint64_t address)
{
    struct tensor_span span = tensor_span(&argument->description);
    uint64_t low = argument->address + span.low, high = argument->address + span.high;
    return address < low ? low - address : address < high ? 0 : address - high + 1;
}

struct tensor_place tensor_place_of(const struct launch *launch, uint64_t address, uint64_t size,
                                    const struct launch_argument *origin)
{
    struct tensor_place place = {find_owner(launch, address), address, .is_element = true};
    for (uint64_t i = 1; place.argument && place.is_element && i < size; i++)
        if (!find_owner(launch, address + i))
            place = (struct tensor_place){place.argument, address + i, .is_element = false};
    if (place.argument)
        return place;
    place = (struct tensor_place){origin, address, .is_guess = !origin};
    if (origin)
        return place;
    FOR_EACH_ARGUMENT (argument, launch)
        if (argument->description.item_size && argument->address &&
            (!place.argument ||
             distance_from(argument, address) < distance_from(place.argument, address)))
            place.argument = argument;
    return place;
}

/* As Python prints a tuple. */
static void put_tuple(const struct argument_description *tensor, bool wants_strides,
                      struct buffer *text)
{
    buffer_puts(text, "(");
    FOR_EACH (axis, &tensor->axes)
        buffer_printf(text, "%s%" PRId64, axis > tensor->axes.items ? ", " : "",
                      wants_strides ? axis->stride / (int64_t)tensor->item_size
                                    : (int64_t)axis->size);
    buffer_puts(text, tensor->axes.count == 1 ? ",)" : ")");
}

static void put_index(const struct argument_description *tensor, const int64_t *index,
                      struct buffer *text)
{
    buffer_printf(text, "%s[%s", tensor->name, tensor->axes.count ? "" : "()");
    for (size_t i = 0; i < tensor->axes.count; i++)
        buffer_printf(text, "%s%" PRId64, i ? ", " : "", index[i]);
    buffer_puts(text, "]");
}

/* As the kernel computes it: the pointer, and a number of elements. */
static void put_pointer(const struct argument_description *tensor, int64_t offset,
                        struct buffer *text)
{
    int64_t size = (int64_t)tensor->item_size, count = offset / size - (offset % size < 0);
    buffer_printf(text, "%s %c %" PRIu64, tensor->name, count < 0 ? '-' : '+',
                  count < 0 ? -(uint64_t)count : (uint64_t)count);
}

static void put_element(const struct launch_argument *argument, uint64_t address,
                        struct buffer *text)
{
    const struct argument_description *tensor = &argument->description;
    int64_t index[TENSOR_AXIS_LIMIT], offset = offset_in(argument, address);
    uint64_t rest;
    bool is_element = tensor_index_at(tensor, offset, index, &rest);
    bool is_between = rest >= tensor->item_size;
    put_pointer(tensor, offset, text);
    if (!is_element && is_between && distance_from(argument, address)) {
        buffer_puts(text, offset < 0 ? ", before its start" : ", past its end");
        return;
    }
    buffer_puts(text, is_element   ? ", which is "
                      : is_between ? ", in the gap next to "
                                   : ", which would be ");
    put_index(tensor, index, text);
}

static bool is_contiguous(const struct argument_description *tensor)
{
    uint64_t stride = tensor->item_size;
    for (size_t i = tensor->axes.count; i-- > 0; stride *= tensor->axes.items[i].size)
        if (tensor->axes.items[i].size > 1 && (uint64_t)tensor->axes.items[i].stride != stride)
            return false;
    return true;
}

void tensor_place_put(const struct launch *launch, const struct tensor_place *place,
                      struct buffer *text)
{
    const struct argument_description *tensor = &place->argument->description;
    buffer_puts(text, "at ");
    put_element(place->argument, place->address, text);
    FOR_EACH_ARGUMENT (alias, launch) {
        bool is_as_near =
            (place->is_guess || alias->address == place->argument->address) &&
            alias->description.item_size && alias->address &&
            distance_from(alias, place->address) == distance_from(place->argument, place->address);
        if (alias == place->argument ||
            !(place->is_element ? has_element(alias, place->address) : is_as_near))
            continue;
        buffer_puts(text, "; or at ");
        put_element(alias, place->address, text);
    }
    bool is_far = place->is_guess && distance_from(place->argument, place->address) > NEAR;
    buffer_printf(text, "\n  argument '%s'%s is %s of shape ", tensor->name,
                  is_far ? ", which is only the nearest," : "",
                  tensor->type + (*tensor->type == '*'));
    put_tuple(tensor, false, text);
    if (!is_contiguous(tensor)) {
        buffer_puts(text, " and strides ");
        put_tuple(tensor, true, text);
    }
    uint64_t in_storage = place->address - place->argument->address + tensor->storage_offset;
    if (!place->is_element && in_storage < tensor->storage_size)
        buffer_puts(text, "; it is a view, and the access stays inside its storage");
}

void tensor_put_null_arguments(const struct launch *launch, struct buffer *text)
{
    FOR_EACH_ARGUMENT (argument, launch) {
        const struct argument_description *own = &argument->description;
        if (own->name && *own->type == '*' && !argument->address)
            buffer_printf(text, "; argument '%s' %s", own->name,
                          own->item_size ? "has no elements" : "is None");
    }
}
