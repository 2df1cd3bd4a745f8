#include "dwarf/write/op-writer.h"

#include <dwarf.h>

size_t op_put_jump(struct buffer *out, uint8_t operation)
{
    op_put(out, operation);
    buffer_uint(out, 0, 2);
    return out->size - 2;
}

bool op_land_jump(struct buffer *out, size_t jump)
{
    size_t distance = out->size - (jump + 2);
    buffer_patch(out, jump, distance, 2);
    return distance <= INT16_MAX;
}

void op_put_implicit_value(struct buffer *out, const struct place *constant, uint64_t size)
{
    size = size < constant->size ? size : constant->size;
    op_put_unsigned(out, DW_OP_implicit_value, size);
    buffer_append(out, constant->bytes, size);
}

void op_add_stride(struct buffer *out, const struct place *place)
{
    op_put_signed(out, DW_OP_consts, place->stride);
    op_put(out, DW_OP_mul);
    op_put(out, DW_OP_plus);
}

bool op_add_terms(struct buffer *out, const struct place *place,
                  bool (*put_term)(void *context, const struct place *term), void *context)
{
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        if (!put_term(context, place->terms[i]))
            return false;
        if (i == 0 && place->factor) {
            if (!put_term(context, place->factor))
                return false;
            op_put(out, DW_OP_mul);
        }
        op_put(out, DW_OP_plus);
    }
    return true;
}

void op_put_conversion(struct buffer *out, const struct conversion *conversion)
{
    const struct model_type *from = conversion->from;
    /* GDB can make bytecode of shifts, but not of typed operations. */
    for (int i = 0; from->encoding == DW_ATE_signed && from->size < 8 && i < 2; i++) {
        op_put_signed(out, DW_OP_consts, 64 - 8 * (int64_t)from->size);
        op_put(out, i ? DW_OP_shra : DW_OP_shl);
    }
    if (conversion->to->encoding == DW_ATE_float) {
        if (from->encoding == DW_ATE_float)
            op_put_unsigned(out, DW_OP_GNU_convert, conversion->bits_offset);
        op_put_unsigned(out,
                        from->encoding == DW_ATE_float ? DW_OP_GNU_reinterpret : DW_OP_GNU_convert,
                        conversion->from_offset);
        op_put_unsigned(out, DW_OP_GNU_convert, conversion->to_offset);
    }
    op_put(out, DW_OP_stack_value);
}
