#include "runtime/capture/manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/quote.h"
#include "base/text.h"
#include "runtime/capture/format.h"
#include "runtime/capture/images.h"
#include "runtime/launch.h"
#include "runtime/protocol/protocol.h"

/* Of one launch. */
#define ALLOCATION_LIMIT 65536

struct parser {
    struct arena *arena;
    struct manifest *manifest;
    struct error *error;
};

static bool unpack(const struct parser *parser, json_t *value, const char *format, ...)
{
    json_error_t problem;
    va_list places;
    va_start(places, format);
    int status = json_vunpack_ex(value, &problem, 0, format, places);
    va_end(places);
    return status == 0 || error_set(parser->error, "%s", problem.text);
}

static bool check_list(const struct parser *parser, const json_t *list, const char *key,
                       size_t limit)
{
    return (json_is_array(list) && json_array_size(list) <= limit) ||
           error_set(parser->error, "'%s' must be a list of at most %zu", key, limit);
}

static bool check_range(const struct parser *parser, json_int_t number, const char *key,
                        uint64_t lowest, uint64_t highest)
{
    return (number >= 0 && (uint64_t)number >= lowest && (uint64_t)number <= highest) ||
           error_set(parser->error,
                     "'%s' is %" JSON_INTEGER_FORMAT ", not from %" PRIu64 " to %" PRIu64, key,
                     number, lowest, highest);
}

static bool read_address(const struct parser *parser, const char *text, uint64_t *address)
{
    char *end = NULL;
    errno = 0;
    *address = text && text_starts_with(text, "0x") ? strtoull(text, &end, 16) : 0;
    return (end && !*end && !errno) ||
           error_set(parser->error, "an address must be a text such as \"0x1f00\"");
}

static bool read_file_name(const struct parser *parser, const char *text, const char **name)
{
    const char *problem = capture_name_problem(text);
    if (!problem && !text_starts_with(text, CAPTURE_MEMORY "/"))
        problem = "is not in the folder " CAPTURE_MEMORY;
    *name = arena_strdup(parser->arena, text);
    return !problem || error_set(parser->error, "the name '%.200s' %s", text, problem);
}

static bool read_allocation(const struct parser *parser, json_t *record, bool is_live,
                            bool has_finished, struct captured_allocation *allocation)
{
    const char *address, *before, *after;
    json_int_t size;
    if (!allocation)
        return error_no_memory(parser->error);
    if (!unpack(parser, record, "{ss sI}", "address", &address, "size", &size) ||
        !read_address(parser, address, &allocation->address) ||
        !check_range(parser, size, "size", 1, is_live ? CAPTURE_SIZE_LIMIT : PROTOCOL_WINDOW_SIZE))
        return false;
    allocation->size = (uint64_t)size;
    if (allocation->address - parser->manifest->window > PROTOCOL_WINDOW_SIZE - allocation->size)
        return error_set(parser->error, "the allocation at %s is outside the window", address);
    if (is_live && (!unpack(parser, record, "{ss}", "before", &before) ||
                    !read_file_name(parser, before, &allocation->before)))
        return false;
    return !has_finished || (unpack(parser, record, "{ss}", "after", &after) &&
                             read_file_name(parser, after, &allocation->after));
}

static bool read_memory(const struct parser *parser, json_t *memory, json_t *freed,
                        struct captured_launch *launch)
{
    if (!check_list(parser, memory, "memory", ALLOCATION_LIMIT) ||
        !check_list(parser, freed, "freed", ALLOCATION_LIMIT))
        return false;
    uint64_t total = 0;
    for (size_t i = 0; i < json_array_size(memory); i++) {
        if (!read_allocation(parser, json_array_get(memory, i), true, launch->has_finished,
                             ARRAY_PUSH(parser->arena, &launch->memory)))
            return false;
        total += launch->memory.items[i].size;
    }
    for (size_t i = 0; i < json_array_size(freed); i++)
        if (!read_allocation(parser, json_array_get(freed, i), false, false,
                             ARRAY_PUSH(parser->arena, &launch->freed)))
            return false;
    return total <= CAPTURE_SIZE_LIMIT ||
           error_set(parser->error, "its memory is over the limit of %" PRIu64 " GiB",
                     CAPTURE_SIZE_LIMIT >> 30);
}

static bool read_bytes(const struct parser *parser, json_t *list,
                       struct captured_argument *argument)
{
    if (!check_list(parser, list, "bytes", UINT16_MAX))
        return false;
    argument->size = json_array_size(list);
    uint8_t *bytes = arena_alloc(parser->arena, argument->size + 1, 1);
    for (size_t i = 0; bytes && i < argument->size; i++) {
        json_int_t byte;
        if (!unpack(parser, json_array_get(list, i), "I", &byte) ||
            !check_range(parser, byte, "bytes", 0, UINT8_MAX))
            return false;
        bytes[i] = (uint8_t)byte;
    }
    argument->bytes = bytes;
    return true;
}

static bool read_axes(const struct parser *parser, json_t *shape, json_t *strides,
                      struct argument_description *tensor)
{
    if (!check_list(parser, shape, "shape", TENSOR_AXIS_LIMIT) ||
        !check_list(parser, strides, "strides", TENSOR_AXIS_LIMIT))
        return false;
    if (json_array_size(shape) != json_array_size(strides))
        return error_set(parser->error, "'shape' and 'strides' must be equally long");
    for (size_t i = 0; i < json_array_size(shape); i++) {
        json_int_t size, stride;
        if (!unpack(parser, json_array_get(shape, i), "I", &size) ||
            !check_range(parser, size, "shape", 0, INT64_MAX) ||
            !unpack(parser, json_array_get(strides, i), "I", &stride))
            return false;
        ARRAY_APPEND(parser->arena, &tensor->axes, {(uint64_t)size, stride});
    }
    return true;
}

/* Only the arguments of Triton's kernels have these keys. */
static bool read_description(const struct parser *parser, json_t *record,
                             struct captured_argument *argument)
{
    struct argument_description *own = &argument->description;
    const char *type = NULL;
    json_t *tensor = NULL, *shape, *strides;
    json_int_t item_size, storage_size, storage_offset;
    if (!unpack(parser, record, "{s?s s?o}", "type", &type, "tensor", &tensor))
        return false;
    if (!type || !argument->name)
        return true;
    *own = (struct argument_description){argument->name, .type = arena_strdup(parser->arena, type)};
    if (!tensor)
        return true;
    if (!unpack(parser, tensor, "{sI so so sI sI}", "item_size", &item_size, "shape", &shape,
                "strides", &strides, "storage_size", &storage_size, "storage_offset",
                &storage_offset) ||
        !check_range(parser, item_size, "item_size", 1, PROTOCOL_WINDOW_SIZE))
        return false;
    own->item_size = (uint64_t)item_size;
    own->storage_size = (uint64_t)storage_size;
    own->storage_offset = (uint64_t)storage_offset;
    return read_axes(parser, shape, strides, own);
}

static bool keep_bytes(const struct parser *parser, const void *bytes, size_t size,
                       struct captured_argument *argument)
{
    argument->size = size;
    argument->bytes = arena_copy(parser->arena, bytes, size);
    return argument->bytes || error_no_memory(parser->error);
}

static bool read_image(const struct parser *parser, json_t *record,
                       struct captured_argument *argument)
{
    struct image image;
    if (!capture_read_image(record, &image, parser->error))
        return false;
    image.address = argument->address;
    return keep_bytes(parser, &image, sizeof image, argument);
}

static bool read_sampler(const struct parser *parser, json_t *record,
                         struct captured_argument *argument)
{
    struct sampler sampler;
    return capture_read_sampler(record, &sampler, parser->error) &&
           keep_bytes(parser, &sampler, sizeof sampler, argument);
}

static bool read_argument(const struct parser *parser, json_t *record,
                          struct captured_argument *argument)
{
    const char *name = NULL, *address = NULL;
    json_t *bytes = NULL, *image = NULL, *sampler = NULL;
    json_int_t size = 0, lead = 0;
    int is_read_only = false, is_sub_buffer = false;
    if (!argument)
        return error_no_memory(parser->error);
    if (!unpack(parser, record, "{s?s s?s s?I s?I s?o s?o s?o s?b s?b}", "name", &name, "address",
                &address, "size", &size, "lead", &lead, "bytes", &bytes, "image", &image, "sampler",
                &sampler, "read_only", &is_read_only, "sub_buffer", &is_sub_buffer))
        return false;
    argument->flags =
        (is_read_only ? PROTOCOL_READ_ONLY : 0) | (is_sub_buffer ? PROTOCOL_SUB_BUFFER : 0);
    argument->name = name ? arena_strdup(parser->arena, name) : NULL;
    argument->size = (uint64_t)size;
    argument->lead = (uint64_t)lead;
    if (!read_description(parser, record, argument))
        return false;
    if (bytes)
        return read_bytes(parser, bytes, argument);
    return check_range(parser, size, "size", 0, PROTOCOL_WINDOW_SIZE) &&
           check_range(parser, lead, "lead", 0, PROTOCOL_WINDOW_SIZE) &&
           (!address || read_address(parser, address, &argument->address)) &&
           (!image || read_image(parser, image, argument)) &&
           (!sampler || read_sampler(parser, sampler, argument));
}

static bool read_sizes(const struct parser *parser, json_t *record, const char *key,
                       uint64_t sizes[3])
{
    json_int_t numbers[3];
    if (!unpack(parser, record, "{s[III!]}", key, &numbers[0], &numbers[1], &numbers[2]))
        return error_context(parser->error, "%s", key);
    for (size_t i = 0; i < 3; i++) {
        if (!check_range(parser, numbers[i], key, 0, UINT32_MAX))
            return false;
        sizes[i] = (uint64_t)numbers[i];
    }
    return true;
}

static bool read_frame(const struct parser *parser, json_t *record, struct launch_origin *origin)
{
    const char *file, *function, *text;
    json_int_t line;
    if (!unpack(parser, record, "{ss sI ss ss}", "file", &file, "line", &line, "function",
                &function, "text", &text) ||
        !check_range(parser, line, "line", 0, UINT32_MAX))
        return false;
    struct arena *arena = parser->arena;
    ARRAY_APPEND(arena, &origin->frames,
                 {arena_strdup(arena, file), arena_strdup(arena, function), quote_line(arena, text),
                  (uint32_t)line});
    return true;
}

/* Early captures have neither key. The launch then goes by its number among its kernel's. */
static bool read_origin(const struct parser *parser, json_t *record, struct captured_launch *launch)
{
    json_int_t number = -1;
    json_t *frames = NULL;
    if (!unpack(parser, record, "{s?I s?o}", "launch", &number, "frames", &frames) ||
        (json_object_get(record, "launch") &&
         !check_range(parser, number, "launch", 1, INT64_MAX)) ||
        (frames && !check_list(parser, frames, "frames", LAUNCH_FRAME_LIMIT)))
        return false;
    launch->origin.number = number > 0 ? (uint64_t)number : launch->number;
    for (size_t i = 0; i < json_array_size(frames); i++)
        if (!read_frame(parser, json_array_get(frames, i), &launch->origin))
            return error_context(parser->error, "frame %zu", i);
    return true;
}

static bool read_launch(const struct parser *parser, json_t *record, size_t index)
{
    struct manifest *manifest = parser->manifest;
    struct captured_launch *launch = ARRAY_PUSH(parser->arena, &manifest->launches);
    const char *kernel;
    json_int_t number, module, kernel_index, dimensions;
    json_t *arguments, *memory, *freed;
    int has_finished;
    if (!launch)
        return error_no_memory(parser->error);
    if (!unpack(parser, record, "{ss sI sI sI sI so so so sb}", "kernel", &kernel, "number",
                &number, "module", &module, "kernel_index", &kernel_index, "dimensions",
                &dimensions, "arguments", &arguments, "memory", &memory, "freed", &freed,
                "finished", &has_finished) ||
        !check_range(parser, module, "module", 1, manifest->modules.count) ||
        !check_range(parser, kernel_index, "kernel_index", 0, UINT32_MAX) ||
        !check_range(parser, dimensions, "dimensions", 1, 3) ||
        !check_list(parser, arguments, "arguments", ZEINFO_MAX_ARGUMENTS))
        return false;
    *launch = (struct captured_launch){arena_strdup(parser->arena, kernel),
                                       number,
                                       module - 1,
                                       kernel_index,
                                       .range.dimensions = dimensions,
                                       .has_finished = has_finished};
    manifest->modules.items[launch->module].last_use = index;
    json_int_t group = 0;
    if (!unpack(parser, record, "{s?I}", "group", &group) ||
        !check_range(parser, group, "group", 0, INT64_MAX - 1))
        return false;
    launch->range.only_group = json_object_get(record, "group") ? (uint64_t)group + 1 : 0;
    for (size_t i = 0; i < json_array_size(arguments); i++)
        if (!read_argument(parser, json_array_get(arguments, i),
                           ARRAY_PUSH(parser->arena, &launch->arguments)))
            return error_context(parser->error, "argument %zu", i);
    return read_sizes(parser, record, "global_offset", launch->range.global_offset) &&
           read_sizes(parser, record, "global_size", launch->range.global_size) &&
           read_sizes(parser, record, "local_size", launch->range.local_size) &&
           read_memory(parser, memory, freed, launch) && read_origin(parser, record, launch);
}

static bool read_module(const struct parser *parser, json_t *record)
{
    struct captured_module *module = ARRAY_PUSH(parser->arena, &parser->manifest->modules);
    json_t *variables;
    if (!module)
        return error_no_memory(parser->error);
    if (!unpack(parser, record, "{so}", "variables", &variables) ||
        !check_list(parser, variables, "variables", ALLOCATION_LIMIT))
        return false;
    for (size_t i = 0; i < json_array_size(variables); i++) {
        uint64_t *address = ARRAY_PUSH(parser->arena, &module->variables);
        if (!address)
            return error_no_memory(parser->error);
        if (!read_address(parser, json_string_value(json_array_get(variables, i)), address))
            return false;
    }
    return true;
}

static bool read_head(const struct parser *parser, json_t *root)
{
    struct manifest *manifest = parser->manifest;
    const char *format, *device, *window;
    json_int_t version;
    if (!unpack(parser, root, "{ss sI}", "format", &format, "version", &version))
        return false;
    if (strcmp(format, CAPTURE_FORMAT) != 0)
        return error_set(parser->error, "its format is not '" CAPTURE_FORMAT "'");
    if (version != CAPTURE_VERSION)
        return error_set(parser->error,
                         "it is of version %" JSON_INTEGER_FORMAT ", and this igcdbg reads only "
                         "version %d; try a newer one",
                         version, CAPTURE_VERSION);
    if (!unpack(parser, root, "{ss ss}", "device", &device, "window", &window) ||
        !gpu_find(device, parser->error) || !read_address(parser, window, &manifest->window))
        return false;
    manifest->device = arena_strdup(parser->arena, device);
    return (manifest->window >= RUNTIME_HEAP_BASE && manifest->window <= INT64_MAX) ||
           error_set(parser->error, "device memory cannot be at %s", window);
}

static bool read_root(const struct parser *parser, json_t *root)
{
    json_t *modules, *launches;
    if (!read_head(parser, root) ||
        !unpack(parser, root, "{so so}", "modules", &modules, "launches", &launches) ||
        !check_list(parser, modules, "modules", CAPTURE_FILE_COUNT_LIMIT))
        return false;
    if (json_array_size(launches) == 0)
        return error_set(parser->error, "it has no launches");
    for (size_t i = 0; i < json_array_size(modules); i++)
        if (!read_module(parser, json_array_get(modules, i)))
            return error_context(parser->error, "module %zu", i + 1);
    for (size_t i = 0; i < json_array_size(launches); i++)
        if (!read_launch(parser, json_array_get(launches, i), i))
            return error_context(parser->error, "launch %zu", i + 1);
    return !parser->arena->failed || error_no_memory(parser->error);
}

bool manifest_parse(const char *text, size_t size, struct arena *arena, struct manifest *manifest,
                    struct error *error)
{
    size_t skipped = size >= 3 ? (size_t)(text_skip_byte_order_mark(text) - text) : 0;
    json_error_t problem;
    json_t *root = json_loadb(text + skipped, size - skipped, JSON_REJECT_DUPLICATES, &problem);
    bool ok = root ? read_root(&(struct parser){arena, manifest, error}, root)
                   : error_set(error, "line %d: %s", problem.line, problem.text);
    json_decref(root);
    return ok || error_context(error, CAPTURE_MANIFEST);
}
