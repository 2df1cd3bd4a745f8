#include "debugger/core/value.h"

#include <dwarf.h>
#include <string.h>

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

struct storage value_storage_of_place(const struct frame *frame, const struct place *place,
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

static bool add_up(const struct frame *frame, const struct place *place, unsigned lane,
                   uint64_t *sum)
{
    *sum = (uint64_t)place->offset + (uint64_t)place->stride * lane;
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        uint64_t term, factor = 1;
        if (!read_term(frame, place->terms[i], lane, &term) ||
            (i == 0 && place->factor && !read_term(frame, place->factor, lane, &factor)))
            return false;
        *sum += term * factor;
    }
    return true;
}

static bool read_place(const struct frame *frame, const struct place *place, unsigned lane,
                       uint64_t skip, void *bytes, size_t size)
{
    if (place->space == PLACE_CONSTANT)
        return copy_from(span_in(place->bytes, place->size, skip), bytes, size);
    uint64_t sum;
    if (!add_up(frame, place, lane, &sum))
        return false;
    if (place->space == PLACE_VALUE)
        return copy_from(span_in(&sum, sizeof sum, skip), bytes, size);
    struct storage storage = value_storage_of_place(frame, place, sum + skip);
    return copy_from(storage_find(frame->execution, &storage), bytes, size);
}

/* The bytes of a variable from one of them to the end of its piece, in one lane. */
struct extent {
    /* NULL if they are missing. */
    const struct place *place;
    /* As the place counts lanes. */
    unsigned lane;
    uint64_t skip, size;
};

static struct extent find_extent(const struct frame *frame, const struct model_location *location,
                                 uint64_t skip)
{
    for (size_t i = 0; location && i < location->piece_count; i++) {
        const struct piece *piece = &location->pieces[i];
        if (piece->size && skip >= piece->size) {
            skip -= piece->size;
            continue;
        }
        unsigned lane = frame->lane.index;
        bool is_upper = piece->upper && lane >= PLACE_HALF_LANES;
        return (struct extent){is_upper ? piece->upper : piece->lower,
                               is_upper ? lane - PLACE_HALF_LANES : lane, skip,
                               piece->size ? piece->size - skip : UINT64_MAX};
    }
    return (struct extent){0};
}

static bool read_pieces(const struct frame *frame, const struct model_location *location,
                        uint64_t skip, uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct extent extent = find_extent(frame, location, skip + done);
        size_t count = extent.size < size - done ? extent.size : size - done;
        if (!extent.place ||
            !read_place(frame, extent.place, extent.lane, extent.skip, bytes + done, count))
            return false;
        done += count;
    }
    return true;
}

union converted {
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
                           uint64_t skip, void *bytes, size_t size)
{
    const struct model_type *from = location->stored_type;
    const struct model_type *type = model_strip_type(value->variable->type);
    union converted number = {0};
    if (from->size == 0 || from->size > sizeof number ||
        !read_pieces(value->frame, location, 0, (uint8_t *)&number, from->size))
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
    return copy_from(span_in(&number, sizeof number, value->offset + skip), bytes, size);
}

/* A guard that cannot be read hides its variable. */
static uint8_t read_guard(const struct frame *frame, const struct model_location *location)
{
    const struct model_location guard = {.pieces = location->guard, .piece_count = 1};
    uint8_t held = MODEL_GUARD_ASSIGNED;
    return !location->guard || read_pieces(frame, &guard, 0, &held, 1) ? held : MODEL_GUARD_HIDDEN;
}

const struct model_variable *value_current_variable(const struct frame *frame,
                                                    const struct model_variable *variable)
{
    for (size_t i = 0; i < variable->alternative_count; i++) {
        const struct model_variable *other = &variable->alternatives[i];
        if (other->location_count && read_guard(frame, other->locations) == MODEL_GUARD_ASSIGNED)
            return other;
    }
    return variable;
}

static bool holds_leftovers(const struct value *value)
{
    return !value->frame->reads_leftovers &&
           model_is_unassigned_at(value->variable, value->frame->offset);
}

static const struct model_location *location_of(const struct value *value)
{
    if (holds_leftovers(value))
        return NULL;
    const struct model_location *location =
        model_location_at(value->variable, value->frame->offset);
    return location && read_guard(value->frame, location) == MODEL_GUARD_ASSIGNED ? location : NULL;
}

bool value_read_part(const struct value *value, uint64_t skip, void *bytes, size_t size)
{
    const struct model_location *location = location_of(value);
    if (!location || location->stored_type)
        return location && read_converted(value, location, skip, bytes, size);
    return read_pieces(value->frame, location, value->offset + skip, bytes, size);
}

bool value_is_unassigned(const struct value *value)
{
    if (holds_leftovers(value))
        return true;
    const struct model_location *location =
        model_location_at(value->variable, value->frame->offset);
    if (location)
        return read_guard(value->frame, location) == MODEL_GUARD_UNASSIGNED;
    size_t count = value->variable->location_count;
    return value->variable->is_complete &&
           (!count || value->frame->offset < value->variable->locations[count - 1].range.end);
}

bool value_is_none(const struct value *value)
{
    const struct model_location *location =
        model_location_at(value->variable, value->frame->offset);
    return location && read_guard(value->frame, location) == MODEL_GUARD_NONE;
}

bool value_read(const struct value *value, void *bytes)
{
    return value_read_part(value, 0, bytes, value->type->size);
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

enum value_state value_state_of_part(const struct value *value, uint64_t skip, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte;
        if (value_read_part(value, skip + i, &byte, 1))
            continue;
        bool has_place =
            find_extent(value->frame, location_of(value), value->offset + skip + i).place;
        return has_place ? VALUE_UNREADABLE : VALUE_OPTIMIZED_OUT;
    }
    return VALUE_KNOWN;
}

size_t value_find_source(const struct value *value, uint64_t skip, struct storage *storage)
{
    const struct model_location *location = location_of(value);
    struct extent extent = find_extent(value->frame, location, value->offset + skip);
    uint64_t address;
    if (!extent.place || extent.place->space == PLACE_CONSTANT ||
        extent.place->space == PLACE_VALUE ||
        !add_up(value->frame, extent.place, extent.lane, &address))
        return 0;
    *storage = value_storage_of_place(value->frame, extent.place, address + extent.skip);
    return location->stored_type ? location->stored_type->size : extent.size;
}

size_t value_find_storage(const struct value *value, uint64_t skip, struct storage *storage)
{
    const struct model_location *location = location_of(value);
    return location && !location->stored_type ? value_find_source(value, skip, storage) : 0;
}
