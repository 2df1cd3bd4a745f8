#include "debugger/core/value.h"

#include <dwarf.h>
#include <string.h>

#include "debugger/core/storage.h"

bool value_of_variable(const struct frame *frame, const struct model_variable *variable,
                       struct value *value)
{
    *value = (struct value){frame, variable, variable ? model_strip_type(variable->type) : NULL, 0};
    return value->type;
}

bool value_of_name(const struct frame *frame, const char *name, struct value *value)
{
    return value_of_variable(frame, model_find_variable(frame->source.scope, frame->offset, name),
                             value);
}

static bool take_part(const struct value *whole, const struct model_type *type, uint64_t offset,
                      struct value *part)
{
    *part = (struct value){whole->frame, whole->variable, model_strip_type(type),
                           whole->offset + offset};
    return part->type;
}

bool value_member(const struct value *whole, const char *name, struct value *part)
{
    const struct model_type *type = whole->type;
    for (size_t i = 0; type->kind != MODEL_TYPE_ENUM && i < type->member_count; i++) {
        const struct model_member *member = &type->members[i];
        if (member->name && !member->bit_size && strcmp(member->name, name) == 0)
            return take_part(whole, member->type, (uint64_t)member->value, part);
    }
    return false;
}

bool value_element(const struct value *whole, uint64_t index, struct value *part)
{
    const struct model_type *type = whole->type;
    return type->kind == MODEL_TYPE_ARRAY && type->target && index < type->count &&
           take_part(whole, type->target, index * type->target->size, part);
}

static bool copy_from(struct span span, void *bytes, size_t size)
{
    return span.bytes && size <= span.size && memcpy(bytes, span.bytes, size);
}

static struct storage storage_of_place(const struct frame *frame, const struct place *place,
                                       uint64_t address)
{
    struct storage storage = {.thread = frame->lane.thread, .address = address};
    switch (place->space) {
    case PLACE_GLOBAL:
        return storage_of_pointer(frame->execution, frame->lane.thread, address);
    case PLACE_SCRATCH:
    case PLACE_LOCAL:
        storage.space = place->space == PLACE_LOCAL ? EMU_SPACE_LOCAL : EMU_SPACE_SCRATCH;
        return storage;
    default:
        storage.kind = place->space == PLACE_ENTRY ? STORAGE_ENTRY_REGISTERS : STORAGE_REGISTERS;
        storage.file = place->space == PLACE_ACCUMULATOR ? EMU_FILE_ACCUMULATORS : EMU_FILE_GRF;
        storage.depth = frame->depth;
        storage.address += (uint64_t)place->reg * frame->execution->model->grf_size;
        return storage;
    }
}

/* Reads `size` bytes, after the first `skip`. */
static bool read_place(const struct frame *frame, const struct place *place, unsigned lane,
                       uint64_t skip, void *bytes, size_t size);

static bool read_term(const struct frame *frame, const struct place *term, unsigned lane,
                      uint64_t *number)
{
    *number = 0;
    return term->size <= sizeof *number && read_place(frame, term, lane, 0, number, term->size);
}

static bool read_place(const struct frame *frame, const struct place *place, unsigned lane,
                       uint64_t skip, void *bytes, size_t size)
{
    if (place->space == PLACE_CONSTANT)
        return copy_from(span_in(place->bytes, place->size, skip), bytes, size);
    uint64_t sum = (uint64_t)place->offset + (uint64_t)place->stride * lane;
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        uint64_t term, factor = 1;
        if (!read_term(frame, place->terms[i], lane, &term) ||
            (i == 0 && place->factor && !read_term(frame, place->factor, lane, &factor)))
            return false;
        sum += term * factor;
    }
    if (place->space == PLACE_VALUE)
        return copy_from(span_in(&sum, sizeof sum, skip), bytes, size);
    struct storage storage = storage_of_place(frame, place, sum + skip);
    return copy_from(storage_find(frame->execution, &storage), bytes, size);
}

static bool read_piece(const struct frame *frame, const struct piece *piece, uint64_t skip,
                       void *bytes, size_t size)
{
    unsigned lane = frame->lane.index;
    if (piece->upper && lane >= PLACE_HALF_LANES)
        return read_place(frame, piece->upper, lane - PLACE_HALF_LANES, skip, bytes, size);
    return piece->lower && read_place(frame, piece->lower, lane, skip, bytes, size);
}

union number {
    uint64_t bits;
    float narrow;
    double wide;
};

static uint64_t extend(uint64_t bits, const struct model_type *type)
{
    unsigned unused = 64 - 8 * (unsigned)type->size;
    bool is_signed = type->encoding == DW_ATE_signed || type->encoding == DW_ATE_signed_char;
    return is_signed ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits;
}

static bool read_converted(const struct value *value, const struct model_location *location,
                           void *bytes)
{
    const struct model_type *from = location->stored_type, *type = value->type;
    union number number = {0};
    if (from->size == 0 || from->size > sizeof number ||
        !read_piece(value->frame, location->pieces, 0, &number, from->size))
        return false;
    number.bits = extend(number.bits, from);
    if (type->encoding == DW_ATE_float) {
        long double real = from->encoding == DW_ATE_signed  ? (long double)(int64_t)number.bits
                           : from->encoding != DW_ATE_float ? (long double)number.bits
                           : from->size == sizeof(float)    ? number.narrow
                                                            : number.wide;
        if (type->size == sizeof(float))
            number.narrow = (float)real;
        else
            number.wide = (double)real;
    }
    return copy_from(span_in(&number, sizeof number, value->offset), bytes, type->size);
}

bool value_read(const struct value *value, void *bytes)
{
    const struct model_location *location =
        model_location_at(value->variable, value->frame->offset);
    if (!location || location->stored_type)
        return location && read_converted(value, location, bytes);
    uint64_t skip = value->offset, left = value->type->size;
    for (size_t i = 0; i < location->piece_count && left; i++) {
        const struct piece *piece = &location->pieces[i];
        if (piece->size && skip >= piece->size) {
            skip -= piece->size;
            continue;
        }
        size_t size = piece->size && piece->size - skip < left ? piece->size - skip : left;
        if (!read_piece(value->frame, piece, skip, (uint8_t *)bytes + value->type->size - left,
                        size))
            return false;
        left -= size;
        skip = 0;
    }
    return left == 0;
}

bool value_read_integer(const struct value *value, int64_t *number)
{
    const struct model_type *type = value->type;
    uint64_t bits = 0;
    if (type->kind != MODEL_TYPE_BASE || type->encoding == DW_ATE_float || type->size == 0 ||
        type->size > sizeof bits || !value_read(value, &bits))
        return false;
    *number = (int64_t)extend(bits, type);
    return true;
}
