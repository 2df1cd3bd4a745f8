/* Numba describes what is inside an array or a tuple by LLVM's integer types, `i8` to `i64`, and
 * calls them all unsigned, so that -1 would print as 4294967295. Python's integers are signed
 * unless the array's dtype, which is in the name of its struct, says otherwise. A tuple of equal
 * types has no such name, since SPIR-V drops it. Numba also calls a bool a float. */
#include "dwarf/language/numba-types.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"

enum {
    TYPE_PART_LIMIT = 1000
};

static bool is_llvm_integer(const struct model_type *type)
{
    return type && type->kind == MODEL_TYPE_BASE && type->name && type->name[0] == 'i' &&
           type->name[1] && type->name[1 + strspn(type->name + 1, "0123456789")] == '\0';
}

/* From "DpnpNdArray(dtype=uint8, ndim=1, ..." or "array(uint8, 1d, C)"; null for other names. */
static const char *dtype_of(struct builder *builder, const char *name)
{
    const char *dtype = name ? strchr(name, '(') : NULL;
    if (!dtype)
        return NULL;
    dtype += text_starts_with(dtype, "(dtype=") ? strlen("(dtype=") : 1;
    return arena_strndup(builder->arena, dtype, strcspn(dtype, ",)"));
}

static uint8_t encoding_of(const char *dtype)
{
    if (text_starts_with(dtype, "uint"))
        return DW_ATE_unsigned;
    if (text_starts_with(dtype, "int"))
        return DW_ATE_signed;
    return strcmp(dtype, "bool") == 0 ? DW_ATE_boolean : 0;
}

static void correct_data_member(struct builder *builder, const struct model_type *array,
                                struct model_member *member)
{
    const struct model_type *pointer = member->type;
    if (!member->name || strcmp(member->name, "data") != 0 || !pointer ||
        pointer->kind != MODEL_TYPE_POINTER || !is_llvm_integer(pointer->target))
        return;
    const char *dtype = dtype_of(builder, array->name);
    if (!dtype || !encoding_of(dtype))
        return;
    struct model_type element = {
        .name = dtype, .size = pointer->target->size, .encoding = encoding_of(dtype)};
    struct model_type corrected = *pointer;
    corrected.target = builder_add_type(builder, element);
    member->type = builder_add_type(builder, corrected);
}

/* Anything that is not an integer has the encoding of a float, such as "IntEnum<int64>(Mode)". */
void correct_numba_number(struct model_type *type)
{
    if (type->kind != MODEL_TYPE_BASE || type->encoding != DW_ATE_float || !type->name)
        return;
    const char *values = strstr(type->name, "Enum<");
    if (values && encoding_of(values + strlen("Enum<")))
        type->encoding = encoding_of(values + strlen("Enum<"));
    else if (text_starts_with(type->name, "datetime") || text_starts_with(type->name, "timedelta"))
        type->encoding = DW_ATE_signed;
}

static bool has_member(const struct model_type *type, const char *name)
{
    for (size_t i = 0; i < type->member_count; i++)
        if (type->members[i].name && strcmp(type->members[i].name, name) == 0)
            return true;
    return false;
}

static bool mentions_uint64(const struct builder *builder)
{
    for (const struct model_type *type = builder->model->types; type; type = type->next)
        if (type->name && strstr(type->name, "uint64"))
            return true;
    return false;
}

/* `budget` bounds the walk: a dump's types may share their parts. */
static bool lacks_sign(const struct builder *builder, const struct model_type *type, int *budget)
{
    if (!type || --*budget < 0)
        return type != NULL;
    if (type->kind == MODEL_TYPE_ARRAY && is_llvm_integer(type->target))
        return strcmp(type->target->name, "i64") == 0 ? mentions_uint64(builder)
                                                      : strcmp(type->target->name, "i1") != 0;
    if (type->kind == MODEL_TYPE_ARRAY)
        return lacks_sign(builder, type->target, budget);
    /* An array's shape and strides are signed. */
    if (type->kind != MODEL_TYPE_STRUCT || has_member(type, "itemsize"))
        return false;
    for (size_t i = 0; i < type->member_count; i++)
        if (lacks_sign(builder, type->members[i].type, budget))
            return true;
    return false;
}

/* Python's own integers are int64, so 64 bits are signed in a kernel that has no uint64. */
bool is_vague_numba_type(const struct builder *builder, const struct model_type *type)
{
    return lacks_sign(builder, type, &(int){TYPE_PART_LIMIT});
}

void correct_numba_types(struct builder *builder)
{
    for (struct model_type *type = builder->model->types; type; type = type->next) {
        correct_numba_number(type);
        if (is_llvm_integer(type) && type->encoding == DW_ATE_unsigned)
            type->encoding = DW_ATE_signed;
        if (type->kind == MODEL_TYPE_BASE && type->encoding == DW_ATE_float && type->size == 1)
            type->encoding = DW_ATE_boolean;
        for (size_t i = 0; type->kind == MODEL_TYPE_STRUCT && i < type->member_count; i++)
            correct_data_member(builder, type, &type->members[i]);
    }
}
