/* Only operations that GDB can also compile to agent bytecode are used for whole variables, so
 * that a breakpoint's condition can be tested in the stub. */
#include "dwarf/write/host-dwarf.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "dwarf/write/host-frame.h"

static void put(struct buffer *out, uint8_t byte)
{
    buffer_uint(out, byte, 1);
}

static void put_based(struct buffer *out, enum host_register base, uint64_t offset)
{
    put(out, DW_OP_breg0 + base);
    buffer_sleb(out, (int64_t)offset);
}

static void put_constant(struct buffer *out, int64_t value)
{
    put(out, DW_OP_consts);
    buffer_sleb(out, value);
}

static bool put_sum(struct buffer *out, const struct place *place, uint32_t first_lane,
                    uint32_t grf_size);

static bool put_term(struct buffer *out, const struct place *term, uint32_t first_lane,
                     uint32_t grf_size)
{
    bool ok = put_sum(out, term, first_lane, grf_size);
    put(out, DW_OP_deref_size);
    put(out, term->size);
    return ok;
}

/* Pushes the place's address, or its value if it has no storage. */
static bool put_sum(struct buffer *out, const struct place *place, uint32_t first_lane,
                    uint32_t grf_size)
{
    uint64_t offset = (uint64_t)place->offset - (uint64_t)place->stride * first_lane;
    if (place->space == PLACE_ENTRY)
        put_based(out, HOST_REGISTER_ENTRY, (uint64_t)place->reg * grf_size + offset);
    else if (place->space == PLACE_GRF)
        put_based(out, HOST_REGISTER_FILE,
                  HOST_FILE_GRF + (uint64_t)place->reg * grf_size + offset);
    else if (place->space == PLACE_ACCUMULATOR)
        put_based(out, HOST_REGISTER_FILE,
                  HOST_FILE_ACCUMULATORS + (uint64_t)place->reg * grf_size + offset);
    else if (place->space == PLACE_SCRATCH)
        put_based(out, HOST_REGISTER_SCRATCH, offset);
    else if (place->space == PLACE_LOCAL)
        put_based(out, HOST_REGISTER_LOCAL, offset);
    else
        put_constant(out, (int64_t)offset);
    if (place->stride) {
        put_based(out, HOST_REGISTER_LANE, 0);
        put_constant(out, place->stride);
        put(out, DW_OP_mul);
        put(out, DW_OP_plus);
    }
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        if (!put_term(out, place->terms[i], first_lane, grf_size))
            return false;
        if (i == 0 && place->factor) {
            if (!put_term(out, place->factor, first_lane, grf_size))
                return false;
            put(out, DW_OP_mul);
        }
        put(out, DW_OP_plus);
    }
    return place->space != PLACE_GRF || grf_size;
}

/* Returns where the jump's distance goes. */
static size_t put_jump(struct buffer *out, uint8_t operation)
{
    put(out, operation);
    buffer_uint(out, 0, 2);
    return out->size - 2;
}

static void land_jump(struct buffer *out, size_t jump)
{
    buffer_patch(out, jump, out->size - (jump + 2), 2);
}

static bool put_halves(struct buffer *out, const struct piece *piece, uint32_t grf_size)
{
    put_based(out, HOST_REGISTER_LANE, 0);
    put_constant(out, PLACE_HALF_LANES);
    put(out, DW_OP_ge);
    size_t to_upper = put_jump(out, DW_OP_bra);
    bool ok = put_sum(out, piece->lower, 0, grf_size);
    size_t to_end = put_jump(out, DW_OP_skip);
    land_jump(out, to_upper);
    ok = ok && put_sum(out, piece->upper, PLACE_HALF_LANES, grf_size);
    land_jump(out, to_end);
    /* GDB's bytecode compiler wants an operation at every jump's target. */
    put(out, DW_OP_nop);
    return ok;
}

static bool put_piece(struct buffer *out, const struct piece *piece, uint64_t size,
                      uint32_t grf_size)
{
    const struct place *place = piece->lower;
    if (!place)
        return true;
    if (place->space == PLACE_CONSTANT) {
        size = size < place->size ? size : place->size;
        put(out, DW_OP_implicit_value);
        buffer_uleb(out, size);
        buffer_append(out, place->bytes, size);
        return true;
    }
    bool ok = piece->upper ? put_halves(out, piece, grf_size) : put_sum(out, place, 0, grf_size);
    if (place->space == PLACE_VALUE)
        put(out, DW_OP_stack_value);
    return ok;
}

static void put_typed(struct buffer *out, uint8_t operation, size_t type_offset)
{
    put(out, operation);
    buffer_uleb(out, type_offset);
}

void write_conversion(struct buffer *out, const struct conversion *conversion)
{
    const struct model_type *from = conversion->from;
    /* GDB can make bytecode of shifts, but not of typed operations. */
    for (int i = 0; from->encoding == DW_ATE_signed && from->size < 8 && i < 2; i++) {
        put_constant(out, 64 - 8 * (int64_t)from->size);
        put(out, i ? DW_OP_shra : DW_OP_shl);
    }
    if (conversion->to->encoding == DW_ATE_float) {
        if (from->encoding == DW_ATE_float)
            put_typed(out, DW_OP_GNU_convert, conversion->bits_offset);
        put_typed(out, from->encoding == DW_ATE_float ? DW_OP_GNU_reinterpret : DW_OP_GNU_convert,
                  conversion->from_offset);
        put_typed(out, DW_OP_GNU_convert, conversion->to_offset);
    }
    put(out, DW_OP_stack_value);
}

bool host_write_converted(struct buffer *expression, const struct model_location *location,
                          const struct conversion *conversion, uint32_t grf_size)
{
    const struct piece *piece = location->pieces;
    bool ok = true;
    if (piece->lower->space == PLACE_CONSTANT) {
        struct cursor bytes = cursor_make(piece->lower->bytes, piece->lower->size);
        put_constant(expression, (int64_t)cursor_uint(&bytes, conversion->from->size));
    } else {
        ok = piece->upper ? put_halves(expression, piece, grf_size)
                          : put_sum(expression, piece->lower, 0, grf_size);
        put(expression, DW_OP_deref_size);
        put(expression, conversion->from->size);
    }
    write_conversion(expression, conversion);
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
        put(expression, DW_OP_piece);
        buffer_uleb(expression, piece->size);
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
