/* Follows the wanted values through the machine code, as one lane runs it. A register holds a value
 * from the instruction that writes it to the one that writes over it, and a move makes a second
 * holder. Where paths meet, it holds a phi if it holds the phi's operand on each of them; and
 * likewise a function's argument, for each call. */
#include <string.h>

#include "dwarf/rebuild/clobbers.h"

enum {
    EMPTY_BLOCK_LIMIT = 6, /* IR blocks without code that one branch may pass through */
};

/* A run of steps that is entered only at its start. */
struct run {
    struct step_range steps;
    const struct llvm_block *first_block, *last_block; /* may be null */
    bool is_reached, is_pending;
    struct fact *facts; /* at its start */
    size_t fact_count;
};

struct tracker {
    struct rebuild *rebuild;
    const struct clobbers *clobbers;
    struct run **runs; /* by step; null but for the first of a run */
    struct facts facts, edge, moved;
    bool has_pending, is_recording;
};

static void begin_run(struct tracker *tracker, uint32_t step)
{
    if (step < tracker->rebuild->step_count && !tracker->runs[step])
        tracker->runs[step] = NEW(tracker->rebuild, struct run);
}

/* False if a branch goes to a place that is not known. */
static bool find_runs(struct tracker *tracker)
{
    struct rebuild *rebuild = tracker->rebuild;
    begin_run(tracker, 0);
    FOR_EACH (unit, &rebuild->units)
        begin_run(tracker, (*unit)->steps.begin);
    for (uint32_t i = 0; i < rebuild->step_count; i++) {
        const struct step *step = &rebuild->steps[i];
        if (step->offset == rebuild->builder->payload_end)
            begin_run(tracker, i);
        if (step->effect.flow == ASM_FLOW_NEXT || step->effect.flow == ASM_FLOW_CALL)
            continue;
        if (step->effect.flow != ASM_FLOW_END && step->target == NO_STEP)
            return false;
        begin_run(tracker, i + 1);
        begin_run(tracker, step->target);
    }
    struct run *run = NULL;
    for (uint32_t i = 0; i < rebuild->step_count && !has_failed(rebuild); i++) {
        const struct step *step = &rebuild->steps[i];
        run = tracker->runs[i] ? tracker->runs[i] : run;
        widen_steps(&run->steps, i, i + 1);
        const struct llvm_block *block =
            step->unit ? step->unit->ir->values[step->position].block : NULL;
        if (block && (!run->first_block || block < run->first_block))
            run->first_block = block;
        if (block && (!run->last_block || block > run->last_block))
            run->last_block = block;
    }
    return !has_failed(rebuild);
}

/* Adds to `to` that whatever holds an operand also holds `value`. */
static void pass_on(struct facts *to, const struct facts *from, const struct llvm_operand *operand,
                    struct llvm_value *value)
{
    for (uint32_t word = 0; word < word_count(value->type) && word < PART_LIMIT; word++) {
        struct atom atom = atom_of(operand, word);
        for (size_t i = 0; i < from->count; i++) {
            struct fact fact = from->items[i];
            if (!atoms_equal(fact.atom, atom) || fact.size != word_size(value->type))
                continue;
            fact.atom = (struct atom){ATOM_WORD, word, value};
            facts_add(to, fact);
        }
    }
}

/* A null block stands for all blocks. */
static void forget_phis(struct facts *facts, const struct llvm_block *block)
{
    for (size_t i = 0; i < facts->count; i++) {
        const struct llvm_value *value = facts->items[i].atom.value;
        if (value && value->opcode == LLVM_PHI && (!block || value->block == block))
            facts->items[i].lanes = 0;
    }
    facts_compact(facts);
}

static void enter_block(struct tracker *tracker, const struct unit *unit,
                        const struct llvm_block *from, const struct llvm_block *block)
{
    tracker->moved.count = 0;
    for (struct llvm_value *phi = &unit->ir->values[block->begin];
         phi->opcode == LLVM_PHI && phi->position + 1 < block->end; phi++) {
        const struct llvm_operand *incoming = llvm_incoming(phi, from);
        if (incoming && use_of(phi)->is_wanted)
            pass_on(&tracker->moved, &tracker->edge, incoming, phi);
    }
    forget_phis(&tracker->edge, block);
    for (size_t i = 0; i < tracker->moved.count; i++)
        facts_add(&tracker->edge, tracker->moved.items[i]);
}

/* Fills `path` after its first block, and returns the position of `goal` in it, or 0. */
static size_t find_path(const struct unit *unit, const struct llvm_block **path, size_t length,
                        const struct llvm_block *goal)
{
    FOR_EACH (next, &path[length]->successors)
        if ((path[length + 1] = *next) == goal)
            return length + 1;
    FOR_EACH (next, &path[length]->successors) {
        struct step_range steps = unit->block_steps[(*next)->number];
        path[length + 1] = *next;
        size_t found =
            steps.begin >= steps.end && length < EMPTY_BLOCK_LIMIT && (*next)->successors.count <= 2
                ? find_path(unit, path, length + 1, goal)
                : 0;
        if (found)
            return found;
    }
    return 0;
}

static void cross_blocks(struct tracker *tracker, const struct run *from, const struct run *to)
{
    const struct unit *unit = tracker->rebuild->steps[to->steps.begin].unit;
    bool is_forward = to->steps.begin >= from->steps.end;
    if (!from->last_block || unit != tracker->rebuild->steps[from->steps.begin].unit ||
        (from->last_block == to->first_block && is_forward))
        return;
    const struct llvm_block *path[EMPTY_BLOCK_LIMIT + 2] = {from->last_block};
    size_t length = find_path(unit, path, 0, to->first_block);
    for (size_t i = 0; i < length; i++)
        enter_block(tracker, unit, path[i], path[i + 1]);
    if (length == 0 && from->last_block != to->first_block)
        forget_phis(&tracker->edge, is_forward ? to->first_block : NULL);
}

/* Keeps at the start of a run only what is also true on this way into it. */
static void meet(struct tracker *tracker, struct run *run, const struct facts *facts)
{
    bool has_changed = !run->is_reached;
    if (!run->is_reached) {
        run->facts = NEW_ARRAY(tracker->rebuild, struct fact, facts->count + 1);
        run->fact_count = run->facts ? facts->count : 0;
        for (size_t i = 0; i < run->fact_count; i++)
            run->facts[i] = facts->items[i];
        run->is_reached = true;
    } else {
        size_t kept = 0;
        for (size_t i = 0, j = 0; i < run->fact_count; i++) {
            /* Both lists tend to be in the same order. */
            uint32_t lanes = 0;
            for (size_t tries = 0; tries < facts->count && !lanes; tries++, j++)
                if (facts_match(&run->facts[i], &facts->items[j %= facts->count]))
                    lanes = facts->items[j].lanes;
            has_changed |= (run->facts[i].lanes & ~lanes) != 0;
            if (run->facts[i].lanes &= lanes)
                run->facts[kept++] = run->facts[i];
        }
        run->fact_count = kept;
    }
    run->is_pending |= has_changed;
    tracker->has_pending |= has_changed;
}

static void follow(struct tracker *tracker, const struct run *from, uint32_t target)
{
    if (target >= tracker->rebuild->step_count || tracker->is_recording)
        return;
    tracker->edge.count = tracker->facts.count;
    memcpy(tracker->edge.items, tracker->facts.items, tracker->facts.count * sizeof(struct fact));
    clobbers_wait(tracker->clobbers, &tracker->edge, from->steps.end - 1, target);
    cross_blocks(tracker, from, tracker->runs[target]);
    meet(tracker, tracker->runs[target], &tracker->edge);
}

static void follow_call(struct tracker *tracker, const struct step *step)
{
    const struct llvm_value *call = step->value;
    FOR_EACH (callee, &tracker->rebuild->units) {
        struct llvm_function *ir = (*callee)->ir;
        bool is_named = call && call->opcode == LLVM_CALL && *call->detail;
        if (*callee == tracker->rebuild->kernel || (*callee)->steps.begin >= (*callee)->steps.end ||
            (step->target != NO_STEP ? step->target != (*callee)->steps.begin
                                     : is_named && strcmp(call->detail, ir->name) != 0))
            continue;
        tracker->moved.count = 0;
        for (uint32_t i = 0; is_named && i < ir->argument_count && i < call->operand_count; i++)
            if (use_of(&ir->values[i])->is_wanted)
                pass_on(&tracker->moved, &tracker->facts, &call->operands[i], &ir->values[i]);
        facts_erase(&tracker->moved, (struct bytes){FRAME_ADDRESS, 0, SCRATCH_ADDRESS, 1});
        facts_erase(&tracker->moved, bytes_written(&step->effect));
        meet(tracker, tracker->runs[(*callee)->steps.begin], &tracker->moved);
    }
}

static bool reads(const struct asm_effect *effect, const struct fact *fact)
{
    for (size_t i = 0; i < ASM_READ_LIMIT && effect->reads[i]; i++)
        if (lanes_in(fact, (struct bytes){effect->reads[i], 0, 2 * WORD_SIZE, 1}))
            return true;
    return false;
}

static void record(struct tracker *tracker, uint32_t step)
{
    for (size_t i = 0; i < tracker->facts.count; i++) {
        struct fact *fact = &tracker->facts.items[i];
        if (fact->atom.kind != ATOM_WORD)
            continue;
        struct value_use *use = use_of(fact->atom.value);
        /* At the start of a run, one of the last few may go on. */
        for (size_t j = use->holdings.count;
             !fact->holding && j && j + PART_LIMIT > use->holdings.count; j--)
            if (use->holdings.items[j - 1].end == step &&
                facts_match(&use->holdings.items[j - 1].fact, fact))
                fact->holding = j;
        if (!fact->holding || use->holdings.items[fact->holding - 1].fact.lanes != fact->lanes) {
            APPEND(tracker->rebuild, &use->holdings,
                   (struct holding){.begin = step, .fact = *fact});
            if (has_failed(tracker->rebuild))
                return;
            fact->holding = use->holdings.count;
        }
        struct holding *holding = &use->holdings.items[fact->holding - 1];
        holding->end = step + 1;
        if (reads(&tracker->rebuild->steps[step].effect, fact))
            holding->last_read = step;
    }
}

static void walk(struct tracker *tracker, struct run *run)
{
    const struct step *steps = tracker->rebuild->steps;
    run->is_pending = false;
    tracker->facts.count = run->fact_count;
    for (size_t i = 0; i < run->fact_count; i++)
        tracker->facts.items[i] = run->facts[i];
    for (uint32_t i = run->steps.begin; i < run->steps.end; i++) {
        if (tracker->is_recording)
            record(tracker, i);
        else if (steps[i].effect.flow == ASM_FLOW_CALL)
            follow_call(tracker, &steps[i]);
        clobbers_apply(tracker->clobbers, &tracker->facts, i);
        facts_apply(&tracker->facts, &steps[i]);
    }
    const struct step *last = &steps[run->steps.end - 1];
    bool goes_on = last->effect.flow == ASM_FLOW_NEXT || last->effect.flow == ASM_FLOW_CALL;
    if (!goes_on)
        follow(tracker, run, last->target);
    if ((goes_on || last->effect.is_predicated) && last[1].unit == last->unit)
        follow(tracker, run, run->steps.end);
}

static void start(struct tracker *tracker)
{
    struct rebuild *rebuild = tracker->rebuild;
    struct llvm_function *ir = rebuild->kernel ? rebuild->kernel->ir : NULL;
    for (uint32_t i = 0; ir && i < ir->argument_count; i++) {
        struct llvm_value *argument = &ir->values[i];
        for (uint32_t word = 0; use_of(argument)->is_wanted && word < word_count(argument->type);
             word++) {
            struct atom atom = {ATOM_WORD, word, argument};
            bool is_per_lane = use_of(argument)->is_per_lane;
            uint32_t address = is_per_lane ? use_of(argument)->input : entry_address(rebuild, atom);
            if (address)
                facts_add(&tracker->facts, (struct fact){.atom = atom,
                                                         .address = (int32_t)address,
                                                         .stride = is_per_lane ? 2 : 0,
                                                         .size = word_size(argument->type),
                                                         .lanes = UINT32_MAX});
        }
    }
    for (uint32_t i = 0; i < rebuild->step_count; i++)
        if (rebuild->steps[i].offset == rebuild->builder->payload_end)
            meet(tracker, tracker->runs[i], &tracker->facts);
}

void track_registers(struct rebuild *rebuild)
{
    struct tracker *tracker = NEW(rebuild, struct tracker);
    if (!tracker)
        return;
    tracker->rebuild = rebuild;
    tracker->runs = NEW_ARRAY(rebuild, struct run *, rebuild->step_count + 1);
    if (!tracker->runs || !find_runs(tracker) || !(tracker->clobbers = clobbers_find(rebuild)))
        return;
    start(tracker);
    while (tracker->has_pending) {
        tracker->has_pending = false;
        for (uint32_t i = 0; i < rebuild->step_count; i++)
            if (tracker->runs[i] && tracker->runs[i]->is_pending)
                walk(tracker, tracker->runs[i]);
    }
    tracker->is_recording = true;
    for (uint32_t i = 0; i < rebuild->step_count; i++)
        if (tracker->runs[i] && tracker->runs[i]->is_reached)
            walk(tracker, tracker->runs[i]);
}
