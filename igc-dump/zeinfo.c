#include "igc-dump/zeinfo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

#include "base/buffer.h"
#include "base/text.h"
#include "igc-dump/symbol-name.h"

#define MAX_ATTRIBUTES_SIZE 4096
#define LOCAL_GRANULE 1024

/* The first problem is kept and later reads go on harmlessly, so that the parser tests once. */
struct reader {
    yaml_document_t document;
    struct arena *arena;
    struct error *error;
    bool failed;
};

static void complain(struct reader *reader, const yaml_node_t *node, const char *key,
                     const char *problem)
{
    if (!reader->failed)
        error_set(reader->error, "line %zu: %s %s", node ? node->start_mark.line + 1 : 1, key,
                  problem);
    reader->failed = true;
}

static const char *scalar(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static yaml_node_t *member(struct reader *reader, const yaml_node_t *map, const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++)
        if (strcmp(scalar(yaml_document_get_node(&reader->document, pair->key)), key) == 0)
            return yaml_document_get_node(&reader->document, pair->value);
    return NULL;
}

/* An item of the list under `key`; NULL past its end. */
static yaml_node_t *item(struct reader *reader, const yaml_node_t *map, const char *key,
                         size_t index)
{
    const yaml_node_t *list = member(reader, map, key);
    if (reader->failed || !list || list->type != YAML_SEQUENCE_NODE)
        return NULL;
    const yaml_node_item_t *items = list->data.sequence.items.start;
    if (index >= (size_t)(list->data.sequence.items.top - items))
        return NULL;
    return yaml_document_get_node(&reader->document, items[index]);
}

static bool says(struct reader *reader, const yaml_node_t *map, const char *key, const char *word)
{
    return strcmp(scalar(member(reader, map, key)), word) == 0;
}

static char *copy_text(struct reader *reader, const yaml_node_t *map, const char *key)
{
    const yaml_node_t *node = member(reader, map, key);
    return node ? arena_strdup(reader->arena, scalar(node)) : NULL;
}

static uint32_t to_number(struct reader *reader, const yaml_node_t *node, const char *key)
{
    if (!node)
        return 0;
    char *end;
    unsigned long long value = strtoull(scalar(node), &end, 10);
    if (end != scalar(node) && !*end && value <= INT32_MAX)
        return (uint32_t)value;
    complain(reader, node, key, "is not a number from 0 to 2147483647");
    return 0;
}

/* Zero if the key is absent. */
static uint32_t number(struct reader *reader, const yaml_node_t *map, const char *key)
{
    return to_number(reader, member(reader, map, key), key);
}

/* The argument whose index is under `key`. The list grows to hold it. */
static struct zeinfo_argument *argument_at(struct reader *reader, struct zeinfo_kernel *kernel,
                                           const yaml_node_t *map, const char *key)
{
    uint32_t index = number(reader, map, key);
    if (!member(reader, map, key) || index >= ZEINFO_MAX_ARGUMENTS) {
        complain(reader, map, key, "is missing or too large");
        return NULL;
    }
    while (kernel->arguments.count <= index)
        if (!ARRAY_APPEND(reader->arena, &kernel->arguments, {.surface = -1}))
            return NULL;
    return &kernel->arguments.items[index];
}

static enum zeinfo_field_kind field_kind(struct reader *reader, const yaml_node_t *node)
{
    static const struct {
        const char *type;
        enum zeinfo_field_kind kind;
    } kinds[] = {
        {"arg_byvalue", ZEINFO_FIELD_VALUE},
        {"buffer_address", ZEINFO_FIELD_ADDRESS},
        {"buffer_offset", ZEINFO_FIELD_SURFACE_OFFSET},
        {"buffer_size", ZEINFO_FIELD_BUFFER_SIZE},
        {"work_dimensions", ZEINFO_FIELD_DIMENSIONS},
        {"global_id_offset", ZEINFO_FIELD_GLOBAL_OFFSET},
        {"global_size", ZEINFO_FIELD_GLOBAL_SIZE},
        {"local_size", ZEINFO_FIELD_LOCAL_SIZE},
        {"enqueued_local_size", ZEINFO_FIELD_ENQUEUED_LOCAL_SIZE},
        {"group_count", ZEINFO_FIELD_GROUP_COUNT},
        {"private_base_stateless", ZEINFO_FIELD_PRIVATE_BASE},
        {"printf_buffer", ZEINFO_FIELD_PRINTF_BUFFER},
        {"assert_buffer", ZEINFO_FIELD_ASSERT_BUFFER},
        {"sync_buffer", ZEINFO_FIELD_SYNC_BUFFER},
        {"implicit_arg_buffer", ZEINFO_FIELD_IMPLICIT_ARGUMENTS},
        {"image_width", ZEINFO_FIELD_IMAGE_WIDTH},
        {"image_height", ZEINFO_FIELD_IMAGE_HEIGHT},
        {"image_depth", ZEINFO_FIELD_IMAGE_DEPTH},
        {"image_array_size", ZEINFO_FIELD_IMAGE_LAYERS},
        {"image_channel_order", ZEINFO_FIELD_IMAGE_ORDER},
        {"image_channel_data_type", ZEINFO_FIELD_IMAGE_CHANNEL_TYPE},
        {"image_num_mip_levels", ZEINFO_FIELD_IMAGE_MIP_LEVELS},
        {"image_num_samples", ZEINFO_FIELD_IMAGE_SAMPLES},
        {"sampler_address", ZEINFO_FIELD_SAMPLER_ADDRESSING},
        {"sampler_normalized", ZEINFO_FIELD_SAMPLER_NORMALIZED},
        {"sampler_snap_wa", ZEINFO_FIELD_SAMPLER_SNAPS},
        {"inline_sampler", ZEINFO_FIELD_INLINE_SAMPLER_STATE},
    };
    if (says(reader, node, "addrmode", "stateless") &&
        says(reader, node, "arg_type", "arg_bypointer"))
        return ZEINFO_FIELD_ADDRESS;
    if (says(reader, node, "addrmode", "slm"))
        return ZEINFO_FIELD_LOCAL_ADDRESS;
    if (says(reader, node, "addrmode", "bindless") &&
        says(reader, node, "arg_type", "arg_bypointer"))
        return says(reader, node, "addrspace", "sampler") ? ZEINFO_FIELD_SAMPLER_STATE
                                                          : ZEINFO_FIELD_SURFACE_STATE;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (says(reader, node, "arg_type", kinds[i].type))
            return kinds[i].kind;
    return ZEINFO_FIELD_UNKNOWN;
}

/* Payloads spell a space "global", and declarations "__global". */
static enum zeinfo_argument_kind kind_of_space(const char *space)
{
    space += strspn(space, "_");
    if (strcmp(space, "global") == 0)
        return ZEINFO_ARGUMENT_GLOBAL;
    if (strcmp(space, "constant") == 0)
        return ZEINFO_ARGUMENT_CONSTANT;
    if (strcmp(space, "local") == 0)
        return ZEINFO_ARGUMENT_LOCAL;
    if (strcmp(space, "image") == 0)
        return ZEINFO_ARGUMENT_IMAGE;
    return strcmp(space, "sampler") == 0 ? ZEINFO_ARGUMENT_SAMPLER : ZEINFO_ARGUMENT_VALUE;
}

/* The place in `words` of the one under `key`; 0 if it is none of them. */
static uint32_t choice(struct reader *reader, const yaml_node_t *map, const char *key,
                       const char *const *words)
{
    for (uint32_t i = 0; words[i]; i++)
        if (says(reader, map, key, words[i]))
            return i;
    return 0;
}

static uint32_t sampler_index(struct reader *reader, const yaml_node_t *node)
{
    uint32_t index = number(reader, node, "sampler_index");
    if (index >= ZEINFO_MAX_SAMPLERS)
        complain(reader, node, "sampler_index", "is too large");
    return index;
}

static void read_inline_sampler(struct reader *reader, const yaml_node_t *node,
                                struct zeinfo_kernel *kernel)
{
    static const char *const modes[] = {"none",   "clamp_border", "clamp_edge",
                                        "repeat", "mirror",       NULL};
    struct sampler sampler = {choice(reader, node, "addrmode", modes),
                              says(reader, node, "normalized", "true"),
                              says(reader, node, "filtermode", "linear")};
    ARRAY_APPEND(reader->arena, &kernel->inline_samplers, {sampler_index(reader, node), sampler});
}

/* -1 if there is none. */
static int surface_index(struct reader *reader, const yaml_node_t *node)
{
    uint32_t surface = number(reader, node, "bti_value");
    if (surface >= ZEINFO_MAX_SURFACES)
        complain(reader, node, "bti_value", "is too large");
    return member(reader, node, "bti_value") && !reader->failed ? (int)surface : -1;
}

static void read_segment(struct reader *reader, const yaml_node_t *node,
                         struct zeinfo_kernel *kernel, struct zeinfo_field *field)
{
    field->kind = says(reader, node, "addrmode", "bindless") ? ZEINFO_FIELD_SEGMENT_STATE
                                                             : ZEINFO_FIELD_SEGMENT_ADDRESS;
    field->segment =
        says(reader, node, "arg_type", "const_base") ? ZEINFO_CONSTANTS : ZEINFO_VARIABLES;
    if (member(reader, node, "bti_value"))
        kernel->segment_surfaces[field->segment] = surface_index(reader, node);
}

static void read_field(struct reader *reader, const yaml_node_t *node, struct zeinfo_kernel *kernel)
{
    struct zeinfo_field field = {
        .kind = field_kind(reader, node),
        .type = arena_strdup(reader->arena, scalar(member(reader, node, "arg_type"))),
        .offset = number(reader, node, "offset"),
        .size = number(reader, node, "size"),
        .source_offset = number(reader, node, "source_offset"),
        .alignment = number(reader, node, "slm_alignment"),
        .sampler_index = sampler_index(reader, node),
    };
    if (says(reader, node, "arg_type", "const_base") ||
        says(reader, node, "arg_type", "global_base"))
        read_segment(reader, node, kernel, &field);
    bool is_pointer = says(reader, node, "arg_type", "arg_bypointer");
    if (is_pointer ||
        (field.kind >= ZEINFO_FIELD_VALUE && field.kind <= ZEINFO_FIELD_SAMPLER_STATE)) {
        struct zeinfo_argument *argument = argument_at(reader, kernel, node, "arg_index");
        if (!argument)
            return;
        field.argument = (uint32_t)(argument - kernel->arguments.items);
        if (is_pointer && argument->kind != ZEINFO_ARGUMENT_PIPE) {
            argument->kind = kind_of_space(scalar(member(reader, node, "addrspace")));
            argument->sampler_index = field.sampler_index;
        }
    }
    /* An argument that the code reaches by its binding table index takes no room. */
    if (field.size)
        ARRAY_APPEND(reader->arena, &kernel->fields, field);
}

static void read_declaration(struct reader *reader, const yaml_node_t *node,
                             struct zeinfo_kernel *kernel)
{
    struct zeinfo_argument *argument = argument_at(reader, kernel, node, "index");
    if (!argument)
        return;
    argument->name = copy_text(reader, node, "name");
    argument->type_qualifiers = copy_text(reader, node, "type_qualifiers");
    argument->kind = kind_of_space(scalar(member(reader, node, "address_qualifier")));
    /* The size follows the type, as in "float4;16". */
    char *type = copy_text(reader, node, "type_name");
    char *separator = type ? strrchr(type, ';') : NULL;
    if (separator) {
        *separator = '\0';
        argument->size = (uint32_t)strtoul(separator + 1, NULL, 10);
    }
    argument->type_name = type;
    static const char *const accesses[] = {"NONE", "__read_only", "__write_only", "__read_write",
                                           NULL};
    argument->access = choice(reader, node, "access_qualifier", accesses);
    if (argument->access != ZEINFO_ACCESS_NONE)
        argument->kind = strstr(scalar(member(reader, node, "type_qualifiers")), "pipe")
                             ? ZEINFO_ARGUMENT_PIPE
                             : ZEINFO_ARGUMENT_IMAGE;
    else if (type && strcmp(type, "sampler_t") == 0)
        argument->kind = ZEINFO_ARGUMENT_SAMPLER;
}

static void read_declarations(struct reader *reader, struct zeinfo_kernel *kernel)
{
    const yaml_node_t *root = yaml_document_get_root_node(&reader->document), *entry, *node;
    for (size_t i = 0; (entry = item(reader, root, "kernels_misc_info", i)); i++)
        if (says(reader, entry, "name", kernel->name))
            for (size_t j = 0; (node = item(reader, entry, "args_info", j)); j++)
                read_declaration(reader, node, kernel);
}

static void read_environment(struct reader *reader, const yaml_node_t *node,
                             struct zeinfo_kernel *kernel)
{
    kernel->simd_width = number(reader, node, "simd_size");
    kernel->grf_count = number(reader, node, "grf_count");
    kernel->local_size = number(reader, node, "slm_size");
    kernel->has_absolute_local_arguments = says(reader, node, "slm_alloc_mode", "1");
    kernel->variables_size = number(reader, node, "private_size");
    kernel->spill_size = number(reader, node, "spill_size");
    kernel->fields_load_offset = number(reader, node, "offset_to_skip_per_thread_data_load");
    kernel->inline_size = number(reader, node, "inline_data_payload_size");
    kernel->has_stack_calls = says(reader, node, "has_stack_calls", "true");
    kernel->required_sub_group_size = number(reader, node, "required_sub_group_size");
    const char *key = "required_work_group_size";
    for (size_t i = 0; i < 3; i++)
        kernel->required_group_size[i] = to_number(reader, item(reader, node, key, i), key);
    uint32_t width = kernel->simd_width;
    if (width != 1 && width != 8 && width != 16 && width != 32)
        complain(reader, node, "simd_size", "is not 1, 8, 16 or 32");
}

static void read_memory_buffer(struct reader *reader, const yaml_node_t *node,
                               struct zeinfo_kernel *kernel)
{
    uint32_t size = number(reader, node, "size");
    kernel->has_two_scratch_spaces |= says(reader, node, "type", "scratch") && kernel->scratch_size;
    if (says(reader, node, "type", "global"))
        kernel->private_size =
            (uint64_t)size *
            (says(reader, node, "is_simt_thread", "true") ? kernel->simd_width : 1);
    else if (says(reader, node, "type", "scratch") && size > kernel->scratch_size)
        kernel->scratch_size = size;
}

/* Each becomes NAME(VALUE) or NAME(X,Y,Z). */
static const char *read_attributes(struct reader *reader, const yaml_node_t *map)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    SCOPED(buffer) text = {0};
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++) {
        const char *key = scalar(yaml_document_get_node(&reader->document, pair->key));
        const yaml_node_t *value = yaml_document_get_node(&reader->document, pair->value);
        buffer_printf(&text, "%s%s(%s", text.size ? " " : "", key, scalar(value));
        for (size_t i = 0; i < 3 && (value = item(reader, map, key, i)); i++)
            buffer_printf(&text, "%s%s", i ? "," : "", scalar(value));
        buffer_puts(&text, ")");
        if (text.size > MAX_ATTRIBUTES_SIZE)
            break;
    }
    return arena_strdup(reader->arena, buffer_text(&text));
}

static void read_kernel(struct reader *reader, const yaml_node_t *entry, struct zeinfo *info)
{
    const char *name = arena_strdup(reader->arena, scalar(member(reader, entry, "name")));
    if (!name || strcmp(name, DUMMY_KERNEL_NAME) == 0)
        return;
    struct zeinfo_kernel *kernel =
        ARRAY_APPEND(reader->arena, &info->kernels, {.name = name, .segment_surfaces = {-1, -1}});
    if (!kernel)
        return;
    kernel->invalid_reason =
        copy_text(reader, member(reader, entry, "user_attributes"), "invalid_kernel");
    kernel->attributes = read_attributes(reader, member(reader, entry, "user_attributes"));
    read_environment(reader, member(reader, entry, "execution_env"), kernel);
    if (!kernel->required_sub_group_size)
        kernel->required_sub_group_size =
            number(reader, member(reader, entry, "user_attributes"), "intel_reqd_sub_group_size");
    read_declarations(reader, kernel);
    const yaml_node_t *node;
    struct zeinfo_argument *argument;
    for (size_t i = 0; (node = item(reader, entry, "payload_arguments", i)); i++)
        read_field(reader, node, kernel);
    for (size_t i = 0; (node = item(reader, entry, "binding_table_indices", i)); i++)
        if ((argument = argument_at(reader, kernel, node, "arg_index")))
            argument->surface = surface_index(reader, node);
    for (size_t i = 0; (node = item(reader, entry, "inline_samplers", i)); i++)
        read_inline_sampler(reader, node, kernel);
    for (size_t i = 0; (node = item(reader, entry, "per_thread_memory_buffers", i)); i++)
        read_memory_buffer(reader, node, kernel);
    for (size_t i = 0; (node = item(reader, entry, "per_thread_payload_arguments", i)); i++)
        kernel->local_ids_size = number(reader, node, "size");
}

bool zeinfo_parse(const void *text, size_t size, struct arena *arena, struct zeinfo *info,
                  struct error *error)
{
    struct reader reader = {.arena = arena, .error = error};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_no_memory(error);
    yaml_parser_set_input_string(&parser, text, size);
    bool loaded = yaml_parser_load(&parser, &reader.document);
    if (!loaded)
        error_set(error, "line %zu: %s", parser.problem_mark.line + 1,
                  parser.problem ? parser.problem : "out of memory");
    yaml_parser_delete(&parser);
    if (!loaded)
        return false;
    const yaml_node_t *root = yaml_document_get_root_node(&reader.document), *entry;
    const char *version = scalar(member(&reader, root, "version"));
    info->minor_version = text_starts_with(version, "1.") ? text_number(version + 2, NULL) : 0;
    for (size_t i = 0; (entry = item(&reader, root, "kernels", i)); i++)
        read_kernel(&reader, entry, info);
    for (size_t i = 0; (entry = item(&reader, root, "global_host_access_table", i)); i++)
        ARRAY_APPEND(arena, &info->host_names,
                     {arena_strdup(arena, scalar(member(&reader, entry, "host_name"))),
                      arena_strdup(arena, scalar(member(&reader, entry, "device_name")))});
    yaml_document_delete(&reader.document);
    return arena->failed ? error_no_memory(error) : !reader.failed;
}

bool zeinfo_has_field(const struct zeinfo_kernel *kernel, enum zeinfo_field_kind kind)
{
    FOR_EACH (field, &kernel->fields)
        if (field->kind == kind)
            return true;
    return false;
}

uint64_t zeinfo_pack_local(const struct zeinfo_field *field, uint64_t end, uint64_t size)
{
    uint64_t alignment = field->alignment ? field->alignment : 16;
    return roundup(end, alignment) + MIN(size, UINT32_MAX);
}

uint64_t zeinfo_local_total(const struct zeinfo_kernel *kernel, uint64_t end)
{
    if (end && kernel->has_absolute_local_arguments)
        return roundup(kernel->local_size + end, LOCAL_GRANULE);
    return kernel->local_size + roundup(end, LOCAL_GRANULE);
}
