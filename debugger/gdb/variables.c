#include "debugger/gdb/variables.h"

#include <dwarf.h>
#include <string.h>

static bool range_holds(struct model_range range, uint32_t offset)
{
    return offset >= range.begin && offset < range.end;
}

const struct model_variable *variable_find(const struct model_scope *function, uint32_t offset,
                                           const char *name)
{
    const struct model_variable *found = NULL;
    for (const struct model_scope *block = function->children; block; block = block->next)
        for (size_t i = 0; block->kind == MODEL_SCOPE_BLOCK && i < block->range_count; i++)
            if (range_holds(block->ranges[i], offset))
                found = variable_find(block, offset, name);
    for (const struct model_variable *own = function->variables; own && !found; own = own->next)
        if (own->name && strcmp(own->name, name) == 0)
            found = own;
    return found;
}

struct frame {
    const struct view *view;
    unsigned depth;
};

static bool copy_from(const void *stored, size_t stored_size, void *bytes, size_t size)
{
    return size <= stored_size && memcpy(bytes, stored, size);
}

static bool read_place(const struct frame *frame, const struct place *place, unsigned lane,
                       void *bytes, size_t size);

static bool read_term(const struct frame *frame, const struct place *term, unsigned lane,
                      uint64_t *number)
{
    *number = 0;
    return term->size <= sizeof *number && read_place(frame, term, lane, number, term->size);
}

static bool read_place(const struct frame *frame, const struct place *place, unsigned lane,
                       void *bytes, size_t size)
{
    if (place->space == PLACE_CONSTANT)
        return copy_from(place->bytes, place->size, bytes, size);
    uint64_t sum = view_space_address(frame->view, place->space, frame->depth) +
                   (uint64_t)place->offset + (uint64_t)place->stride * lane;
    if (place->space == PLACE_GRF || place->space == PLACE_ENTRY)
        sum += (uint64_t)place->reg * frame->view->process->execution->model->grf_size;
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        uint64_t term, factor = 1;
        if (!read_term(frame, place->terms[i], lane, &term) ||
            (i == 0 && place->factor && !read_term(frame, place->factor, lane, &factor)))
            return false;
        sum += term * factor;
    }
    return place->space == PLACE_VALUE ? copy_from(&sum, sizeof sum, bytes, size)
                                       : view_read(frame->view, sum, bytes, size) == size;
}

static bool read_piece(const struct frame *frame, const struct piece *piece, void *bytes,
                       size_t size)
{
    unsigned lane = frame->view->lane.index;
    if (piece->upper && lane >= PLACE_HALF_LANES)
        return read_place(frame, piece->upper, lane - PLACE_HALF_LANES, bytes, size);
    return piece->lower && read_place(frame, piece->lower, lane, bytes, size);
}

union number {
    uint64_t bits;
    float narrow;
    double wide;
};

static bool read_converted(const struct frame *frame, const struct model_location *location,
                           const struct model_type *type, uint8_t *bytes)
{
    const struct model_type *from = location->stored_type;
    union number number = {0};
    if (from->size == 0 || from->size > sizeof number ||
        !read_piece(frame, location->pieces, &number, from->size))
        return false;
    unsigned unused = 64 - 8 * (unsigned)from->size;
    if (from->encoding == DW_ATE_signed)
        number.bits = (uint64_t)((int64_t)(number.bits << unused) >> unused);
    while (type->kind >= MODEL_TYPE_TYPEDEF && type->target)
        type = type->target;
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
    return copy_from(&number, sizeof number, bytes, type->size);
}

bool variable_read(const struct view *view, unsigned depth, uint32_t offset,
                   const struct model_variable *variable, uint8_t *bytes)
{
    const struct model_location *location = variable->locations;
    const struct model_location *end = location + variable->location_count;
    while (location < end && !range_holds(location->range, offset))
        location++;
    struct frame frame = {view, depth};
    if (location == end)
        return false;
    if (location->stored_type)
        return read_converted(&frame, location, variable->type, bytes);
    size_t left = variable->type->size;
    for (size_t i = 0; i < location->piece_count && left; i++) {
        const struct piece *piece = &location->pieces[i];
        size_t size = piece->size && piece->size < left ? piece->size : left;
        if (!read_piece(&frame, piece, bytes + variable->type->size - left, size))
            return false;
        left -= size;
    }
    return left == 0;
}
