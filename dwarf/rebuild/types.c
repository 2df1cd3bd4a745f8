/* Copies files and types out of the IR's metadata, each once. */
#include "dwarf/rebuild/types.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/llvm-metadata.h"

enum {
    TYPE_DEPTH_LIMIT = 200,
    POINTER_SIZE = 8
};

const struct model_file *file_of(struct rebuild *rebuild, uint32_t node)
{
    if (!metadata_is(rebuild->module, node, "DIFile"))
        return NULL;
    const struct model_file **file = &rebuild->metadata[node].file;
    const char *name =
        *file ? NULL : metadata_string(rebuild->module, node, "filename", rebuild->scratch);
    if (!name)
        return *file;
    const char *folder = metadata_string(rebuild->module, node, "directory", rebuild->scratch);
    const char *path = *name == '/' || !folder
                           ? name
                           : arena_printf(rebuild->scratch, "%s%s%s", folder,
                                          text_ends_with(folder, "/") ? "" : "/", name);
    return *file = builder_file(rebuild->builder, path);
}

const struct model_type *number_type(struct rebuild *rebuild, uint8_t encoding, uint64_t size)
{
    FOR_EACH (type, &rebuild->number_types)
        if ((*type)->encoding == encoding && (*type)->size == size)
            return *type;
    const char *name = encoding == DW_ATE_boolean
                           ? "bool"
                           : arena_printf(&rebuild->model->arena, "%s%u",
                                          encoding == DW_ATE_float    ? "float"
                                          : encoding == DW_ATE_signed ? "int"
                                                                      : "uint",
                                          (unsigned)size * 8);
    const struct model_type *type = builder_add_type(
        rebuild->builder, (struct model_type){.name = name, .size = size, .encoding = encoding});
    if (type)
        APPEND(rebuild, &rebuild->number_types, type);
    return type;
}

struct spelling {
    const char *text;
    int value;
};

static int read_word(const char *text, const struct spelling *words, int otherwise)
{
    for (; words->text; words++)
        if (text_starts_with(text, words->text) && strchr(",)", text[strlen(words->text)]))
            return words->value;
    return otherwise;
}

static const struct spelling tags[] = {
    {"DW_TAG_pointer_type", MODEL_TYPE_POINTER},
    {"DW_TAG_reference_type", MODEL_TYPE_POINTER},
    {"DW_TAG_rvalue_reference_type", MODEL_TYPE_POINTER},
    {"DW_TAG_array_type", MODEL_TYPE_ARRAY},
    {"DW_TAG_structure_type", MODEL_TYPE_STRUCT},
    {"DW_TAG_class_type", MODEL_TYPE_STRUCT},
    {"DW_TAG_union_type", MODEL_TYPE_UNION},
    {"DW_TAG_enumeration_type", MODEL_TYPE_ENUM},
    {"DW_TAG_const_type", MODEL_TYPE_CONST},
    {"DW_TAG_volatile_type", MODEL_TYPE_VOLATILE},
    {"DW_TAG_typedef", MODEL_TYPE_TYPEDEF},
    {0},
};

static const struct spelling encodings[] = {
    {"DW_ATE_signed", DW_ATE_signed},
    {"DW_ATE_float", DW_ATE_float},
    {"DW_ATE_boolean", DW_ATE_boolean},
    {"DW_ATE_signed_char", DW_ATE_signed_char},
    {"DW_ATE_unsigned_char", DW_ATE_unsigned_char},
    {0},
};

static const char *name_of(struct rebuild *rebuild, uint32_t node)
{
    return metadata_string(rebuild->module, node, "name", &rebuild->model->arena);
}

/* Each further dimension becomes an array type of its own. */
static void read_dimensions(struct rebuild *rebuild, struct model_type *array,
                            const char *subranges, int rank)
{
    uint32_t subrange = LLVM_NONE, next;
    metadata_next(&subranges, &subrange);
    int64_t count = metadata_number(rebuild->module, subrange, "count");
    array->count = count > 0 ? count : 0;
    const char *rest = subranges;
    struct model_type *inner =
        metadata_next(&rest, &next) && rank < TYPE_DEPTH_LIMIT
            ? builder_add_type(rebuild->builder, (struct model_type){.kind = MODEL_TYPE_ARRAY,
                                                                     .target = array->target})
            : NULL;
    if (inner) {
        read_dimensions(rebuild, inner, subranges, rank + 1);
        array->target = inner;
    }
    /* IGC 1 gives a vector of three, and an array of those, too small a size. */
    if (array->target && array->size < model_array_room(array) * array->target->size)
        array->size = model_array_room(array) * array->target->size;
}

static void read_members(struct rebuild *rebuild, struct model_type *type, const char *elements)
{
    const struct llvm_module *module = rebuild->module;
    ARRAY(struct model_member) members = {0};
    for (uint32_t node; metadata_next(&elements, &node);) {
        bool is_enumerator = metadata_is(module, node, "DIEnumerator");
        const char *flags = metadata_field(module, node, "flags");
        struct model_member *member =
            is_enumerator ||
                    (metadata_is(module, node, "DIDerivedType") && !strstr(flags, "StaticMember"))
                ? ARRAY_PUSH(&rebuild->model->arena, &members)
                : NULL;
        if (!member)
            continue;
        int64_t offset = metadata_number(module, node, "offset");
        *member = (struct model_member){
            .name = name_of(rebuild, node),
            .type = type_of(rebuild, metadata_link(module, node, "baseType")),
            .value = is_enumerator ? metadata_number(module, node, "value") : offset / 8};
        uint64_t bits = metadata_number(module, node, "size");
        if (member->type && bits && bits < 8 * member->type->size) {
            member->bit_size = bits;
            member->bit_offset = offset;
        }
    }
    type->members = members.items;
    type->member_count = members.count;
}

static void read_parts(struct rebuild *rebuild, struct model_type *type, uint32_t node)
{
    const struct llvm_module *module = rebuild->module;
    const char *elements = metadata_open_tuple(module, metadata_link(module, node, "elements"));
    if (type->kind == MODEL_TYPE_POINTER)
        type->size = type->size ? type->size : POINTER_SIZE;
    type->target = type_of(rebuild, metadata_link(module, node, "baseType"));
    type->is_vector = strstr(metadata_field(module, node, "flags"), "DIFlagVector");
    if (type->kind == MODEL_TYPE_ARRAY)
        read_dimensions(rebuild, type, elements, 1);
    else
        read_members(rebuild, type, elements);
    if (type->size == 0 && type->kind != MODEL_TYPE_ARRAY && type->target)
        type->size = type->target->size;
}

static const struct model_type *read_type(struct rebuild *rebuild, uint32_t node)
{
    const struct llvm_module *module = rebuild->module;
    struct metadata_cache *cached = &rebuild->metadata[node];
    struct model_type type = {.size = (uint64_t)metadata_number(module, node, "size") / 8};
    int kind = read_word(metadata_field(module, node, "tag"), tags, MODEL_TYPE_BASE);
    if (kind == MODEL_TYPE_BASE && !metadata_is(module, node, "DIBasicType"))
        return type_of(rebuild, metadata_link(module, node, "baseType"));
    if (kind == MODEL_TYPE_BASE && type.size == 0)
        return NULL;
    type.kind = kind;
    type.name = name_of(rebuild, node);
    type.encoding = read_word(metadata_field(module, node, "encoding"), encodings, DW_ATE_unsigned);
    if (rebuild->language->correct_number)
        rebuild->language->correct_number(&type);
    cached->type = builder_add_type(rebuild->builder, type);
    cached->open_at = rebuild->pointer_depth + 1;
    rebuild->pointer_depth += kind == MODEL_TYPE_POINTER;
    if (cached->type && kind != MODEL_TYPE_BASE)
        read_parts(rebuild, cached->type, node);
    rebuild->pointer_depth -= kind == MODEL_TYPE_POINTER;
    cached->open_at = 0;
    return cached->type;
}

const struct model_type *type_of(struct rebuild *rebuild, uint32_t node)
{
    if (node >= rebuild->module->metadata.count || rebuild->type_depth == TYPE_DEPTH_LIMIT)
        return NULL;
    /* A type may come back to itself only through a pointer. */
    const struct metadata_cache *cached = &rebuild->metadata[node];
    if (cached->type)
        return cached->open_at == rebuild->pointer_depth + 1 ? NULL : cached->type;
    rebuild->type_depth++;
    const struct model_type *type = read_type(rebuild, node);
    rebuild->type_depth--;
    return type;
}

bool is_scalar(const struct model_type *type)
{
    type = model_strip_type(type);
    return type && (type->kind == MODEL_TYPE_BASE || type->kind == MODEL_TYPE_POINTER ||
                    type->kind == MODEL_TYPE_ENUM);
}

bool types_agree(const struct model_type *left, const struct model_type *right)
{
    if (left == right)
        return true;
    if (!left || !right || left->kind != right->kind || left->size != right->size)
        return false;
    if (left->kind == MODEL_TYPE_ARRAY)
        return types_agree(left->target, right->target);
    return left->kind == MODEL_TYPE_BASE
               ? left->encoding == right->encoding
               : left->name && right->name && strcmp(left->name, right->name) == 0;
}
