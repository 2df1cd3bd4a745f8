#include "dwarf/rebuild/raw-location.h"

#include <dwarf.h>
#include <float.h>

#include "dwarf/rebuild/arguments.h"
#include "dwarf/rebuild/types.h"

static const struct place *constant_place(struct rebuild *rebuild, uint64_t bits, uint32_t size)
{
    uint8_t bytes[sizeof bits];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = bits >> (8 * i);
    struct place place = {.space = PLACE_CONSTANT,
                          .size = size,
                          .bytes = arena_copy(&rebuild->model->arena, bytes, sizeof bytes)};
    return place.bytes ? arena_copy(&rebuild->model->arena, &place, sizeof place) : NULL;
}

static const struct place *piece_place(struct rebuild *rebuild, const struct raw_piece *from,
                                       int64_t address)
{
    if (from->kind == RAW_CONSTANT)
        return constant_place(rebuild, (uint32_t)from->lower, from->size);
    if (address < SCRATCH_ADDRESS / 2)
        return register_place(rebuild, from->kind == RAW_ENTRY ? PLACE_ENTRY : PLACE_GRF, address,
                              from->size, from->stride);
    return COPY(&rebuild->model->arena, struct place, PLACE_SCRATCH, from->size,
                .offset = address - SCRATCH_ADDRESS, .stride = from->stride);
}

/* Converts the first `count` raw pieces, with an empty piece for each gap. */
static void make_pieces(struct rebuild *rebuild, const struct raw_location *raw,
                        struct model_location *location, uint32_t count)
{
    struct piece made[2 * PART_LIMIT + 1];
    uint32_t done = 0;
    for (const struct raw_piece *from = raw->pieces; from < raw->pieces + count; from++) {
        if (from->offset > done)
            made[location->piece_count++] = (struct piece){.size = from->offset - done};
        struct piece *piece = &made[location->piece_count++];
        *piece = (struct piece){from->size, piece_place(rebuild, from, from->lower), NULL};
        if (from->kind == RAW_REGISTER && from->upper != from->lower)
            piece->upper =
                piece_place(rebuild, from, from->upper + PLACE_HALF_LANES * (int64_t)from->stride);
        done = from->offset + from->size;
    }
    if (done < raw->type->size && count == raw->count)
        made[location->piece_count++] = (struct piece){.size = raw->type->size - done};
    if (count == 2 && raw->pieces[0].kind == RAW_CONSTANT && raw->pieces[1].kind == RAW_CONSTANT &&
        is_scalar(raw->type)) {
        made->lower = constant_place(
            rebuild,
            (uint64_t)(uint32_t)raw->pieces[1].lower << 32 | (uint32_t)raw->pieces[0].lower, done);
        location->piece_count = 1;
    }
    if (location->piece_count == 1)
        made->size = 0;
    location->pieces =
        arena_copy(&rebuild->model->arena, made, location->piece_count * sizeof *made);
}

static const struct place *add_to(struct rebuild *rebuild, const struct place *place,
                                  int64_t addend)
{
    struct place sum = {.space = PLACE_VALUE, .offset = addend, .terms = {place}};
    return place ? arena_copy(&rebuild->model->arena, &sum, sizeof sum) : NULL;
}

/* A 64-bit integer whose high word is only a sign or zero extension is described as its low word,
 * with a conversion. */
static bool make_from_pieces(struct rebuild *rebuild, const struct raw_location *raw,
                             struct model_location *location)
{
    const struct raw_piece *high = &raw->pieces[1];
    const struct model_type *type = model_strip_type(raw->type);
    bool is_extended = raw->count == 2 && is_scalar(type) && type->encoding != DW_ATE_float &&
                       raw->pieces->kind != RAW_CONSTANT &&
                       (high->kind == RAW_SIGN || (high->kind == RAW_CONSTANT && !high->lower));
    if (raw->count == 2 && high->kind == RAW_SIGN && !is_extended)
        return false;
    make_pieces(rebuild, raw, location, raw->count - is_extended);
    location->stored_type =
        is_extended ? number_type(rebuild, high->kind == RAW_SIGN ? DW_ATE_signed : DW_ATE_unsigned,
                                  WORD_SIZE)
                    : raw->type;
    if (!raw->addend || !location->pieces)
        return true;
    struct piece sum = {0, add_to(rebuild, location->pieces->lower, raw->addend),
                        add_to(rebuild, location->pieces->upper, raw->addend)};
    location->pieces = arena_copy(&rebuild->model->arena, &sum, sizeof sum);
    return location->piece_count == 1 && !is_extended && raw->pieces->kind != RAW_CONSTANT;
}

static void make_from_address(struct rebuild *rebuild, const struct raw_location *raw,
                              struct model_location *location)
{
    struct arena *arena = &rebuild->model->arena;
    struct place place = {.space = PLACE_GLOBAL,
                          .offset = raw->is_affine ? raw->slot->affine.offset : 0,
                          .stride = raw->is_affine ? raw->slot->affine.stride : 0};
    for (uint32_t i = 0; i < raw->count; i++)
        place.terms[i] = piece_place(rebuild, &raw->pieces[i], raw->pieces[i].lower);
    size_t count = raw->is_affine && is_interleaved(raw->slot->type, raw->slot->affine)
                       ? raw->slot->type->size / raw->slot->affine.stride
                       : 1;
    struct piece *made = arena_alloc(arena, count, sizeof *made);
    for (size_t i = 0; made && i < count; i++) {
        made[i] = (struct piece){count > 1 ? place.stride : 0,
                                 arena_copy(arena, &place, sizeof place), NULL};
        place.offset += place.stride * rebuild->simd_width;
    }
    *location = (struct model_location){
        .pieces = made, .piece_count = count, .evidence = EVIDENCE_IR, .stored_type = raw->type};
}

/* The source's constant as the variable's type has it. Null if that is not plain. */
static const struct place *source_constant(struct rebuild *rebuild, const struct model_type *type,
                                           const struct source_value *known)
{
    double real = known->kind == ASSIGN_REAL ? known->real : (double)known->number;
    uint64_t bits = 0;
    /* Numba calls a bool a float of one byte. */
    bool is_float = type->encoding == DW_ATE_float && type->size > 1;
    if (type->kind != MODEL_TYPE_BASE || (!is_float && known->kind == ASSIGN_REAL))
        return NULL;
    if (is_float && type->size == sizeof(float) && real > -FLT_MAX && real < FLT_MAX)
        memcpy(&bits, &(float){(float)real}, sizeof(float));
    else if (is_float && type->size == sizeof(double))
        memcpy(&bits, &real, sizeof real);
    else if (is_float && real != 0)
        return NULL;
    else
        bits = type->encoding == DW_ATE_boolean ? known->number != 0 : (uint64_t)known->number;
    /* A narrow type may be that of the variable's other assignments alone. */
    bool fits = is_float
                    ? type->size != sizeof(float) || (float)real == real
                    : type->size == sizeof bits || bits >> (8 * type->size - 1) == 0 ||
                          (type->encoding == DW_ATE_signed && ~bits >> (8 * type->size - 1) == 0);
    return fits ? constant_place(rebuild, bits, type->size) : NULL;
}

static bool make_recomputed(struct rebuild *rebuild, const struct variable *owner,
                            const struct source_value *known, struct model_location *location)
{
    struct model_variable *variable = owner->model;
    bool is_index = known->kind == ASSIGN_GLOBAL_ID || known->kind == ASSIGN_LOCAL_ID;
    /* Numba has removed the variable, so it takes the type that Python gives such a number. */
    if (!variable->type && rebuild->language->widens_integers)
        variable->type = number_type(
            rebuild, known->kind == ASSIGN_REAL ? DW_ATE_float : DW_ATE_signed, sizeof(int64_t));
    const struct model_type *type = model_strip_type(variable->type);
    if (!is_scalar(type) || type->size - 1 >= sizeof(int64_t) ||
        (is_index && type->encoding == DW_ATE_float))
        return false;
    struct piece piece = {.lower = is_index ? index_place(rebuild, known)
                                            : source_constant(rebuild, type, known)};
    location->pieces =
        piece.lower ? arena_copy(&rebuild->model->arena, &piece, sizeof piece) : NULL;
    location->piece_count = 1;
    location->evidence = EVIDENCE_SOURCE;
    return true;
}

/* Leaves the stored type set only if it must be converted to the variable's. False if it cannot
 * be. */
static bool settle_type(struct rebuild *rebuild, const struct model_variable *variable,
                        struct model_location *location)
{
    const struct model_type *stored = model_strip_type(location->stored_type),
                            *own = model_strip_type(variable->type);
    location->stored_type = NULL;
    if (!stored || !own)
        return own;
    if (stored->size == own->size &&
        (stored->kind != MODEL_TYPE_BASE ||
         (stored->encoding == DW_ATE_float) == (own->encoding == DW_ATE_float)))
        return stored->kind == own->kind || is_scalar(stored);
    location->stored_type = stored;
    /* The DWARF writers read a float as the integer with its bits, so the model needs that type. */
    if (stored->encoding == DW_ATE_float)
        number_type(rebuild, DW_ATE_unsigned, stored->size);
    return stored->kind == MODEL_TYPE_BASE && is_scalar(own) && stored->size <= own->size &&
           location->piece_count == 1 && location->pieces->lower->space != PLACE_VALUE &&
           (stored->encoding != DW_ATE_float || own->encoding == DW_ATE_float);
}

bool make_location(struct rebuild *rebuild, const struct variable *variable,
                   const struct raw_location *raw, struct model_location *location)
{
    *location = (struct model_location){.evidence = raw->evidence};
    if (raw->recomputed) {
        if (!make_recomputed(rebuild, variable, raw->recomputed, location))
            return false;
    } else if (raw->claimed) {
        *location = *raw->claimed;
        location->stored_type = raw->type;
    } else if (raw->slot) {
        make_from_address(rebuild, raw, location);
    } else if (!raw->type || !make_from_pieces(rebuild, raw, location)) {
        return false;
    }
    return !has_failed(rebuild) && location->pieces &&
           settle_type(rebuild, variable->model, location);
}
