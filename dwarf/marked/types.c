/* A type of the description has one of these forms:
 *
 *   dtype, shape     a number, or a block of them; the dtype has NumPy's name
 *   pointer, shape   the same for pointers to that dtype
 *   text, size       a constant that is kept as its text; `text` says what it is
 *   struct, size     a tuple or a block pointer; each of its `members` is a type with `name` and
 * `at`
 */
#include <dwarf.h>

#include "base/text.h"
#include "dwarf/marked/description.h"

enum {
    POINTER_SIZE = 8
};

static const struct number_type {
    const char *dtype, *name;
    uint8_t size, encoding;
} number_types[] = {
    {"bool", "bool", 1, DW_ATE_boolean},
    {"int8", "int8", 1, DW_ATE_signed},
    {"int16", "int16", 2, DW_ATE_signed},
    {"int32", "int32", 4, DW_ATE_signed},
    {"int64", "int64", 8, DW_ATE_signed},
    {"uint8", "uint8", 1, DW_ATE_unsigned},
    {"uint16", "uint16", 2, DW_ATE_unsigned},
    {"uint32", "uint32", 4, DW_ATE_unsigned},
    {"uint64", "uint64", 8, DW_ATE_unsigned},
    {"float16", "float16", 2, DW_ATE_float},
    /* GDB tells it from a float16 by this name. */
    {"bfloat16", "__bf16", 2, DW_ATE_float},
    {"float32", "float32", 4, DW_ATE_float},
    {"float64", "float64", 8, DW_ATE_float},
    {"char", "char", 1, DW_ATE_signed_char},
};

static const struct model_type *number_named(struct builder *builder,
                                             struct description *description, const char *dtype)
{
    const struct number_type *known = number_types;
    while (strcmp(known->dtype, dtype) != 0)
        if (++known == number_types + COUNT_OF(number_types))
            return NULL;
    FOR_EACH (made, &description->numbers)
        if ((*made)->name == known->name)
            return *made;
    const struct model_type *type =
        builder_add_type(builder, (struct model_type){MODEL_TYPE_BASE, known->name, known->size,
                                                      .encoding = known->encoding});
    return type && ARRAY_APPEND(&builder->scratch, &description->numbers, type) ? type : NULL;
}

static const struct model_type *array_of(struct builder *builder, const struct model_type *element,
                                         json_int_t count, enum model_form form)
{
    struct model_type array = {MODEL_TYPE_ARRAY, .count = count, .target = element, .form = form};
    return element && count > 0 && !__builtin_mul_overflow(element->size, count, &array.size)
               ? builder_add_type(builder, array)
               : NULL;
}

static const struct model_type *block_of(struct builder *builder, const struct model_type *type,
                                         const json_t *shape, enum model_form form)
{
    for (size_t axis = json_array_size(shape); axis-- > 0;)
        type = array_of(builder, type, json_integer_value(json_array_get(shape, axis)), form);
    return type;
}

static const struct model_type *struct_of(struct builder *builder, struct description *description,
                                          const char *name, json_int_t size, const json_t *members)
{
    struct model_type whole = {MODEL_TYPE_STRUCT, builder_text(builder, name), size,
                               .member_count = json_array_size(members), .form = MODEL_FORM_RECORD};
    whole.members = arena_alloc(builder->arena, whole.member_count + 1, sizeof *whole.members);
    for (size_t i = 0; whole.members && i < whole.member_count; i++) {
        json_t *member = json_array_get(members, i);
        const struct model_type *type = marked_type(builder, description, member);
        json_int_t offset;
        if (!type || json_unpack(member, "{s:s, s:I}", "name", &name, "at", &offset) ||
            offset < 0 || offset > size || type->size > (uint64_t)(size - offset))
            return NULL;
        whole.members[i] =
            (struct model_member){builder_text(builder, name), type, .value = offset};
    }
    return whole.members ? builder_add_type(builder, whole) : NULL;
}

static enum model_form form_of_text(const char *kind)
{
    return strcmp(kind, "NoneType") == 0 ? MODEL_FORM_NONE
           : strcmp(kind, "dtype") == 0  ? MODEL_FORM_DTYPE
                                         : MODEL_FORM_TEXT;
}

const struct model_type *marked_type(struct builder *builder, struct description *description,
                                     json_t *json)
{
    const json_t *shape = json_object_get(json, "shape");
    json_int_t size = json_integer_value(json_object_get(json, "size"));
    const char *name;
    if ((name = json_string_value(json_object_get(json, "dtype"))))
        return block_of(builder, number_named(builder, description, name), shape, MODEL_FORM_BLOCK);
    if ((name = json_string_value(json_object_get(json, "text"))))
        return array_of(builder, number_named(builder, description, "char"), size,
                        form_of_text(name));
    if ((name = json_string_value(json_object_get(json, "struct"))))
        return struct_of(builder, description, name, size, json_object_get(json, "members"));
    name = json_string_value(json_object_get(json, "pointer"));
    struct model_type pointer = {MODEL_TYPE_POINTER, .size = POINTER_SIZE,
                                 .target = name ? number_named(builder, description, name) : NULL};
    return pointer.target
               ? block_of(builder, builder_add_type(builder, pointer), shape, MODEL_FORM_POINTERS)
               : NULL;
}
