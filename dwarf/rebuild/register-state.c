#include "dwarf/rebuild/register-state.h"

enum {
    COPY_LIMIT = 64 /* residences that one instruction can copy */
};

struct copies {
    size_t count;
    struct residence items[COPY_LIMIT];
};

static uint32_t slot_address(const struct asm_effect *effect)
{
    return (effect->is_in_frame ? FRAME_ADDRESS : SCRATCH_ADDRESS) + effect->slot % SCRATCH_ADDRESS;
}

struct bytes bytes_written(const struct asm_effect *effect)
{
    const struct asm_operand *to = &effect->destination;
    if (effect->transfer == ASM_SPILL)
        return (struct bytes){slot_address(effect), 0, effect->span, 1};
    if (to->kind != ASM_REGISTER)
        return (struct bytes){0};
    if (effect->span)
        return (struct bytes){to->address, 0, effect->span, 1};
    return (struct bytes){to->address, to->stride, to->size, effect->lane_count};
}

uint32_t lanes_among(const struct residence *residence, struct bytes bytes, int64_t end)
{
    uint32_t lanes = 0;
    for (uint32_t rest = residence->stride ? residence->lanes : 1; rest; rest &= rest - 1) {
        int64_t first = residence->address + (int64_t)__builtin_ctz(rest) * residence->stride;
        int64_t last = first + residence->size - 1 - bytes.address;
        if (last >= 0 && first < end &&
            (bytes.stride <= bytes.size || last % bytes.stride < bytes.size + residence->size - 1))
            lanes |= rest & -rest;
    }
    return residence->stride || !lanes ? lanes : residence->lanes;
}

bool same_residence(const struct residence *left, const struct residence *right)
{
    return left->address == right->address && left->stride == right->stride &&
           left->size == right->size && slices_equal(left->slice, right->slice);
}

void state_add(struct register_state *state, struct residence residence)
{
    state->has_changed |= residence.slice.kind == SLICE_WORD;
    for (size_t i = 0; i < state->count; i++) {
        if (same_residence(&state->items[i], &residence)) {
            state->items[i].lanes |= residence.lanes;
            return;
        }
    }
    residence.interval = 0;
    if (residence.lanes && state->count < RESIDENCE_LIMIT)
        state->items[state->count++] = residence;
}

void state_compact(struct register_state *state)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->count; i++)
        if (state->items[i].lanes)
            state->items[kept++] = state->items[i];
    state->count = kept;
}

void state_erase(struct register_state *state, struct bytes bytes)
{
    if (!bytes.count)
        return;
    bool has_empty = false;
    int64_t end = (int64_t)bytes.address + (int64_t)(bytes.count - 1) * bytes.stride + bytes.size;
    for (struct residence *residence = state->items, *last = residence + state->count;
         residence < last; residence++)
        if (residence->address < end &&
            residence->address + 31 * residence->stride + residence->size > (int64_t)bytes.address)
            has_empty |= state_drop_lanes(state, residence, lanes_among(residence, bytes, end));
    if (has_empty)
        state_compact(state);
}

static void add_copy(struct copies *copies, struct residence residence)
{
    if (residence.lanes && copies->count < COPY_LIMIT)
        copies->items[copies->count++] = residence;
}

/* A copy of contiguous bytes that ignores the execution mask. Each residence within them keeps its
 * stride and moves by the same distance. */
static void copy_block(struct copies *copies, const struct register_state *state, uint32_t from,
                       uint32_t to, uint32_t size)
{
    for (size_t i = 0; i < state->count; i++) {
        struct residence residence = state->items[i];
        if (residence.size > size)
            continue;
        uint32_t edge = residence.size - 1;
        residence.lanes = lanes_in(&(struct residence){.address = residence.address,
                                                       .stride = residence.stride,
                                                       .size = 1,
                                                       .lanes = residence.lanes},
                                   (struct bytes){from, 0, size - edge, 1});
        residence.address += (int32_t)(to - from);
        add_copy(copies, residence);
    }
}

/* Where lane 0 of a move's destination would be, and the lanes that it writes. */
static struct residence destination_of(const struct asm_effect *effect)
{
    const struct asm_operand *to = &effect->destination;
    if (effect->lane_count == 1 && effect->ignores_mask)
        return (struct residence){.address = (int32_t)to->address, .lanes = UINT32_MAX};
    return (struct residence){.address = (int32_t)(to->address - effect->first_lane * to->stride),
                              .stride = to->stride,
                              .lanes = lane_mask(effect->first_lane, effect->lane_count)};
}

/* A `mov` under the execution mask. One from 32 to 64 bits also makes the high word's residence. */
static void copy_lanes(struct copies *copies, const struct register_state *state,
                       const struct asm_effect *effect)
{
    const struct asm_operand *from = &effect->source, *to = &effect->destination;
    const struct residence target = destination_of(effect);
    uint32_t stride = target.stride ? from->stride : 0;
    uint32_t size = from->size < to->size ? from->size : to->size;
    for (size_t i = 0; i < state->count; i++) {
        struct residence residence = state->items[i];
        uint32_t within = residence.address - (from->address - effect->first_lane * stride);
        if (residence.stride != stride || within >= size || within + residence.size > size)
            continue;
        residence.address = target.address + (int32_t)within;
        residence.stride = target.stride;
        residence.lanes &= target.lanes;
        add_copy(copies, residence);
        if (to->size != 2 * WORD_SIZE || from->size != WORD_SIZE || residence.size != WORD_SIZE)
            continue;
        residence.address += WORD_SIZE;
        if (from->is_signed && residence.slice.kind != SLICE_CONSTANT)
            residence.slice.kind = SLICE_SIGN;
        else
            residence.slice = (struct slice){
                SLICE_CONSTANT, from->is_signed && residence.slice.number >> 31 ? UINT32_MAX : 0,
                NULL};
        add_copy(copies, residence);
    }
}

static void copy_constant(struct copies *copies, const struct asm_effect *effect)
{
    struct residence residence = destination_of(effect);
    uint32_t size = effect->destination.size;
    uint64_t bits = effect->source.bits;
    residence.size = size < WORD_SIZE ? size : WORD_SIZE;
    for (; size; size -= residence.size, residence.address += residence.size, bits >>= 32) {
        residence.slice =
            (struct slice){SLICE_CONSTANT, bits & (UINT32_MAX >> (32 - 8 * residence.size)), NULL};
        add_copy(copies, residence);
    }
}

static void copy_move(struct copies *copies, const struct register_state *state,
                      const struct asm_effect *effect)
{
    const struct asm_operand *from = &effect->source, *to = &effect->destination;
    bool keeps_bits = from->is_float == to->is_float && (!to->is_float || from->size == to->size);
    if (from->kind == ASM_IMMEDIATE && !state->ignores_constants && (keeps_bits || from->bits == 0))
        copy_constant(copies, effect);
    if (from->kind != ASM_REGISTER || !keeps_bits)
        return;
    if (effect->ignores_mask && from->size == to->size &&
        (effect->lane_count == 1 || (from->stride == from->size && to->stride == to->size)))
        copy_block(copies, state, from->address, to->address, effect->lane_count * to->size);
    else
        copy_lanes(copies, state, effect);
}

void state_apply(struct register_state *state, const struct instruction *instruction)
{
    const struct asm_effect *effect = &instruction->effect;
    struct copies copies;
    copies.count = 0;
    bool has_destination = effect->destination.kind == ASM_REGISTER;
    if (effect->transfer == ASM_MOVE && has_destination)
        copy_move(&copies, state, effect);
    else if (effect->transfer == ASM_FILL && has_destination && !effect->is_span_a_bound)
        copy_block(&copies, state, slot_address(effect), effect->destination.address, effect->span);
    else if (effect->transfer == ASM_SPILL && effect->source.kind == ASM_REGISTER &&
             !effect->is_span_a_bound)
        copy_block(&copies, state, effect->source.address, slot_address(effect), effect->span);
    state_erase(state, bytes_written(effect));
    for (size_t i = 0; i < copies.count; i++)
        state_add(state, copies.items[i]);
    FOR_EACH (result, &instruction->results)
        state_add(state, *result);
}
