/* Copies the types that variables use out of the DWARF, each once. */
#include <dwarf.h>

#include "dwarf/read/builder.h"

enum {
    TYPE_DEPTH_LIMIT = 1000,
    POINTER_SIZE = 8
};

struct model_type *builder_add_type(struct builder *builder, struct model_type type)
{
    struct model_type *added = arena_copy(builder->arena, &type, sizeof type);
    if (!added)
        return NULL;
    added->index = builder->model->type_count++;
    added->next = NULL;
    *builder->type_link = added;
    builder->type_link = &added->next;
    return added;
}

static uint64_t size_of(const struct model_type *type)
{
    return type ? type->size : 0;
}

static uint64_t element_count(const struct die *subrange)
{
    if (die_attribute(subrange, DW_AT_upper_bound))
        return die_number(subrange, DW_AT_upper_bound) + 1;
    uint64_t count = die_number(subrange, DW_AT_count);
    return count == UINT64_MAX ? 0 : count;
}

/* Each further dimension becomes an array type of its own. */
static void read_dimensions(struct builder *builder, struct model_type *array,
                            const struct die *subrange, const struct model_type *element, int rank)
{
    array->count = subrange ? element_count(subrange) : 0;
    array->target = element;
    if (subrange && subrange->next) {
        struct model_type *inner =
            builder_add_type(builder, (struct model_type){.kind = MODEL_TYPE_ARRAY});
        if (rank == TYPE_DEPTH_LIMIT)
            builder_fail(builder, ".debug_info", subrange->offset,
                         "an array has too many dimensions");
        else if (inner)
            read_dimensions(builder, inner, subrange->next, element, rank + 1);
        array->target = inner;
    }
    if (subrange && array->size == 0 &&
        __builtin_mul_overflow(model_array_room(array), size_of(array->target), &array->size))
        builder_fail(builder, ".debug_info", subrange->offset, "an array's size overflows");
}

static struct model_member read_member(struct builder *builder, const struct die *die)
{
    struct model_member member = {
        .name = builder_string(builder, die, DW_AT_name),
        .type = build_type_of(builder, die),
        .value = (int64_t)die_number(
            die, die->tag == DW_TAG_enumerator ? DW_AT_const_value : DW_AT_data_member_location),
        .bit_size = die_number(die, DW_AT_bit_size),
        .bit_offset = die_number(die, DW_AT_data_bit_offset),
    };
    /* DWARF 2's way counts from the high end of the storage unit. */
    if (die_attribute(die, DW_AT_bit_offset))
        member.bit_offset = 8 * ((uint64_t)member.value + die_number(die, DW_AT_byte_size)) -
                            die_number(die, DW_AT_bit_offset) - member.bit_size;
    return member;
}

static void read_members(struct builder *builder, struct model_type *type, const struct die *die)
{
    ARRAY(struct model_member) members = {0};
    for (const struct die *child = die->children; child; child = child->next) {
        bool is_field = (child->tag == DW_TAG_member || child->tag == DW_TAG_inheritance) &&
                        !die_attribute(child, DW_AT_declaration);
        if (type->kind == MODEL_TYPE_ENUM ? child->tag != DW_TAG_enumerator : !is_field)
            continue;
        ARRAY_APPEND(builder->arena, &members, read_member(builder, child));
    }
    type->members = members.items;
    type->member_count = members.count;
}

static enum model_type_kind kind_of(uint16_t tag)
{
    static const struct {
        uint16_t tag;
        enum model_type_kind kind;
    } kinds[] = {
        {DW_TAG_base_type, MODEL_TYPE_BASE},
        {DW_TAG_pointer_type, MODEL_TYPE_POINTER},
        {DW_TAG_reference_type, MODEL_TYPE_POINTER},
        {DW_TAG_rvalue_reference_type, MODEL_TYPE_POINTER},
        {DW_TAG_array_type, MODEL_TYPE_ARRAY},
        {DW_TAG_structure_type, MODEL_TYPE_STRUCT},
        {DW_TAG_class_type, MODEL_TYPE_STRUCT},
        {DW_TAG_union_type, MODEL_TYPE_UNION},
        {DW_TAG_enumeration_type, MODEL_TYPE_ENUM},
        {DW_TAG_const_type, MODEL_TYPE_CONST},
        {DW_TAG_volatile_type, MODEL_TYPE_VOLATILE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].tag == tag)
            return kinds[i].kind;
    return MODEL_TYPE_TYPEDEF;
}

static void read_parts(struct builder *builder, struct model_type *type, const struct die *die)
{
    bool is_pointer = type->kind == MODEL_TYPE_POINTER;
    if (is_pointer && type->size == 0)
        type->size = POINTER_SIZE;
    builder->pointer_depth += is_pointer;
    const struct model_type *target = build_type_of(builder, die);
    builder->pointer_depth -= is_pointer;
    type->target = target;
    if (type->kind == MODEL_TYPE_ARRAY)
        read_dimensions(builder, type, die->children, target, 1);
    else if (type->kind == MODEL_TYPE_STRUCT || type->kind == MODEL_TYPE_UNION ||
             type->kind == MODEL_TYPE_ENUM)
        read_members(builder, type, die);
    if (type->size == 0 && type->kind != MODEL_TYPE_ARRAY)
        type->size = size_of(target);
}

static const struct model_type *read_type(struct builder *builder, const struct die *die)
{
    struct die_use *use = &builder->uses[die->index];
    if (use->is_open && use->pointer_depth == builder->pointer_depth)
        builder_fail(builder, ".debug_info", die->offset, "a type contains itself");
    if (use->type)
        return use->type;
    use->type = builder_add_type(builder, (struct model_type){
                                              .kind = kind_of(die->tag),
                                              .name = builder_string(builder, die, DW_AT_name),
                                              .size = die_number(die, DW_AT_byte_size),
                                              .encoding = die_number(die, DW_AT_encoding),
                                              .is_vector = die_number(die, DW_AT_GNU_vector),
                                          });
    use->is_open = true;
    use->pointer_depth = builder->pointer_depth;
    if (use->type)
        read_parts(builder, use->type, die);
    use->is_open = false;
    return use->type;
}

const struct model_type *build_type_of(struct builder *builder, const struct die *die)
{
    const struct die *target = die_reference(builder->tree, die, DW_AT_type);
    if (!target || builder->failed || target->tag == DW_TAG_subroutine_type ||
        target->tag == DW_TAG_unspecified_type)
        return NULL;
    if (builder->type_depth == TYPE_DEPTH_LIMIT) {
        builder_fail(builder, ".debug_info", target->offset, "types are nested too deeply");
        return NULL;
    }
    builder->type_depth++;
    /* A qualifier that changes nothing for a debugger is left out. */
    bool is_transparent = target->tag == DW_TAG_restrict_type || target->tag == DW_TAG_atomic_type;
    const struct model_type *type =
        is_transparent ? build_type_of(builder, target) : read_type(builder, target);
    builder->type_depth--;
    return type;
}
