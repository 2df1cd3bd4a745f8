/* Appends DWARF operations. Location expressions of both dialects, call-frame instructions and line
 * programs all encode one as a byte, followed by its operands. */
#ifndef DWARF_WRITE_OP_WRITER_H
#define DWARF_WRITE_OP_WRITER_H

#include "base/buffer.h"
#include "dwarf/model/model.h"

/* From a location's stored type to its variable's. The offsets are of types in the unit. */
struct conversion {
    const struct model_type *from, *to;
    size_t from_offset, to_offset;
    size_t bits_offset; /* an unsigned integer of the size of `from` */
};

static inline void op_put(struct buffer *out, uint8_t byte)
{
    buffer_uint(out, byte, 1);
}

/* These two add one operand, as LEB128. */
static inline void op_put_unsigned(struct buffer *out, uint8_t operation, uint64_t operand)
{
    op_put(out, operation);
    buffer_uleb(out, operand);
}

static inline void op_put_signed(struct buffer *out, uint8_t operation, uint64_t operand)
{
    op_put(out, operation);
    buffer_sleb(out, (int64_t)operand);
}

/* A forward DW_OP_bra or DW_OP_skip. Give the result to op_land_jump at its target, which fails if
 * that is too far. */
size_t op_put_jump(struct buffer *out, uint8_t operation);
bool op_land_jump(struct buffer *out, size_t jump);

/* At most `size` bytes of a PLACE_CONSTANT. */
void op_put_implicit_value(struct buffer *out, const struct place *constant, uint64_t size);
/* With a sum and the lane on the stack: adds the place's stride times the lane. */
void op_add_stride(struct buffer *out, const struct place *place);
/* Adds the place's terms to the sum on the stack. `put_term` pushes the number stored at one. */
bool op_add_terms(struct buffer *out, const struct place *place,
                  bool (*put_term)(void *context, const struct place *term), void *context);
/* Ends an expression that has pushed the stored bits. */
void op_put_conversion(struct buffer *out, const struct conversion *conversion);

#endif
