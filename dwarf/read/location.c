/* An expression is evaluated once for each lane. Lanes 0 and 1 give every place its offset and
 * stride, and the other lanes must then agree: either all of them, or each half of a SIMD32 thread
 * on its own. So no shape of expression has to be recognised, and none is accepted on a guess. */
#include "dwarf/read/location.h"

#include "dwarf/read/lane-machine.h"

enum {
    LANE_LIMIT = 2 * PLACE_HALF_LANES
};

static const char irregular[] = "IGC's location does not step evenly from lane to lane";
static const char no_memory[] = "out of memory";

struct decoder {
    struct location_context *context;
    const uint8_t *expression;
    size_t size;
    struct lane_result fitted; /* the first lane of a range, to which strides are added */
    struct lane_result other;
};

static uint64_t position(const struct place *place, uint32_t grf_size)
{
    return (uint64_t)place->reg * grf_size + (uint64_t)place->offset;
}

static ptrdiff_t node_number(const struct lane_result *result, const struct place *node)
{
    return node ? node - result->nodes : -1;
}

static bool have_same_shape(const struct lane_result *left, const struct lane_result *right)
{
    if (left->node_count != right->node_count || left->piece_count != right->piece_count)
        return false;
    for (size_t i = 0; i < left->piece_count; i++)
        if (left->pieces[i].size != right->pieces[i].size ||
            node_number(left, left->pieces[i].lower) != node_number(right, right->pieces[i].lower))
            return false;
    for (size_t i = 0; i < left->node_count; i++) {
        const struct place *a = &left->nodes[i], *b = &right->nodes[i];
        if (a->space != b->space || a->size != b->size || a->bytes != b->bytes)
            return false;
        for (size_t j = 0; j < PLACE_MAX_TERMS; j++)
            if (node_number(left, a->terms[j]) != node_number(right, b->terms[j]))
                return false;
    }
    return true;
}

static const char *run(struct decoder *decoder, uint32_t lane, struct lane_result *result)
{
    return lane_machine_run(decoder->context, decoder->expression, decoder->size, lane, result);
}

static const char *fit_lanes(struct decoder *decoder, uint32_t first, uint32_t count,
                             uint32_t grf_size)
{
    const char *fault = run(decoder, first, &decoder->fitted);
    for (uint32_t lane = 1; !fault && lane < count; lane++) {
        fault = run(decoder, first + lane, &decoder->other);
        if (!fault && !have_same_shape(&decoder->fitted, &decoder->other))
            fault = irregular;
        for (size_t i = 0; !fault && i < decoder->fitted.node_count; i++) {
            struct place *node = &decoder->fitted.nodes[i];
            uint64_t distance =
                position(&decoder->other.nodes[i], grf_size) - position(node, grf_size);
            if (lane == 1)
                node->stride = (int64_t)distance;
            else if (distance != (uint64_t)node->stride * lane)
                fault = irregular;
        }
    }
    return fault;
}

/* Leaves the places for `count` consecutive lanes in `fitted`. */
static const char *fit(struct decoder *decoder, uint32_t first, uint32_t count)
{
    struct location_context *context = decoder->context;
    if (context->grf_size)
        return fit_lanes(decoder, first, count, context->grf_size);
    /* Lanes that stay in one register fit both sizes; lanes that cross into the next fit only one.
     */
    const char *wide_fault = fit_lanes(decoder, first, count, 64);
    const char *narrow_fault = fit_lanes(decoder, first, count, 32);
    if (!wide_fault == !narrow_fault)
        return narrow_fault;
    context->grf_size = wide_fault ? 32 : 64;
    return fit_lanes(decoder, first, count, context->grf_size);
}

static const struct place *keep(struct arena *arena, const struct place *node, int depth,
                                const char **fault)
{
    /* The deepest that IGC goes: an address, spilled to a slot, that a frame pointer locates. */
    enum {
        DEPTH_LIMIT = 4
    };
    if (!node)
        return NULL;
    struct place *place = depth < DEPTH_LIMIT ? arena_copy(arena, node, sizeof *node) : NULL;
    if (!place) {
        *fault = arena->failed ? no_memory : "IGC's location follows too many pointers";
        return NULL;
    }
    if (node->bytes && !(place->bytes = arena_copy(arena, node->bytes, node->size)))
        *fault = no_memory;
    for (size_t i = 0; i < PLACE_MAX_TERMS; i++)
        place->terms[i] = keep(arena, node->terms[i], depth + 1, fault);
    return place;
}

static const char *keep_lower(struct decoder *decoder, struct location *location)
{
    struct arena *arena = decoder->context->arena;
    const struct lane_result *fitted = &decoder->fitted;
    location->pieces =
        arena_copy(arena, fitted->pieces, fitted->piece_count * sizeof(struct piece));
    if (!location->pieces)
        return no_memory;
    location->piece_count = fitted->piece_count;
    const char *fault = NULL;
    for (size_t i = 0; i < fitted->piece_count; i++)
        location->pieces[i].lower = keep(arena, fitted->pieces[i].lower, 0, &fault);
    return fault;
}

static bool is_stored(const struct place *place)
{
    return place && place->space != PLACE_VALUE && place->space != PLACE_CONSTANT;
}

static const char *keep_upper(struct decoder *decoder, struct location *location)
{
    const char *fault = decoder->fitted.piece_count == location->piece_count ? NULL : irregular;
    for (size_t i = 0; !fault && i < location->piece_count; i++) {
        struct piece *piece = &location->pieces[i];
        const struct place *upper = decoder->fitted.pieces[i].lower;
        bool are_values = piece->lower && upper && piece->lower->space == PLACE_VALUE &&
                          upper->space == PLACE_VALUE;
        if (piece->size != decoder->fitted.pieces[i].size ||
            !(are_values || (is_stored(piece->lower) && is_stored(upper))))
            return irregular;
        piece->upper = keep(decoder->context->arena, upper, 0, &fault);
    }
    return fault;
}

const char *location_decode(struct location_context *context, const uint8_t *expression,
                            size_t size, struct location *location)
{
    uint32_t lanes = context->simd_width;
    if (lanes > LANE_LIMIT)
        return "the SIMD width is more than 32";
    /* Not zeroed as a whole: the two results are large, and are written before they are read. */
    struct decoder decoder;
    decoder.context = context;
    decoder.expression = expression;
    decoder.size = size;
    bool has_halves = lanes == LANE_LIMIT;
    const char *fault = fit(&decoder, 0, has_halves ? PLACE_HALF_LANES : lanes);
    if (fault || (fault = keep_lower(&decoder, location)) || !has_halves)
        return fault;
    /* Halves that only one register size would join are no evidence for that size. */
    if (context->grf_size
            ? !fit(&decoder, 0, lanes)
            : !fit_lanes(&decoder, 0, lanes, 32) && !fit_lanes(&decoder, 0, lanes, 64))
        return NULL;
    fault = fit(&decoder, PLACE_HALF_LANES, PLACE_HALF_LANES);
    return fault ? fault : keep_upper(&decoder, location);
}
