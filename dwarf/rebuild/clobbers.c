/* The register allocator protects a value only while the code still needs it. After its last use it
 * stays readable, but the other side of a divergent branch may write over it: the hardware runs
 * all that lies between the branch and the place where the lane waits. */
#include "dwarf/rebuild/clobbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    REGISTER_LIMIT = ASM_REGISTER_LIMIT,
    USUAL_GRF_COUNT = 128,
    SEARCH_LIMIT = 128, /* writes looked at for one register, before it is taken to be lost */
    CALL_DEPTH_LIMIT = 32,
    RESERVED_REGISTERS = 3, /* at the top, by the stack-call convention */
};

struct write {
    uint32_t step;
};

struct written_bytes {
    uint64_t masks[REGISTER_LIMIT];
};

struct clobbers {
    struct rebuild *rebuild;
    ARRAY(struct write)
    writes[REGISTER_LIMIT + 1];    /* by register; the last is for scratch memory */
    ARRAY(struct write) loops;     /* the branches that go back */
    struct written_bytes **hidden; /* by step; null if it has no hidden write */
    struct written_bytes *stack_call, accumulators;
};

static void mark(struct written_bytes *written, struct bytes bytes, uint32_t grf_size)
{
    if (bytes.stride == bytes.size && bytes.count)
        bytes = (struct bytes){bytes.address, 0, bytes.size * bytes.count, 1};
    for (uint32_t i = 0; i < bytes.count; i++) {
        for (uint32_t at = bytes.address + i * bytes.stride, end = at + bytes.size, run;
             at < end && at / grf_size < REGISTER_LIMIT; at += run) {
            run = grf_size - at % grf_size;
            run = run < end - at ? run : end - at;
            written->masks[at / grf_size] |= UINT64_MAX >> (64 - run) << at % grf_size;
        }
    }
}

/* A callee keeps the upper half of the registers but for four. */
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

/* The variable whose address was taken last before the write; all registers if that is not known.
 */
static struct written_bytes *indirect_writes(struct rebuild *rebuild, const struct step *step)
{
    struct written_bytes *written = NEW(rebuild, struct written_bytes);
    const struct visa_text *visa = step->unit ? step->unit->function->visa : NULL;
    const struct visa_variable *variable = NULL;
    size_t i = visa ? visa_text_seek(visa, step->visa_index) : 0;
    for (size_t tries = 0; i && tries < SEARCH_LIMIT && !variable; tries++) {
        const char *taken = strchr(visa->instructions.items[--i].text, '&');
        variable = taken ? visa_text_variable(visa, taken + 1) : NULL;
    }
    bool is_found = false;
    FOR_EACH (declared, &rebuild->sources->listing->declarations) {
        if (!written || !variable || *declared->name != 'V' ||
            strtoul(declared->name + 1, NULL, 10) != variable->root)
            continue;
        is_found = true;
        mark(written,
             (struct bytes){declared->reg * rebuild->grf_size + declared->byte, 0, declared->size,
                            1},
             rebuild->grf_size);
    }
    if (written && !is_found)
        memset(written, 0xff, sizeof *written);
    return written;
}

/* A subroutine shares its caller's allocation, so only what it writes is lost. That is kept under
 * its first step. */
static struct written_bytes *hidden_writes(struct clobbers *clobbers, uint32_t number, int depth)
{
    struct rebuild *rebuild = clobbers->rebuild;
    const struct step *step = &rebuild->steps[number];
    if (step->effect.destination.kind == ASM_INDIRECT)
        return indirect_writes(rebuild, step);
    if (step->effect.flow != ASM_FLOW_CALL)
        return step->effect.spoils_accumulators ? &clobbers->accumulators : NULL;
    const struct unit *callee = step->target == NO_STEP ? NULL : rebuild->steps[step->target].unit;
    if (step->target == NO_STEP ||
        (callee && step->unit && callee->function->object != step->unit->function->object))
        return clobbers->stack_call;
    struct written_bytes **summary = &clobbers->hidden[rebuild->step_count + step->target];
    if (*summary || !(*summary = NEW(rebuild, struct written_bytes)))
        return *summary;
    if (!callee || callee == step->unit || depth == CALL_DEPTH_LIMIT)
        return memset(*summary, 0xff, sizeof **summary);
    for (uint32_t i = callee->steps.begin; i < callee->steps.end; i++) {
        const struct written_bytes *inner = hidden_writes(clobbers, i, depth + 1);
        mark(*summary, bytes_written(&rebuild->steps[i].effect), rebuild->grf_size);
        for (size_t reg = 0; inner && reg < REGISTER_LIMIT; reg++)
            (*summary)->masks[reg] |= inner->masks[reg];
    }
    return *summary;
}

static uint32_t register_of(const struct clobbers *clobbers, int64_t address)
{
    int64_t reg = address < 0 ? 0 : address / clobbers->rebuild->grf_size;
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
    clobbers->hidden = NEW_ARRAY(rebuild, struct written_bytes *, 2 * (size_t)rebuild->step_count);
    for (uint32_t i = 0; i < rebuild->step_count && !has_failed(rebuild); i++) {
        const struct step *step = &rebuild->steps[i];
        const struct written_bytes *hidden = clobbers->hidden[i] = hidden_writes(clobbers, i, 0);
        struct bytes bytes = bytes_written(&step->effect);
        uint32_t last = bytes.address + (bytes.count - 1) * bytes.stride + bytes.size - 1;
        for (uint32_t reg = register_of(clobbers, bytes.address);
             bytes.count && reg <= register_of(clobbers, last); reg++)
            APPEND(rebuild, &clobbers->writes[reg], (struct write){i});
        for (uint32_t reg = hidden == &clobbers->accumulators ? ASM_FIRST_ACCUMULATOR : 0;
             hidden && reg < REGISTER_LIMIT; reg++)
            if (hidden->masks[reg])
                APPEND(rebuild, &clobbers->writes[reg], (struct write){i});
        if (step->target <= i && step->effect.flow != ASM_FLOW_CALL)
            APPEND(rebuild, &clobbers->loops, (struct write){i});
    }
    return has_failed(rebuild) ? NULL : clobbers;
}

static bool touches_registers(const struct clobbers *clobbers, const struct written_bytes *written,
                              const struct fact *fact)
{
    uint32_t last = register_of(clobbers, fact->address + 31 * fact->stride);
    for (uint32_t reg = register_of(clobbers, fact->address); reg <= last && reg < REGISTER_LIMIT;
         reg++)
        if (written->masks[reg])
            return true;
    return false;
}

static uint32_t lanes_hidden(const struct clobbers *clobbers, const struct fact *fact,
                             uint32_t step)
{
    const struct written_bytes *hidden = clobbers->hidden[step];
    uint32_t lanes = 0, grf_size = clobbers->rebuild->grf_size;
    if (!hidden || !touches_registers(clobbers, hidden, fact))
        return 0;
    for (uint32_t rest = fact->lanes; rest; rest &= rest - 1) {
        uint32_t at = fact->address + __builtin_ctz(rest) * fact->stride;
        if (at / grf_size < REGISTER_LIMIT &&
            hidden->masks[at / grf_size] >> at % grf_size & ((1U << fact->size) - 1))
            lanes |= rest & -rest;
    }
    return lanes;
}

void clobbers_apply(const struct clobbers *clobbers, struct facts *facts, uint32_t step)
{
    if (!clobbers->hidden[step])
        return;
    for (size_t i = 0; i < facts->count; i++)
        facts->items[i].lanes &= ~lanes_hidden(clobbers, &facts->items[i], step);
    facts_compact(facts);
}

/* Whether each lane of the write can reach only the same lane of the fact. */
static bool keeps_to_own_lane(const struct asm_effect *effect, const struct fact *fact,
                              uint32_t grf_size)
{
    const struct asm_operand *to = &effect->destination;
    if (effect->ignores_mask || fact->stride == 0 || to->stride != fact->stride)
        return false;
    int32_t first = (int32_t)(to->address - effect->first_lane * to->stride);
    int32_t distance = fact->address - (first - (int32_t)(to->address % to->stride));
    int32_t component = (int32_t)(effect->lane_count * to->stride);
    if (effect->is_message && distance > 0)
        distance %= component > (int32_t)grf_size ? component : (int32_t)grf_size;
    return distance >= 0 && distance < fact->stride;
}

static uint32_t lanes_lost(const struct clobbers *clobbers, const struct fact *fact, uint32_t reg,
                           struct step_range range)
{
    const struct rebuild *rebuild = clobbers->rebuild;
    size_t first = ARRAY_SEEK(&clobbers->writes[reg], step, range.begin);
    uint32_t lanes = 0;
    for (size_t i = first; i < clobbers->writes[reg].count && lanes != fact->lanes; i++) {
        uint32_t step = clobbers->writes[reg].items[i].step;
        const struct asm_effect *effect = &rebuild->steps[step].effect;
        if (step >= range.end)
            break;
        if (i - first == SEARCH_LIMIT)
            return fact->lanes;
        lanes |= lanes_hidden(clobbers, fact, step);
        if (!keeps_to_own_lane(effect, fact, rebuild->grf_size))
            lanes |= lanes_in(fact, bytes_written(effect));
    }
    return lanes;
}

void clobbers_wait(const struct clobbers *clobbers, struct facts *facts, uint32_t from, uint32_t to)
{
    const struct step *steps = clobbers->rebuild->steps;
    if (steps[from].effect.flow != ASM_FLOW_DIVERGE && steps[from].effect.flow != ASM_FLOW_BREAK)
        return;
    struct step_range range = {from + 1, to};
    for (size_t i = ARRAY_SEEK(&clobbers->loops, step, from);
         i < clobbers->loops.count && clobbers->loops.items[i].step < to; i++)
        if (steps[clobbers->loops.items[i].step].target < range.begin)
            range.begin = steps[clobbers->loops.items[i].step].target;
    for (size_t i = 0; range.begin < range.end && i < facts->count; i++) {
        struct fact *fact = &facts->items[i];
        uint32_t first =
            register_of(clobbers, fact->address + __builtin_ctz(fact->lanes) * fact->stride);
        uint32_t last =
            register_of(clobbers, fact->address + (31 - __builtin_clz(fact->lanes)) * fact->stride);
        for (uint32_t reg = first; reg <= last && fact->lanes; reg++)
            fact->lanes &= ~lanes_lost(clobbers, fact, reg, range);
    }
    facts_compact(facts);
}
