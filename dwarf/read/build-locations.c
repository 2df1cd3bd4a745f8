/* Gives a variable the locations that IGC's DWARF claims for it, less those known to be false. */
#include <dwarf.h>

#include "dwarf/read/address-list.h"
#include "dwarf/read/location.h"

enum {
    ADDRESS_CLASS_LOCAL = 1
};

struct claims {
    struct builder *builder;
    const struct function *function;
    struct model_variable *variable;
    struct location_context context;
    ARRAY(struct model_location) kept;
};

static bool is_zero_constant(const struct place *place)
{
    if (place->space == PLACE_VALUE)
        return !place->terms[0] && place->offset == 0 && place->stride == 0;
    for (uint32_t i = 0; place->space == PLACE_CONSTANT && i < place->size; i++)
        if (place->bytes[i])
            return false;
    return place->space == PLACE_CONSTANT;
}

static bool covers(const struct place *place, uint64_t size)
{
    return !place || place->size == 0 || place->size >= size;
}

/* IGC drops the offset of a DW_OP_LLVM_fragment, so a location that covers only a part of a
 * variable could be any part of it, and cannot be used. */
static bool is_whole(const struct location *location, uint64_t size)
{
    uint64_t total = 0;
    for (size_t i = 0; i < location->piece_count; i++) {
        const struct piece *piece = &location->pieces[i];
        uint64_t needed = piece->size ? piece->size : size;
        if (!covers(piece->lower, needed) || !covers(piece->upper, needed))
            return false;
        total += needed;
    }
    return location->piece_count == 1 ? total >= size : total == size;
}

static const char *find_fault(const struct claims *claims, const struct location *location)
{
    const struct model_type *type = claims->variable->type;
    const struct place *first = location->pieces[0].lower;
    if (!type || type->size == 0)
        return "its type holds no data";
    if (location->piece_count == 1 && !first)
        return "IGC recorded no location";
    if (claims->builder->has_fillers && !claims->builder->sources->keeps_claims && first &&
        is_zero_constant(first))
        return "IGC kept only the zeros with which Numba fills a variable that has no value";
    return is_whole(location, type->size) ? NULL
                                          : "IGC's location covers only a part of the variable";
}

/* IGC 1.0.17537 and 1.0.17791 give every variable at private base + thread offset a stride of 8,
 * but the code uses the variable's size. IGC 2.40 has the true stride. */
static bool correct_private_stride(struct claims *claims, struct piece *piece)
{
    const struct place *place = piece->lower;
    uint64_t size = claims->variable->type->size;
    if (!place || piece->upper || place->space != PLACE_GLOBAL || !place->terms[1] ||
        place->stride != 8 || size == 8)
        return false;
    struct place *corrected = arena_copy(claims->builder->arena, place, sizeof *place);
    if (corrected)
        corrected->stride = (int64_t)size;
    piece->lower = corrected;
    return true;
}

static void keep(struct claims *claims, struct model_range range, const struct location *location,
                 enum evidence evidence)
{
    if (range.begin < range.end)
        ARRAY_APPEND(claims->builder->arena, &claims->kept,
                     {range, location->pieces, location->piece_count, .evidence = evidence});
}

static void add_claim(struct claims *claims, struct model_range range, bool is_listed,
                      struct location *location)
{
    const char *fault = find_fault(claims, location);
    if (fault) {
        claims->variable->reason = fault;
        return;
    }
    enum evidence evidence =
        correct_private_stride(claims, location->pieces) ? EVIDENCE_INFERRED : EVIDENCE_DWARF;
    const struct function *function = claims->function;
    const struct place *first = location->pieces[0].lower;
    bool is_in_frame = first && first->space == PLACE_GLOBAL;
    bool is_static = first && (first->space == PLACE_CONSTANT ||
                               (first->space == PLACE_LOCAL && !first->terms[0]));
    range = range_intersection(range, function->range);
    if (!is_static) {
        uint32_t begin = is_in_frame || !is_listed ? function->scope->prologue_end
                                                   : claims->builder->payload_end;
        range = range_intersection(range, (struct model_range){begin, UINT32_MAX});
    }
    if (is_in_frame) {
        keep(claims, range_intersection(range, (struct model_range){0, function->epilogue.begin}),
             location, evidence);
        range = range_intersection(range, (struct model_range){function->epilogue.end, UINT32_MAX});
    }
    keep(claims, range, location, evidence);
    claims->variable->reason = "IGC's location is for code outside the variable's function";
}

static void add_expression(struct claims *claims, struct model_range range, bool is_listed,
                           const uint8_t *expression, size_t size)
{
    struct location location;
    const char *fault = location_decode(&claims->context, expression, size, &location);
    if (fault)
        claims->variable->reason = fault;
    else
        add_claim(claims, range, is_listed, &location);
}

static void add_list(struct claims *claims, const struct die *die)
{
    struct address_list list = address_list_open(claims->builder, die, DW_AT_location);
    for (struct address_entry entry; address_list_next(&list, &entry);)
        add_expression(claims, entry.range, true, entry.expression, entry.expression_size);
}

static void add_constant(struct claims *claims, const struct die_attribute *constant)
{
    struct arena *arena = claims->builder->arena;
    uint64_t number = htole64(constant->value);
    bool is_block = constant->class == DIE_BLOCK;
    struct place place = {.space = PLACE_CONSTANT,
                          .size = is_block ? constant->value : sizeof number};
    if (place.size == 0 || (!is_block && constant->class != DIE_NUMBER))
        return;
    place.bytes = arena_copy(arena, is_block ? constant->bytes : &number, place.size);
    struct piece piece = {.lower = arena_copy(arena, &place, sizeof place)};
    struct location location = {arena_copy(arena, &piece, sizeof piece), 1};
    if (!arena->failed)
        add_claim(claims, claims->function->range, false, &location);
}

void build_locations(struct builder *builder, const struct function *function,
                     const struct die *die, struct model_variable *variable)
{
    struct claims claims = {
        .builder = builder,
        .function = function,
        .variable = variable,
        .context = {.arena = builder->arena,
                    .simd_width = function->simd_width,
                    .grf_size = builder->model->grf_size,
                    .address_size = die->unit->address_size,
                    .is_local = die_number(die, DW_AT_address_class) == ADDRESS_CLASS_LOCAL},
    };
    const struct die_attribute *location = die_attribute(die, DW_AT_location);
    const struct die_attribute *constant = die_attribute(die, DW_AT_const_value);
    if (location && location->class == DIE_BLOCK)
        add_expression(&claims, function->range, false, location->bytes, location->value);
    else if (location)
        add_list(&claims, die);
    else if (constant)
        add_constant(&claims, constant);
    builder->model->grf_size = claims.context.grf_size;
    variable->locations = claims.kept.items;
    variable->location_count = claims.kept.count;
    if (variable->location_count)
        variable->reason = NULL;
}
