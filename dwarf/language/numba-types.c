/* Numba describes what is inside an array or a tuple by LLVM's integer types, `i8` to `i64`, and
 * calls them all unsigned, so that -1 would print as 4294967295. Python's integers are signed
 * unless the array's dtype, which is in the name of its struct, says otherwise. A tuple of equal
 * types has no such name. Numba also calls a bool a float. */
#include "dwarf/language/numba-types.h"

#include <dwarf.h>
#include <stdlib.h>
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

/* The sum of those sizes, below eight bytes, for which the kernel has an unsigned array and nothing
 * signed. Its tuples' integers of such a size are taken to be unsigned too. */
static uint64_t find_unsigned_sizes(struct builder *builder)
{
    uint64_t with_sign = 0, without = 0;
    for (const struct model_type *type = builder->model->types; type; type = type->next) {
        bool is_struct = type->kind == MODEL_TYPE_STRUCT;
        const char *dtype = is_struct ? dtype_of(builder, type->name) : type->name;
        if (dtype && text_starts_with(dtype, "int"))
            with_sign |= strtoul(dtype + strlen("int"), NULL, 10) / 8;
        if (dtype && is_struct && text_starts_with(dtype, "uint"))
            without |= strtoul(dtype + strlen("uint"), NULL, 10) / 8;
    }
    return without & ~with_sign & (sizeof(int64_t) - 1);
}

void correct_numba_types(struct builder *builder)
{
    uint64_t unsigned_sizes = find_unsigned_sizes(builder);
    for (struct model_type *type = builder->model->types; type; type = type->next) {
        if (is_llvm_integer(type) && type->encoding == DW_ATE_unsigned &&
            !(type->size & unsigned_sizes))
            type->encoding = DW_ATE_signed;
        if (type->kind == MODEL_TYPE_BASE && type->encoding == DW_ATE_float && type->size == 1)
            type->encoding = DW_ATE_boolean;
        for (size_t i = 0; type->kind == MODEL_TYPE_STRUCT && i < type->member_count; i++)
            correct_data_member(builder, type, &type->members[i]);
    }
}
