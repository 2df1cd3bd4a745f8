/* Numba describes what is inside an array or a tuple by LLVM's integer types, `i8` to `i64`, and
 * calls them all unsigned, so that -1 would print as 4294967295. Python's integers are signed
 * unless the array's dtype, which is in the name of its struct, says otherwise. It also calls a
 * bool a float. */
#include "dwarf/language/numba-types.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"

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

void correct_numba_types(struct builder *builder)
{
    for (struct model_type *type = builder->model->types; type; type = type->next) {
        if (is_llvm_integer(type) && type->encoding == DW_ATE_unsigned)
            type->encoding = DW_ATE_signed;
        if (type->kind == MODEL_TYPE_BASE && type->encoding == DW_ATE_float && type->size == 1)
            type->encoding = DW_ATE_boolean;
        for (size_t i = 0; type->kind == MODEL_TYPE_STRUCT && i < type->member_count; i++)
            correct_data_member(builder, type, &type->members[i]);
    }
}
