#include "debugger/core/array-layout.h"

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
    struct value data, shape, strides;
    if (!value_member(array, "data", &data) || !value_member(array, "shape", &shape) ||
        !value_member(array, "strides", &strides) || !data.type->target ||
        shape.type->count - 1 >= ARRAY_RANK_LIMIT)
        return false;
    *layout = (struct array_layout){.rank = (unsigned)shape.type->count,
                                    .item_size = (int64_t)data.type->target->size};
    return read_numbers(&shape, layout->rank, layout->shape) &&
           read_numbers(&strides, layout->rank, layout->strides);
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
