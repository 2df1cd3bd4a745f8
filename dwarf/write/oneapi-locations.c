/* DWARF cannot compute which bits of a register a variable occupies. IGC's expressions read them
 * and yield a value, which GDB cannot assign to. Here a variable whose register depends on the lane
 * gets a branch for each lane instead, each with an ordinary location. */
#include "dwarf/write/oneapi.h"

#include <dwarf.h>
#include <string.h>

#include "base/cursor.h"
#include "dwarf/read/frame-scan.h"

enum {
    /* The expression finds the lane out when it is evaluated. */
    ANY_LANE = -1,
    LANE_LIMIT = 2 * PLACE_HALF_LANES,
    SMALLEST_GRF = 32,
};

struct writer {
    const struct oneapi_frames *frames;
    /* In the code. It decides which registers are in the frame because of a call. */
    uint32_t offset;
    struct buffer *out;
    int lane;
    /* If set, a place is not described: the number that it holds is pushed. */
    const struct conversion *conversion;
};

static uint64_t fixed_offset(const struct writer *writer, const struct place *place)
{
    return (uint64_t)place->offset +
           (writer->lane == ANY_LANE ? 0 : (uint64_t)place->stride * (uint64_t)writer->lane);
}

/* The bytes of one register. */
struct register_part {
    uint32_t reg, offset, size;
};

/* The first part of `size` bytes that begin `skipped` bytes into a place. */
static bool find_part(const struct writer *writer, const struct place *place, uint64_t skipped,
                      uint64_t size, struct register_part *part)
{
    uint32_t grf_size = writer->frames->model->grf_size;
    uint64_t offset = fixed_offset(writer, place) + skipped;
    if (place->terms[0] || (!grf_size && (offset >= SMALLEST_GRF || size > SMALLEST_GRF - offset)))
        return false;
    grf_size = grf_size ? grf_size : SMALLEST_GRF;
    offset += (uint64_t)place->reg * grf_size;
    uint32_t room = grf_size - offset % grf_size;
    *part = (struct register_part){offset / grf_size, offset % grf_size, size < room ? size : room};
    return offset / grf_size < GRF_LIMIT;
}

/* Pushes the address of the part's copy in the frame, if it has one. */
static bool put_copy_address(struct writer *writer, struct register_part part)
{
    const struct saved_register *copy =
        saved_registers_find(&writer->frames->by_callers, part.reg, writer->offset);
    if (!copy)
        return false;
    oneapi_put_stack_address(writer->out, writer->frames,
                             offsetof(struct frame_descriptor, frame_pointer));
    op_put_unsigned(writer->out, DW_OP_plus_uconst, (uint64_t)copy->offset + part.offset);
    return true;
}

static bool is_register(const struct place *place)
{
    return place->space == PLACE_GRF || place->space == PLACE_ACCUMULATOR;
}

static bool put_sum(struct writer *writer, const struct place *place);

/* On a GPU such a place is read from the payload in memory. It is shown as a value that cannot be
 * assigned, since a write there would also change the arguments of threads that start later. */
static bool is_in_payload(const struct writer *writer, const struct place *place)
{
    return place->space == PLACE_ENTRY && !writer->frames->entry_offset;
}

static bool is_value(const struct writer *writer, const struct place *place)
{
    return place->space == PLACE_VALUE || is_in_payload(writer, place);
}

/* Pushes the number that is stored at a term. */
static bool put_term(void *context, const struct place *term)
{
    struct writer *writer = context;
    struct register_part part;
    if (is_in_payload(writer, term))
        return oneapi_payload_put_argument(&writer->frames->payload, writer->out, term, term->size);
    if (!is_register(term)) {
        if (!put_sum(writer, term))
            return false;
    } else if (!find_part(writer, term, 0, term->size, &part) || part.size != term->size) {
        return false;
    } else if (term->space == PLACE_ACCUMULATOR || !put_copy_address(writer, part)) {
        if (term->space == PLACE_ACCUMULATOR)
            part.reg += ONEAPI_REGISTER_ACCUMULATOR - ONEAPI_REGISTER_GRF;
        oneapi_put_register_bytes(writer->out, part.reg, part.offset, part.size);
        return true;
    }
    op_put(writer->out, DW_OP_deref_size);
    op_put(writer->out, term->size);
    return true;
}

/* Pushes the address of a place in memory, or its value if it has no storage. */
static bool put_sum(struct writer *writer, const struct place *place)
{
    const struct oneapi_frames *frames = writer->frames;
    uint64_t offset = fixed_offset(writer, place);
    if (place->space == PLACE_SCRATCH)
        op_put_signed(writer->out, DW_OP_breg0 + ONEAPI_REGISTER_SCRATCH_BASE, offset);
    else if (place->space == PLACE_ENTRY && frames->entry_offset && frames->model->grf_size)
        op_put_signed(writer->out, DW_OP_breg0 + ONEAPI_REGISTER_SCRATCH_BASE,
                      frames->entry_offset + (uint64_t)place->reg * frames->model->grf_size +
                          offset);
    else if (place->space == PLACE_LOCAL)
        op_put_signed(writer->out, DW_OP_consts, ONEAPI_LOCAL_TAG + offset);
    else if (place->space == PLACE_GLOBAL || place->space == PLACE_VALUE)
        op_put_signed(writer->out, DW_OP_consts, offset);
    else
        return false;
    if (place->stride && writer->lane == ANY_LANE) {
        op_put(writer->out, ONEAPI_OP_PUSH_LANE);
        op_add_stride(writer->out, place);
    }
    return op_add_terms(writer->out, place, put_term, writer);
}

static bool put_registers(struct writer *writer, const struct place *place, uint64_t size)
{
    struct register_part part;
    for (uint64_t done = 0; done < size; done += part.size) {
        if (!find_part(writer, place, done, size - done, &part))
            return false;
        bool is_general = place->space == PLACE_GRF;
        if (is_general && put_copy_address(writer, part)) {
            op_put_unsigned(writer->out, DW_OP_piece, part.size);
        } else {
            op_put_unsigned(writer->out, DW_OP_regx,
                            (is_general ? ONEAPI_REGISTER_GRF : ONEAPI_REGISTER_ACCUMULATOR) +
                                part.reg);
            op_put_unsigned(writer->out, DW_OP_bit_piece, 8 * (uint64_t)part.size);
            buffer_uleb(writer->out, 8 * (uint64_t)part.offset);
        }
    }
    return true;
}

static bool put_number(struct writer *writer, const struct place *place)
{
    struct place stored = *place;
    stored.size = writer->conversion->from->size;
    if (place->space == PLACE_VALUE)
        return put_sum(writer, place);
    if (place->space != PLACE_CONSTANT)
        return put_term(writer, &stored);
    struct cursor bytes = cursor_make(place->bytes, place->size);
    op_put_unsigned(writer->out, DW_OP_constu, cursor_uint(&bytes, stored.size));
    return !bytes.failed;
}

/* A variable that is whole in memory stays so, and so has an address. */
static bool put_place(struct writer *writer, const struct place *place, uint64_t size,
                      bool is_whole)
{
    if (writer->conversion)
        return place && put_number(writer, place);
    if (place && is_register(place))
        return put_registers(writer, place, size);
    if (place && place->space == PLACE_CONSTANT) {
        op_put_implicit_value(writer->out, place, size);
    } else if (place && is_in_payload(writer, place)) {
        if (!oneapi_payload_put_argument(&writer->frames->payload, writer->out, place, size))
            return false;
    } else if (place && !put_sum(writer, place)) {
        return false;
    }
    if (place && is_value(writer, place))
        op_put(writer->out, DW_OP_stack_value);
    if (!is_whole)
        op_put_unsigned(writer->out, DW_OP_piece, size);
    return true;
}

/* Whether the place, or a term of it, is in a register that `matters`. */
static bool any_register(const struct writer *writer, const struct place *place,
                         bool (*matters)(const struct writer *, const struct place *))
{
    for (size_t i = 0; place && i < PLACE_MAX_TERMS; i++)
        if (any_register(writer, place->terms[i], matters))
            return true;
    return place && (any_register(writer, place->factor, matters) ||
                     (is_register(place) && matters(writer, place)));
}

static bool moves_with_lane(const struct writer *writer, const struct place *place)
{
    (void)writer;
    return place->stride;
}

static bool may_be_overwritten(const struct writer *writer, const struct place *place)
{
    return !writer->frames->descriptor || place->reg != writer->frames->descriptor;
}

/* Emits a binary search on the lane, from `first` up to `end`, with a location at each leaf. */
static bool put_lanes(struct writer *writer, const struct piece *piece, uint64_t size,
                      bool is_whole, int first, int end)
{
    if (end - first == 1) {
        bool is_upper = piece->upper && first >= PLACE_HALF_LANES;
        writer->lane = is_upper ? first - PLACE_HALF_LANES : first;
        const struct place *place = is_upper ? piece->upper : piece->lower;
        /* GDB allows only a piece operation after DW_OP_stack_value or DW_OP_implicit_value, and
         * here a jump follows. */
        return put_place(writer, place, size,
                         is_whole && !is_value(writer, place) && place->space != PLACE_CONSTANT);
    }
    int middle = (first + end) / 2;
    op_put(writer->out, ONEAPI_OP_PUSH_LANE);
    op_put(writer->out, DW_OP_lit0 + middle);
    op_put(writer->out, DW_OP_ge);
    size_t to_upper = op_put_jump(writer->out, DW_OP_bra);
    if (!put_lanes(writer, piece, size, is_whole, first, middle))
        return false;
    size_t to_end = op_put_jump(writer->out, DW_OP_skip);
    return op_land_jump(writer->out, to_upper) &&
           put_lanes(writer, piece, size, is_whole, middle, end) &&
           op_land_jump(writer->out, to_end);
}

static bool put_piece(struct writer *writer, const struct piece *piece, uint64_t size,
                      bool is_whole)
{
    writer->lane = ANY_LANE;
    if (!piece->lower || (!piece->upper && !any_register(writer, piece->lower, moves_with_lane)))
        return put_place(writer, piece->lower, size, is_whole);
    uint32_t width = writer->frames->model->simd_width;
    if (!put_lanes(writer, piece, size, is_whole, 0,
                   width && width < LANE_LIMIT ? (int)width : LANE_LIMIT))
        return false;
    /* GDB needs an operation at every jump's target. */
    op_put(writer->out, DW_OP_nop);
    return true;
}

/* A piece that cannot be described is left out. False if all are. */
static bool put_pieces(struct writer *writer, const struct model_location *location)
{
    bool has_any = false;
    for (size_t i = 0; i < location->piece_count; i++) {
        const struct piece *piece = &location->pieces[i];
        size_t start = writer->out->size;
        if (piece->lower && put_piece(writer, piece, piece->size, false)) {
            has_any = true;
        } else {
            buffer_truncate(writer->out, start);
            op_put_unsigned(writer->out, DW_OP_piece, piece->size);
        }
    }
    return has_any;
}

/* Returns where the saved registers next change. */
static uint32_t write_subrange(const struct oneapi_frames *frames, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin)
{
    struct writer writer = {frames, begin, expression, 0, conversion};
    buffer_truncate(expression, 0);
    bool ok = location->piece_count == 1 ? put_piece(&writer, location->pieces, size, true)
                                         : put_pieces(&writer, location);
    if (conversion)
        op_put_conversion(expression, conversion);
    if (!ok)
        buffer_truncate(expression, 0);
    return saved_registers_next_change(&frames->by_callers, begin);
}

static bool uses_registers(const struct oneapi_frames *frames,
                           const struct model_location *location)
{
    struct writer writer = {.frames = frames};
    for (size_t i = 0; i < location->piece_count; i++)
        if (any_register(&writer, location->pieces[i].lower, may_be_overwritten))
            return true;
    return false;
}

/* GDB looks up a caller's variables at the return address minus one, the last byte of the call. A
 * subroutine saves nothing, so a register can be trusted there only if the variable is still in it
 * after the return. */
static uint32_t trusted_end(const struct oneapi_frames *frames, struct model_range range)
{
    if (!frames->code || range.end - range.begin < INSTRUCTION_SIZE ||
        range.end > frames->model->code_size)
        return range.end;
    int link = frame_scan_call_link(frames->code + range.end - INSTRUCTION_SIZE);
    return link >= 0 && (!frames->descriptor || link != (int)frames->descriptor) ? range.end - 1
                                                                                 : range.end;
}

uint32_t oneapi_write_location(const struct oneapi_frames *frames, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin)
{
    const struct place *first = location->pieces->lower;
    if (first && first->index && !frames->entry_offset &&
        oneapi_payload_put_index(&frames->payload, expression, first, size))
        return location->range.end;
    uint32_t end = write_subrange(frames, expression, location, size, conversion, begin);
    if (!uses_registers(frames, location))
        return location->range.end;
    uint32_t limit = trusted_end(frames, location->range);
    if (begin >= limit) {
        buffer_truncate(expression, 0);
        return location->range.end;
    }
    SCOPED(buffer) next = {0};
    while (end < limit) {
        uint32_t next_end = write_subrange(frames, &next, location, size, conversion, end);
        if (next.size != expression->size ||
            memcmp(buffer_text(&next), buffer_text(expression), next.size) != 0)
            break;
        end = next_end;
    }
    expression->failed |= next.failed;
    return end < limit ? end : limit;
}
