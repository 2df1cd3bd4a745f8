/* The register allocator protects a value only while it is live. A dead value stays readable until
 * its register is reused, and under divergence that may happen on a path that its own lane never
 * takes: the hardware executes all the code between a branch and the instruction at which the lane
 * waits. */
#include "dwarf/rebuild/clobbers.h"

#include <string.h>

enum {
    REGISTER_LIMIT = ASM_REGISTER_LIMIT,
    USUAL_GRF_COUNT = 128,
    SEARCH_LIMIT = 128, /* writes looked at for one register, before it is taken to be lost */
    CALL_DEPTH_LIMIT = 32,
    RESERVED_REGISTERS = 3, /* at the top, by the stack-call convention */
};

struct write {
    uint32_t index;
};

struct written_bytes {
    uint64_t masks[REGISTER_LIMIT];
    struct index_range spills; /* addresses that take in all the spill slots written */
};

struct clobbers {
    struct rebuild *rebuild;
    ARRAY(struct write)
    writes[REGISTER_LIMIT + 1];      /* by register; the last is for scratch memory */
    ARRAY(struct write) loops;       /* the backward branches */
    struct written_bytes **implicit; /* by instruction, null if none; then summaries by callee */
    struct written_bytes *stack_call, accumulators;
};

static void mark(struct written_bytes *written, struct bytes bytes, uint32_t grf_size)
{
    if (bytes.address >= SCRATCH_ADDRESS)
        widen_range(&written->spills, bytes.address, bytes.address + bytes.size);
    if (bytes.stride == bytes.size && bytes.count)
        bytes = (struct bytes){bytes.address, 0, bytes.size * bytes.count, 1};
    for (uint32_t i = 0; i < bytes.count; i++) {
        for (uint32_t at = bytes.address + i * bytes.stride, end = at + bytes.size, length;
             at < end && at / grf_size < REGISTER_LIMIT; at += length) {
            length = grf_size - at % grf_size;
            length = length < end - at ? length : end - at;
            written->masks[at / grf_size] |= UINT64_MAX >> (64 - length) << at % grf_size;
        }
    }
}

/* The caller-saved registers of vISA's stack-call ABI: the lower half but for its last four, and
 * the reserved ones. */
static struct written_bytes *stack_call_writes(struct rebuild *rebuild)
{
    struct written_bytes *written = NEW(rebuild, struct written_bytes);
    uint32_t count = rebuild->sources->listing->header.grf_count;
    count = count ? count : USUAL_GRF_COUNT;
    for (uint32_t reg = 1; written && reg < REGISTER_LIMIT; reg++)
        if (reg + 4 < count / 2 || reg + RESERVED_REGISTERS >= count)
            written->masks[reg] = UINT64_MAX;
    return written;
}

/* A write through an address register is taken to hit the vISA variable whose address was last
 * taken before it, or every register if there is none. */
static struct written_bytes *indirect_writes(struct rebuild *rebuild,
                                             const struct instruction *instruction)
{
    struct written_bytes *written = NEW(rebuild, struct written_bytes);
    const struct visa_text *visa = instruction->function ? instruction->function->base->visa : NULL;
    const struct visa_variable *variable = NULL;
    size_t i = visa ? visa_text_seek(visa, instruction->visa_index) : 0;
    for (size_t tries = 0; i && tries < SEARCH_LIMIT && !variable; tries++) {
        const char *taken = strchr(visa->instructions.items[--i].text, '&');
        variable = taken ? visa_text_variable(visa, taken + 1) : NULL;
    }
    bool is_found = false;
    FOR_EACH (text, &rebuild->sources->listing->declarations) {
        struct asm_declaration declared;
        if (!written || !variable || asm_declared_number(*text) != variable->root ||
            !asm_read_declaration(*text, &declared))
            continue;
        is_found = true;
        mark(written,
             (struct bytes){declared.reg * rebuild->grf_size + declared.byte, 0, declared.size, 1},
             rebuild->grf_size);
    }
    if (written && !is_found)
        memset(written->masks, 0xff, sizeof written->masks);
    return written;
}

/* What an instruction writes besides its destination; null for nothing. A subroutine, unlike a
 * stack call, shares its caller's registers and spill slots, and clobbers only what it writes. That
 * summary is cached by the subroutine's first instruction. */
static struct written_bytes *implicit_writes(struct clobbers *clobbers, uint32_t number, int depth)
{
    struct rebuild *rebuild = clobbers->rebuild;
    const struct instruction *instruction = &rebuild->code[number];
    if (instruction->effect.destination.kind == ASM_INDIRECT)
        return indirect_writes(rebuild, instruction);
    if (instruction->effect.flow != ISA_FLOW_CALL)
        return instruction->effect.spoils_accumulators ? &clobbers->accumulators : NULL;
    const struct machine_function *callee =
        instruction->target == NO_INSTRUCTION ? NULL : rebuild->code[instruction->target].function;
    if (instruction->target == NO_INSTRUCTION ||
        (callee && instruction->function &&
         callee->base->object != instruction->function->base->object))
        return clobbers->stack_call;
    struct written_bytes **summary =
        &clobbers->implicit[rebuild->instruction_count + instruction->target];
    if (*summary || !(*summary = NEW(rebuild, struct written_bytes)))
        return *summary;
    if (!callee || callee == instruction->function || depth == CALL_DEPTH_LIMIT) {
        memset((*summary)->masks, 0xff, sizeof(*summary)->masks);
        (*summary)->spills = (struct index_range){SCRATCH_ADDRESS, UINT32_MAX};
        return *summary;
    }
    for (uint32_t i = callee->code.begin; i < callee->code.end; i++) {
        const struct written_bytes *inner = implicit_writes(clobbers, i, depth + 1);
        mark(*summary, bytes_written(&rebuild->code[i].effect), rebuild->grf_size);
        for (size_t reg = 0; inner && reg < REGISTER_LIMIT; reg++)
            (*summary)->masks[reg] |= inner->masks[reg];
        if (inner)
            widen_range(&(*summary)->spills, inner->spills.begin, inner->spills.end);
    }
    return *summary;
}

static uint32_t register_of(const struct clobbers *clobbers, int64_t address)
{
    /* The size is a power of two, and a division here shows in the time of `vars`. */
    int64_t reg = address < 0 ? 0 : address >> __builtin_ctz(clobbers->rebuild->grf_size);
    return reg < REGISTER_LIMIT ? reg : REGISTER_LIMIT;
}

struct clobbers *clobbers_find(struct rebuild *rebuild)
{
    struct clobbers *clobbers = NEW(rebuild, struct clobbers);
    if (!clobbers)
        return NULL;
    clobbers->rebuild = rebuild;
    clobbers->stack_call = stack_call_writes(rebuild);
    for (uint32_t reg = ASM_FIRST_ACCUMULATOR; reg < REGISTER_LIMIT; reg++)
        clobbers->accumulators.masks[reg] = UINT64_MAX;
    clobbers->implicit =
        NEW_ARRAY(rebuild, struct written_bytes *, 2 * (size_t)rebuild->instruction_count);
    for (uint32_t i = 0; i < rebuild->instruction_count && !has_failed(rebuild); i++) {
        const struct instruction *instruction = &rebuild->code[i];
        const struct written_bytes *implicit = clobbers->implicit[i] =
            implicit_writes(clobbers, i, 0);
        struct bytes bytes = bytes_written(&instruction->effect);
        uint32_t last = bytes.address + (bytes.count - 1) * bytes.stride + bytes.size - 1;
        for (uint32_t reg = register_of(clobbers, bytes.address);
             bytes.count && reg <= register_of(clobbers, last); reg++)
            APPEND(rebuild, &clobbers->writes[reg], {i});
        for (uint32_t reg = implicit == &clobbers->accumulators ? ASM_FIRST_ACCUMULATOR : 0;
             implicit && reg < REGISTER_LIMIT; reg++)
            if (implicit->masks[reg])
                APPEND(rebuild, &clobbers->writes[reg], {i});
        if (implicit && implicit->spills.end)
            APPEND(rebuild, &clobbers->writes[REGISTER_LIMIT], {i});
        if (instruction->target <= i && instruction->effect.flow != ISA_FLOW_CALL)
            APPEND(rebuild, &clobbers->loops, {i});
    }
    return has_failed(rebuild) ? NULL : clobbers;
}

static bool touches_registers(const struct clobbers *clobbers, const struct written_bytes *written,
                              const struct residence *residence)
{
    uint32_t last = register_of(clobbers, residence->address + 31 * residence->stride);
    for (uint32_t reg = register_of(clobbers, residence->address);
         reg <= last && reg < REGISTER_LIMIT; reg++)
        if (written->masks[reg])
            return true;
    return false;
}

static uint32_t lanes_implicit(const struct clobbers *clobbers, const struct residence *residence,
                               uint32_t index)
{
    const struct written_bytes *implicit = clobbers->implicit[index];
    uint32_t lanes = 0, grf_size = clobbers->rebuild->grf_size;
    if (implicit && implicit->spills.end)
        lanes =
            lanes_in(residence, (struct bytes){implicit->spills.begin, 0,
                                               implicit->spills.end - implicit->spills.begin, 1});
    if (!implicit || !touches_registers(clobbers, implicit, residence))
        return lanes;
    for (uint32_t rest = residence->lanes; rest; rest &= rest - 1) {
        uint32_t at = residence->address + __builtin_ctz(rest) * residence->stride;
        uint32_t reg = register_of(clobbers, at);
        if (reg < REGISTER_LIMIT &&
            implicit->masks[reg] >> (at & (grf_size - 1)) & ((1U << residence->size) - 1))
            lanes |= rest & -rest;
    }
    return lanes;
}

void clobbers_apply(const struct clobbers *clobbers, struct register_state *state, uint32_t index)
{
    if (!clobbers->implicit[index])
        return;
    /* Many instructions spoil the accumulators, where a value seldom is. */
    int32_t lowest = clobbers->implicit[index] == &clobbers->accumulators
                         ? (int32_t)(ASM_FIRST_ACCUMULATOR * clobbers->rebuild->grf_size)
                         : INT32_MIN;
    bool has_empty = false;
    for (struct residence *residence = state->items, *end = residence + state->count;
         residence < end; residence++)
        if (residence->address + 31 * residence->stride >= lowest)
            has_empty |=
                state_drop_lanes(state, residence, lanes_implicit(clobbers, residence, index));
    if (has_empty)
        state_compact(state);
}

/* Whether each lane of the write overlaps only the same lane of the residence. A waiting lane is
 * masked off, so such a write leaves its value alone. */
static bool keeps_to_own_lane(const struct asm_effect *effect, const struct residence *residence,
                              uint32_t grf_size)
{
    const struct asm_operand *to = &effect->destination;
    if (effect->ignores_mask || residence->stride == 0 || to->stride != residence->stride)
        return false;
    int32_t first = (int32_t)(to->address - effect->first_lane * to->stride);
    int32_t distance = residence->address - (first - (int32_t)(to->address % to->stride));
    int32_t component = (int32_t)(effect->lane_count * to->stride);
    if (effect->is_message && distance > 0)
        distance %= component > (int32_t)grf_size ? component : (int32_t)grf_size;
    return distance >= 0 && distance < residence->stride;
}

/* The lanes of a residence that the instructions in `range` may overwrite in one register. */
static uint32_t lanes_lost(const struct clobbers *clobbers, const struct residence *residence,
                           uint32_t reg, struct index_range range)
{
    const struct rebuild *rebuild = clobbers->rebuild;
    size_t first = ARRAY_SEEK(&clobbers->writes[reg], index, range.begin);
    uint32_t lanes = 0;
    for (size_t i = first; i < clobbers->writes[reg].count && lanes != residence->lanes; i++) {
        uint32_t index = clobbers->writes[reg].items[i].index;
        const struct asm_effect *effect = &rebuild->code[index].effect;
        if (index >= range.end)
            break;
        if (i - first == SEARCH_LIMIT)
            return residence->lanes;
        lanes |= lanes_implicit(clobbers, residence, index);
        if (!keeps_to_own_lane(effect, residence, rebuild->grf_size))
            lanes |= lanes_in(residence, bytes_written(effect));
    }
    return lanes;
}

void clobbers_diverge(const struct clobbers *clobbers, struct register_state *state, uint32_t from,
                      uint32_t to)
{
    const struct instruction *code = clobbers->rebuild->code;
    if (code[from].effect.flow != ISA_FLOW_DIVERGE && code[from].effect.flow != ISA_FLOW_BREAK)
        return;
    struct index_range range = {from + 1, to};
    /* While a lane waits past the end of a loop, the others may execute the whole loop again. */
    for (size_t i = ARRAY_SEEK(&clobbers->loops, index, from);
         i < clobbers->loops.count && clobbers->loops.items[i].index < to; i++)
        if (code[clobbers->loops.items[i].index].target < range.begin)
            range.begin = code[clobbers->loops.items[i].index].target;
    for (size_t i = 0; range.begin < range.end && i < state->count; i++) {
        struct residence *residence = &state->items[i];
        uint32_t first = register_of(
            clobbers, residence->address + __builtin_ctz(residence->lanes) * residence->stride);
        uint32_t last =
            register_of(clobbers, residence->address +
                                      (31 - __builtin_clz(residence->lanes)) * residence->stride);
        for (uint32_t reg = first; reg <= last && residence->lanes; reg++)
            residence->lanes &= ~lanes_lost(clobbers, residence, reg, range);
    }
    state_compact(state);
}
