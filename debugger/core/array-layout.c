#include "debugger/core/array-layout.h"

#include <string.h>

static const struct model_member *find_member(const struct model_type *type, const char *name,
                                              enum model_type_kind kind)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct model_member *member = &type->members[i];
        if (member->name && strcmp(member->name, name) == 0)
            return member->type && member->type->kind == kind && member->type->target ? member
                                                                                      : NULL;
    }
    return NULL;
}

/* The name is like "DpnpNdArray(dtype=int32, ndim=2, layout=F, ..." or "array(int32, 2d, F)". That
 * of a local accessor has no layout, and means C's. */
static enum array_order order_of(const char *name)
{
    if (!name || strstr(name, "layout=A") || strstr(name, "d, A)"))
        return ARRAY_ORDER_STRIDED;
    if (strstr(name, "layout=F") || strstr(name, "d, F)"))
        return ARRAY_ORDER_FORTRAN;
    return strchr(name, '(') ? ARRAY_ORDER_C : ARRAY_ORDER_STRIDED;
}

bool array_type_of(const struct model_type *type, struct array_type *array)
{
    if (!type || type->kind != MODEL_TYPE_STRUCT)
        return false;
    array->data = find_member(type, "data", MODEL_TYPE_POINTER);
    array->shape = find_member(type, "shape", MODEL_TYPE_ARRAY);
    array->strides = find_member(type, "strides", MODEL_TYPE_ARRAY);
    if (!array->data || !array->shape || !array->strides ||
        array->shape->type->count > ARRAY_RANK_LIMIT)
        return false;
    array->rank = (unsigned)array->shape->type->count;
    array->order = order_of(type->name);
    array->item_size = (int64_t)array->data->type->target->size;
    return true;
}

void array_layout_pack(struct array_layout *layout, enum array_order order)
{
    uint64_t stride = (uint64_t)layout->item_size;
    for (unsigned i = 0; i < layout->rank; i++) {
        unsigned axis = order == ARRAY_ORDER_FORTRAN ? i : layout->rank - 1 - i;
        layout->strides[axis] = (int64_t)stride;
        stride *= layout->shape[axis] ? (uint64_t)layout->shape[axis] : 1;
    }
}

static bool read_numbers(const struct value *tuple, unsigned count, int64_t *numbers)
{
    struct value element;
    for (unsigned i = 0; i < count; i++)
        if (!value_element(tuple, i, &element) || !value_read_integer(&element, &numbers[i]))
            return false;
    return true;
}

bool array_layout_of(const struct value *array, struct array_layout *layout)
{
    struct array_type type;
    struct value shape, strides;
    if (!array_type_of(array->type, &type) || !value_member(array, "shape", &shape) ||
        !value_member(array, "strides", &strides))
        return false;
    *layout = (struct array_layout){.rank = type.rank, .item_size = type.item_size};
    if (!read_numbers(&shape, type.rank, layout->shape))
        return false;
    if (type.order == ARRAY_ORDER_STRIDED)
        return read_numbers(&strides, type.rank, layout->strides);
    array_layout_pack(layout, type.order);
    return true;
}

bool array_layout_finish(struct array_layout *layout, int64_t *element_count)
{
    int64_t size = layout->item_size;
    bool has_strides = false;
    for (unsigned i = 0; i < layout->rank; i++) {
        if (layout->item_size <= 0 || layout->strides[i] % layout->item_size ||
            layout->shape[i] < 0 || __builtin_mul_overflow(size, layout->shape[i], &size))
            return false;
        has_strides |= layout->strides[i] != layout->item_size;
    }
    for (unsigned i = layout->rank; !has_strides && size && i > 1; i--)
        layout->strides[i - 2] = layout->strides[i - 1] * layout->shape[i - 1];
    *element_count = layout->rank ? size / layout->item_size : 0;
    return layout->rank;
}
