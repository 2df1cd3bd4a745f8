#include "dwarf/write/type-writer.h"

#include <dwarf.h>

static const uint16_t tags[] = {
    [MODEL_TYPE_BASE] = DW_TAG_base_type,         [MODEL_TYPE_POINTER] = DW_TAG_pointer_type,
    [MODEL_TYPE_ARRAY] = DW_TAG_array_type,       [MODEL_TYPE_STRUCT] = DW_TAG_structure_type,
    [MODEL_TYPE_UNION] = DW_TAG_union_type,       [MODEL_TYPE_ENUM] = DW_TAG_enumeration_type,
    [MODEL_TYPE_TYPEDEF] = DW_TAG_typedef,        [MODEL_TYPE_CONST] = DW_TAG_const_type,
    [MODEL_TYPE_VOLATILE] = DW_TAG_volatile_type,
};

void type_write_reference(struct die_writer *writer, const struct model_type *type)
{
    if (type)
        die_add_reference(writer, DW_AT_type, type->index);
}

static void write_member(struct die_writer *writer, const struct model_member *member,
                         bool is_enumerator)
{
    die_open(writer, is_enumerator ? DW_TAG_enumerator : DW_TAG_member);
    die_add_string(writer, DW_AT_name, member->name);
    type_write_reference(writer, member->type);
    if (is_enumerator) {
        die_add_signed(writer, DW_AT_const_value, member->value);
    } else if (member->bit_size) {
        die_add_unsigned(writer, DW_AT_bit_size, member->bit_size);
        die_add_unsigned(writer, DW_AT_data_bit_offset, member->bit_offset);
    } else {
        die_add_unsigned(writer, DW_AT_data_member_location, member->value);
    }
    die_close(writer);
}

static void write_type(struct die_writer *writer, const struct model_type *type)
{
    die_open(writer, tags[type->kind]);
    die_set_label(writer, type->index);
    die_add_string(writer, DW_AT_name, type->name);
    type_write_reference(writer, type->target);
    bool is_alias = type->kind == MODEL_TYPE_TYPEDEF || type->kind == MODEL_TYPE_CONST ||
                    type->kind == MODEL_TYPE_VOLATILE;
    if (!is_alias)
        die_add_unsigned(writer, DW_AT_byte_size, type->size);
    if (type->kind == MODEL_TYPE_BASE)
        die_add_unsigned(writer, DW_AT_encoding, type->encoding);
    if (type->is_vector)
        die_add_flag(writer, DW_AT_GNU_vector);
    if (type->kind == MODEL_TYPE_ARRAY) {
        die_open(writer, DW_TAG_subrange_type);
        die_add_unsigned(writer, DW_AT_count, type->count);
        die_close(writer);
    }
    for (size_t i = 0; i < type->member_count; i++)
        write_member(writer, &type->members[i], type->kind == MODEL_TYPE_ENUM);
    die_close(writer);
}

void types_write(struct die_writer *writer, const struct model *model)
{
    for (const struct model_type *type = model->types; type; type = type->next)
        write_type(writer, type);
}
