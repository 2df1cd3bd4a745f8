/* Only operations that GDB can also compile to agent bytecode are used for whole variables, so
 * that a breakpoint's condition can be tested in the stub. */
#include "dwarf/write/host-dwarf.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "dwarf/write/host-frame.h"

struct writer {
    struct buffer *out;
    uint32_t grf_size;
    uint32_t first_lane; /* of the place */
};

static bool put_sum(struct writer *writer, const struct place *place);

static bool put_term(void *context, const struct place *term)
{
    struct writer *writer = context;
    bool ok = put_sum(writer, term);
    op_put(writer->out, DW_OP_deref_size);
    op_put(writer->out, term->size);
    return ok;
}

/* Pushes the place's address, or its value if it has no storage. */
static bool put_sum(struct writer *writer, const struct place *place)
{
    struct buffer *out = writer->out;
    uint64_t offset = (uint64_t)place->offset - (uint64_t)place->stride * writer->first_lane;
    uint64_t in_file = (uint64_t)place->reg * writer->grf_size + offset;
    if (place->space == PLACE_ENTRY)
        op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_ENTRY, in_file);
    else if (place->space == PLACE_GRF)
        op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_FILE, HOST_FILE_GRF + in_file);
    else if (place->space == PLACE_ACCUMULATOR)
        op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_FILE, HOST_FILE_ACCUMULATORS + in_file);
    else if (place->space == PLACE_SCRATCH)
        op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_SCRATCH, offset);
    else if (place->space == PLACE_LOCAL)
        op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_LOCAL, offset);
    else
        op_put_signed(out, DW_OP_consts, offset);
    if (place->stride) {
        op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_LANE, 0);
        op_add_stride(out, place);
    }
    return op_add_terms(out, place, put_term, writer) &&
           (place->space != PLACE_GRF || writer->grf_size);
}

/* The same for a piece, with a branch on the lane if it has two halves. */
static bool put_address(struct buffer *out, const struct piece *piece, uint32_t grf_size)
{
    struct writer lower = {out, grf_size, 0}, upper = {out, grf_size, PLACE_HALF_LANES};
    if (!piece->upper)
        return put_sum(&lower, piece->lower);
    op_put_signed(out, DW_OP_breg0 + HOST_REGISTER_LANE, 0);
    op_put_signed(out, DW_OP_consts, PLACE_HALF_LANES);
    op_put(out, DW_OP_ge);
    size_t to_upper = op_put_jump(out, DW_OP_bra);
    bool ok = put_sum(&lower, piece->lower);
    size_t to_end = op_put_jump(out, DW_OP_skip);
    ok = ok && op_land_jump(out, to_upper) && put_sum(&upper, piece->upper) &&
         op_land_jump(out, to_end);
    /* GDB's compiler of agent bytecode needs an operation at every jump's target. */
    op_put(out, DW_OP_nop);
    return ok;
}

static bool put_piece(struct buffer *out, const struct piece *piece, uint64_t size,
                      uint32_t grf_size)
{
    const struct place *place = piece->lower;
    if (!place)
        return true;
    if (place->space == PLACE_CONSTANT) {
        op_put_implicit_value(out, place, size);
        return true;
    }
    bool ok = put_address(out, piece, grf_size);
    if (place->space == PLACE_VALUE)
        op_put(out, DW_OP_stack_value);
    return ok;
}

bool host_write_converted(struct buffer *expression, const struct model_location *location,
                          const struct conversion *conversion, uint32_t grf_size)
{
    const struct piece *piece = location->pieces;
    bool ok = true;
    if (piece->lower->space == PLACE_CONSTANT) {
        struct cursor bytes = cursor_make(piece->lower->bytes, piece->lower->size);
        op_put_signed(expression, DW_OP_consts, cursor_uint(&bytes, conversion->from->size));
    } else {
        ok = put_address(expression, piece, grf_size);
        op_put(expression, DW_OP_deref_size);
        op_put(expression, conversion->from->size);
    }
    op_put_conversion(expression, conversion);
    return ok;
}

bool host_write_location(struct buffer *expression, const struct model_location *location,
                         uint64_t size, uint32_t grf_size)
{
    if (location->piece_count == 1)
        return put_piece(expression, location->pieces, size, grf_size);
    for (size_t i = 0; i < location->piece_count; i++) {
        const struct piece *piece = &location->pieces[i];
        if (!put_piece(expression, piece, piece->size, grf_size))
            return false;
        op_put_unsigned(expression, DW_OP_piece, piece->size);
    }
    return true;
}

void host_write_frame_rule(struct buffer *section)
{
    /* clang-format off */
    static const uint8_t rule[] = {
        0xff, 0xff, 0xff, 0xff, /* a CIE */
        1, 0,                   /* version; no augmentation */
        1, 1,                   /* code and data alignment */
        HOST_REGISTER_PC,
        DW_CFA_def_cfa, HOST_REGISTER_STACK, 8,
        DW_CFA_undefined, HOST_REGISTER_PC,
        0, 0, 0, 0, 0, 0,       /* padding to a multiple of the address size */
    };
    /* clang-format on */
    buffer_uint(section, sizeof rule, 4);
    buffer_append(section, rule, sizeof rule);
}

void host_write_frame_range(struct buffer *section, uint64_t address, uint64_t size)
{
    buffer_uint(section, 4 + 8 + 8, 4);
    buffer_uint(section, 0, 4); /* the offset of the rule */
    buffer_uint(section, address, 8);
    buffer_uint(section, size, 8);
}
