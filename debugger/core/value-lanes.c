#include "debugger/core/value-lanes.h"

#include <string.h>

#include "debugger/core/value.h"
#include "emulator/lanes.h"

static inline uint64_t number_at(const uint8_t *bytes, unsigned size)
{
    uint64_t number = 0;
    uint32_t narrow;
    /* With a constant size, these are no calls. */
    if (size == sizeof narrow)
        return memcpy(&narrow, bytes, sizeof narrow), narrow;
    if (size == sizeof number)
        return memcpy(&number, bytes, sizeof number), number;
    for (unsigned i = 0; i < size; i++)
        number |= (uint64_t)bytes[i] << 8 * i;
    return number;
}

static struct span find(const struct frame *frame, const struct place *place, uint64_t address)
{
    struct storage storage = value_storage_of_place(frame, place, address);
    return storage_find(frame->execution, &storage);
}

/* Neighbouring lanes mostly read from one stretch of memory, which is then looked up once. */
static uint32_t gather(const struct frame *frame, const struct place *place, unsigned size,
                       uint32_t lanes, uint64_t *numbers)
{
    uint64_t start = 0, reach = 0;
    const uint8_t *bytes = NULL;
    EACH_CHANNEL (i, lanes) {
        if (numbers[i] - start >= reach) {
            struct span span = find(frame, place, numbers[i]);
            start = numbers[i];
            bytes = span.bytes;
            reach = span.size >= size ? span.size - size + 1 : 0;
        }
        if (reach)
            numbers[i] = number_at(bytes + (numbers[i] - start), size);
        else
            lanes &= ~(UINT32_C(1) << i);
    }
    return lanes;
}

static bool is_uniform(const struct place *place)
{
    for (size_t i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++)
        if (!is_uniform(place->terms[i]))
            return false;
    return !place->stride && (!place->factor || is_uniform(place->factor));
}

/* Lanes are counted as the place counts them. */
static uint32_t read_place(const struct frame *frame, const struct place *place, uint64_t skip,
                           unsigned size, uint32_t lanes, uint64_t *numbers);

static uint32_t read_term(const struct frame *frame, const struct place *term, uint32_t lanes,
                          uint64_t *numbers)
{
    return term->size <= sizeof *numbers ? read_place(frame, term, 0, term->size, lanes, numbers)
                                         : 0;
}

static uint32_t add_term(const struct frame *frame, const struct place *term,
                         const struct place *factor, uint32_t lanes, uint64_t *sums)
{
    uint64_t terms[EMU_MAX_LANES], factors[EMU_MAX_LANES];
    lanes = read_term(frame, term, lanes, terms);
    lanes = factor ? read_term(frame, factor, lanes, factors) : lanes;
    EACH_CHANNEL (i, lanes)
        sums[i] += factor ? terms[i] * factors[i] : terms[i];
    return lanes;
}

/* Terms that all lanes share, such as the frame pointer, are read once. */
static uint32_t add_up(const struct frame *frame, const struct place *place, uint64_t start,
                       uint32_t lanes, uint64_t *sums)
{
    unsigned varying = 0;
    for (unsigned i = 0; i < PLACE_MAX_TERMS && place->terms[i]; i++) {
        const struct place *factor = i ? NULL : place->factor;
        if (!is_uniform(place->terms[i]) || (factor && !is_uniform(factor)))
            varying |= 1U << i;
        else if (!add_term(frame, place->terms[i], factor, 1, &start))
            return 0;
    }
    EACH_CHANNEL (i, lanes)
        sums[i] = start + (uint64_t)place->stride * i;
    EACH_CHANNEL (i, varying)
        lanes = add_term(frame, place->terms[i], i ? NULL : place->factor, lanes, sums);
    return lanes;
}

static uint32_t read_place(const struct frame *frame, const struct place *place, uint64_t skip,
                           unsigned size, uint32_t lanes, uint64_t *numbers)
{
    if (place->space == PLACE_CONSTANT) {
        struct span span = span_in(place->bytes, place->size, skip);
        lanes = span.bytes && span.size >= size ? lanes : 0;
        EACH_CHANNEL (i, lanes)
            numbers[i] = number_at(span.bytes, size);
        return lanes;
    }
    bool is_value = place->space == PLACE_VALUE;
    lanes = add_up(frame, place, (uint64_t)place->offset + (is_value ? 0 : skip), lanes, numbers);
    if (!is_value)
        return gather(frame, place, size, lanes, numbers);
    lanes = skip + size <= sizeof *numbers ? lanes : 0;
    EACH_CHANNEL (i, lanes)
        numbers[i] = number_at((const uint8_t *)&numbers[i] + skip, size);
    return lanes;
}

static uint32_t read_piece(const struct frame *frame, const struct piece *piece, uint64_t skip,
                           unsigned size, uint32_t lanes, uint64_t *numbers)
{
    uint32_t upper = piece->upper ? lanes >> PLACE_HALF_LANES : 0;
    uint32_t lower = lanes & ~(upper << PLACE_HALF_LANES);
    lower = piece->lower ? read_place(frame, piece->lower, skip, size, lower, numbers) : 0;
    if (upper)
        upper = read_place(frame, piece->upper, skip, size, upper, numbers + PLACE_HALF_LANES);
    return lower | upper << PLACE_HALF_LANES;
}

static uint32_t pass_guard(const struct frame *frame, const struct piece *guard, uint32_t lanes)
{
    uint64_t held[EMU_MAX_LANES];
    lanes = read_piece(frame, guard, 0, 1, lanes, held);
    EACH_CHANNEL (i, lanes)
        lanes &= ~((uint32_t)(held[i] != MODEL_GUARD_ASSIGNED) << i);
    return lanes;
}

uint32_t value_read_lanes(const struct frame *frame, const struct model_location *location,
                          uint64_t skip, unsigned size, uint32_t lanes,
                          uint64_t numbers[EMU_MAX_LANES])
{
    const struct piece *piece = location->pieces, *end = piece + location->piece_count;
    uint64_t rest[EMU_MAX_LANES];
    lanes = location->guard ? pass_guard(frame, location->guard, lanes) : lanes;
    for (; piece < end && piece->size && skip >= piece->size; piece++)
        skip -= piece->size;
    for (unsigned done = 0; done < size; piece++, skip = 0) {
        if (piece == end)
            return 0;
        unsigned count = size - done;
        count = piece->size && piece->size - skip < count ? piece->size - skip : count;
        lanes = read_piece(frame, piece, skip, count, lanes, done ? rest : numbers);
        EACH_CHANNEL (i, done ? lanes : 0)
            numbers[i] |= rest[i] << 8 * done;
        done += count;
    }
    return lanes;
}

uint32_t value_load_lanes(const struct frame *frame, unsigned size, uint32_t lanes,
                          uint64_t pointers[EMU_MAX_LANES])
{
    static const struct place anywhere = {.space = PLACE_GLOBAL};
    return gather(frame, &anywhere, size, lanes, pointers);
}
