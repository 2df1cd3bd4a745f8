#include "dwarf/rebuild/facts.h"

enum {
    COPY_LIMIT = 64 /* facts that one instruction can carry */
};

struct copies {
    size_t count;
    struct fact items[COPY_LIMIT];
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

uint32_t lanes_among(const struct fact *fact, struct bytes bytes, int64_t end)
{
    uint32_t lanes = 0;
    for (uint32_t rest = fact->stride ? fact->lanes : 1; rest; rest &= rest - 1) {
        int64_t first = fact->address + (int64_t)__builtin_ctz(rest) * fact->stride;
        int64_t last = first + fact->size - 1 - bytes.address;
        if (last >= 0 && first < end &&
            (bytes.stride <= bytes.size || last % bytes.stride < bytes.size + fact->size - 1))
            lanes |= rest & -rest;
    }
    return fact->stride || !lanes ? lanes : fact->lanes;
}

bool facts_match(const struct fact *left, const struct fact *right)
{
    return left->address == right->address && left->stride == right->stride &&
           left->size == right->size && atoms_equal(left->atom, right->atom);
}

void facts_add(struct facts *facts, struct fact fact)
{
    for (size_t i = 0; i < facts->count; i++) {
        if (facts_match(&facts->items[i], &fact)) {
            facts->items[i].lanes |= fact.lanes;
            return;
        }
    }
    fact.holding = 0;
    if (fact.lanes && facts->count < FACT_LIMIT)
        facts->items[facts->count++] = fact;
}

void facts_compact(struct facts *facts)
{
    size_t kept = 0;
    for (size_t i = 0; i < facts->count; i++)
        if (facts->items[i].lanes)
            facts->items[kept++] = facts->items[i];
    facts->count = kept;
}

void facts_erase(struct facts *facts, struct bytes bytes)
{
    bool has_empty = false;
    for (struct fact *fact = facts->items, *end = fact + facts->count; bytes.count && fact < end;
         fact++) {
        uint32_t lanes = lanes_in(fact, bytes);
        if (lanes)
            has_empty |= !(fact->lanes &= ~lanes);
    }
    if (has_empty)
        facts_compact(facts);
}

static void add_copy(struct copies *copies, struct fact fact)
{
    if (fact.lanes && copies->count < COPY_LIMIT)
        copies->items[copies->count++] = fact;
}

/* A run of bytes is moved whatever the lanes, so every fact in it keeps its shape. */
static void copy_block(struct copies *copies, const struct facts *facts, uint32_t from, uint32_t to,
                       uint32_t size)
{
    for (size_t i = 0; i < facts->count; i++) {
        struct fact fact = facts->items[i];
        if (fact.size > size)
            continue;
        uint32_t edge = fact.size - 1;
        fact.lanes = lanes_in(
            &(struct fact){
                .address = fact.address, .stride = fact.stride, .size = 1, .lanes = fact.lanes},
            (struct bytes){from, 0, size - edge, 1});
        fact.address += (int32_t)(to - from);
        add_copy(copies, fact);
    }
}

/* Where lane 0 of a move's destination would be, and the lanes that it writes. */
static struct fact destination_of(const struct asm_effect *effect)
{
    const struct asm_operand *to = &effect->destination;
    if (effect->lane_count == 1 && effect->ignores_mask)
        return (struct fact){.address = (int32_t)to->address, .lanes = UINT32_MAX};
    return (struct fact){.address = (int32_t)(to->address - effect->first_lane * to->stride),
                         .stride = to->stride,
                         .lanes = UINT32_MAX >> (32 - effect->lane_count) << effect->first_lane};
}

static void copy_lanes(struct copies *copies, const struct facts *facts,
                       const struct asm_effect *effect)
{
    const struct asm_operand *from = &effect->source, *to = &effect->destination;
    const struct fact target = destination_of(effect);
    uint32_t stride = target.stride ? from->stride : 0;
    uint32_t size = from->size < to->size ? from->size : to->size;
    for (size_t i = 0; i < facts->count; i++) {
        struct fact fact = facts->items[i];
        uint32_t within = fact.address - (from->address - effect->first_lane * stride);
        if (fact.stride != stride || within >= size || within + fact.size > size)
            continue;
        fact.address = target.address + (int32_t)within;
        fact.stride = target.stride;
        fact.lanes &= target.lanes;
        add_copy(copies, fact);
        if (to->size != 2 * WORD_SIZE || from->size != WORD_SIZE || fact.size != WORD_SIZE)
            continue;
        fact.address += WORD_SIZE;
        if (from->is_signed && fact.atom.kind != ATOM_CONSTANT)
            fact.atom.kind = ATOM_SIGN;
        else
            fact.atom = (struct atom){
                ATOM_CONSTANT, from->is_signed && fact.atom.number >> 31 ? UINT32_MAX : 0, NULL};
        add_copy(copies, fact);
    }
}

static void copy_constant(struct copies *copies, const struct asm_effect *effect)
{
    struct fact fact = destination_of(effect);
    uint32_t size = effect->destination.size;
    uint64_t bits = effect->source.bits;
    fact.size = size < WORD_SIZE ? size : WORD_SIZE;
    for (; size; size -= fact.size, fact.address += fact.size, bits >>= 32) {
        fact.atom = (struct atom){ATOM_CONSTANT, bits & (UINT32_MAX >> (32 - 8 * fact.size)), NULL};
        add_copy(copies, fact);
    }
}

static void copy_move(struct copies *copies, const struct facts *facts,
                      const struct asm_effect *effect)
{
    const struct asm_operand *from = &effect->source, *to = &effect->destination;
    bool keeps_bits = from->is_float == to->is_float && (!to->is_float || from->size == to->size);
    if (from->kind == ASM_IMMEDIATE && (keeps_bits || from->bits == 0))
        copy_constant(copies, effect);
    if (from->kind != ASM_REGISTER || !keeps_bits)
        return;
    if (effect->ignores_mask && from->size == to->size &&
        (effect->lane_count == 1 || (from->stride == from->size && to->stride == to->size)))
        copy_block(copies, facts, from->address, to->address, effect->lane_count * to->size);
    else
        copy_lanes(copies, facts, effect);
}

void facts_apply(struct facts *facts, const struct step *step)
{
    const struct asm_effect *effect = &step->effect;
    struct copies copies;
    copies.count = 0;
    bool has_destination = effect->destination.kind == ASM_REGISTER;
    if (effect->transfer == ASM_MOVE && has_destination)
        copy_move(&copies, facts, effect);
    else if (effect->transfer == ASM_FILL && has_destination)
        copy_block(&copies, facts, slot_address(effect), effect->destination.address, effect->span);
    else if (effect->transfer == ASM_SPILL && effect->source.kind == ASM_REGISTER)
        copy_block(&copies, facts, effect->source.address, slot_address(effect), effect->span);
    facts_erase(facts, bytes_written(effect));
    for (size_t i = 0; i < copies.count; i++)
        facts_add(facts, copies.items[i]);
    FOR_EACH (result, &step->results)
        facts_add(facts, *result);
}
