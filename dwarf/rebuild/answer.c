#include "dwarf/rebuild/answer.h"

#include <dwarf.h>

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

static const struct place *spot_place(struct rebuild *rebuild, const struct spot *spot,
                                      int64_t address)
{
    if (spot->kind == SPOT_CONSTANT)
        return constant_place(rebuild, (uint32_t)spot->lower, spot->size);
    if (address < SCRATCH_ADDRESS / 2)
        return register_place(rebuild, spot->kind == SPOT_ENTRY ? PLACE_ENTRY : PLACE_GRF, address,
                              spot->size, spot->stride);
    struct place place = {.space = PLACE_SCRATCH,
                          .size = spot->size,
                          .offset = address - SCRATCH_ADDRESS,
                          .stride = spot->stride};
    return arena_copy(&rebuild->model->arena, &place, sizeof place);
}

static void make_pieces(struct rebuild *rebuild, const struct answer *answer,
                        struct model_location *location, uint32_t count)
{
    struct piece pieces[2 * PART_LIMIT + 1];
    uint32_t done = 0;
    for (const struct spot *spot = answer->spots; spot < answer->spots + count; spot++) {
        if (spot->offset > done)
            pieces[location->piece_count++] = (struct piece){.size = spot->offset - done};
        struct piece *piece = &pieces[location->piece_count++];
        *piece = (struct piece){spot->size, spot_place(rebuild, spot, spot->lower), NULL};
        if (spot->kind == SPOT_HELD && spot->upper != spot->lower)
            piece->upper =
                spot_place(rebuild, spot, spot->upper + PLACE_HALF_LANES * (int64_t)spot->stride);
        done = spot->offset + spot->size;
    }
    if (done < answer->type->size && count == answer->count)
        pieces[location->piece_count++] = (struct piece){.size = answer->type->size - done};
    if (count == 2 && answer->spots[0].kind == SPOT_CONSTANT &&
        answer->spots[1].kind == SPOT_CONSTANT && is_scalar(answer->type)) {
        pieces->lower = constant_place(rebuild,
                                       (uint64_t)(uint32_t)answer->spots[1].lower << 32 |
                                           (uint32_t)answer->spots[0].lower,
                                       done);
        location->piece_count = 1;
    }
    if (location->piece_count == 1)
        pieces->size = 0;
    location->pieces =
        arena_copy(&rebuild->model->arena, pieces, location->piece_count * sizeof *pieces);
}

static const struct place *add_to(struct rebuild *rebuild, const struct place *place,
                                  int64_t addend)
{
    struct place sum = {.space = PLACE_VALUE, .offset = addend, .terms = {place}};
    return place ? arena_copy(&rebuild->model->arena, &sum, sizeof sum) : NULL;
}

static bool make_from_spots(struct rebuild *rebuild, const struct answer *answer,
                            struct model_location *location)
{
    const struct spot *high = &answer->spots[1];
    const struct model_type *type = plain_type(answer->type);
    bool is_extended = answer->count == 2 && is_scalar(type) && type->encoding != DW_ATE_float &&
                       answer->spots->kind != SPOT_CONSTANT &&
                       (high->kind == SPOT_SIGN || (high->kind == SPOT_CONSTANT && !high->lower));
    if (answer->count == 2 && high->kind == SPOT_SIGN && !is_extended)
        return false;
    make_pieces(rebuild, answer, location, answer->count - is_extended);
    location->stored_type =
        is_extended
            ? number_type(rebuild, high->kind == SPOT_SIGN ? DW_ATE_signed : DW_ATE_unsigned,
                          WORD_SIZE)
            : answer->type;
    if (!answer->addend || !location->pieces)
        return true;
    struct piece sum = {0, add_to(rebuild, location->pieces->lower, answer->addend),
                        add_to(rebuild, location->pieces->upper, answer->addend)};
    location->pieces = arena_copy(&rebuild->model->arena, &sum, sizeof sum);
    return location->piece_count == 1 && !is_extended && answer->spots->kind != SPOT_CONSTANT;
}

static void make_from_address(struct rebuild *rebuild, const struct answer *answer,
                              struct model_location *location)
{
    struct arena *arena = &rebuild->model->arena;
    struct place place = {.space = PLACE_GLOBAL,
                          .offset = answer->has_cell ? answer->slot->cell.offset : 0,
                          .stride = answer->has_cell ? answer->slot->cell.stride : 0};
    for (uint32_t i = 0; i < answer->count; i++)
        place.terms[i] = spot_place(rebuild, &answer->spots[i], answer->spots[i].lower);
    size_t count = answer->has_cell && is_interleaved(answer->slot, answer->slot->cell)
                       ? answer->slot->type->size / answer->slot->cell.stride
                       : 1;
    struct piece *pieces = arena_alloc(arena, count, sizeof *pieces);
    for (size_t i = 0; pieces && i < count; i++) {
        pieces[i] = (struct piece){count > 1 ? place.stride : 0,
                                   arena_copy(arena, &place, sizeof place), NULL};
        place.offset += place.stride * rebuild->simd_width;
    }
    *location = (struct model_location){.pieces = pieces,
                                        .piece_count = count,
                                        .evidence = EVIDENCE_IR,
                                        .stored_type = answer->type};
}

static bool make_known(struct rebuild *rebuild, const struct variable *owner,
                       const struct python_assignment *known, struct model_location *location)
{
    struct model_variable *variable = owner->model;
    if (!variable->type && known->kind != PYTHON_ZERO)
        variable->type = number_type(rebuild, DW_ATE_signed, sizeof(int64_t));
    if (!variable->type || !is_scalar(variable->type) || variable->type->size > sizeof(int64_t) ||
        (known->kind != PYTHON_ZERO && variable->type->encoding == DW_ATE_float))
        return false;
    struct piece piece = {.lower = known->kind == PYTHON_ZERO
                                       ? constant_place(rebuild, 0, variable->type->size)
                                       : index_place(rebuild, known)};
    location->pieces =
        piece.lower ? arena_copy(&rebuild->model->arena, &piece, sizeof piece) : NULL;
    location->piece_count = 1;
    location->evidence = owner->instance->source ? EVIDENCE_SOURCE : EVIDENCE_IR;
    return true;
}

/* Leaves the stored type set only if it must be converted. False if it cannot be. */
static bool settle_type(struct rebuild *rebuild, const struct model_variable *variable,
                        struct model_location *location)
{
    const struct model_type *stored = plain_type(location->stored_type),
                            *own = plain_type(variable->type);
    location->stored_type = NULL;
    if (!stored || !own)
        return own;
    if (stored->size == own->size &&
        (stored->kind != MODEL_TYPE_BASE ||
         (stored->encoding == DW_ATE_float) == (own->encoding == DW_ATE_float)))
        return stored->kind == own->kind || is_scalar(stored);
    location->stored_type = stored;
    /* DWARF gets at a float through the integer with its bits. */
    if (stored->encoding == DW_ATE_float)
        number_type(rebuild, DW_ATE_unsigned, stored->size);
    return stored->kind == MODEL_TYPE_BASE && is_scalar(own) && stored->size <= own->size &&
           location->piece_count == 1 && location->pieces->lower->space != PLACE_VALUE &&
           (stored->encoding != DW_ATE_float || own->encoding == DW_ATE_float);
}

bool answer_to_location(struct rebuild *rebuild, const struct variable *variable,
                        const struct answer *answer, struct model_location *location)
{
    *location = (struct model_location){.evidence = answer->evidence};
    if (answer->known) {
        if (!make_known(rebuild, variable, answer->known, location))
            return false;
    } else if (answer->claimed) {
        *location = *answer->claimed;
        location->stored_type = answer->type;
    } else if (answer->slot) {
        make_from_address(rebuild, answer, location);
    } else if (!answer->type || !make_from_spots(rebuild, answer, location)) {
        return false;
    }
    return !has_failed(rebuild) && location->pieces &&
           settle_type(rebuild, variable->model, location);
}
