/* A forward data-flow analysis over the machine code, along the paths that one lane can take. A
 * register holds a slice from the instruction that writes it to the one that overwrites it, and a
 * move makes a second residence. The meet is intersection. On an edge into a block, whatever holds
 * a phi's operand also holds the phi; likewise an argument, on a call. */
#include "dwarf/rebuild/registers.h"

#include <string.h>

#include "dwarf/rebuild/arguments.h"
#include "dwarf/rebuild/clobbers.h"

enum {
    EMPTY_BLOCK_LIMIT = 6, /* IR blocks without code that one branch may pass through */
};

/* A basic block of the machine code. Calls do not end one. */
struct machine_block {
    struct index_range code;
    const struct llvm_block *first_block,
        *last_block;    /* the IR blocks that it has code of; may be null */
    uint32_t cycle_end; /* after the last instruction that may lead back to it; 0 if none does */
    bool is_reached, is_pending;
    struct residence *entry; /* the state at its start */
    size_t entry_count;
};

/* An interval whose end is not known yet. */
struct open_interval {
    struct value_info *info;
    uint32_t number; /* among that value's */
};

struct tracker {
    struct rebuild *rebuild;
    const struct clobbers *clobbers;
    struct machine_block **blocks; /* by instruction; null but for the first of a block */
    struct register_state state, edge, moved;
    bool has_pending, is_recording;
    struct open_interval open[RESIDENCE_LIMIT];
    size_t open_count;
};

static void begin_block(struct tracker *tracker, uint32_t index)
{
    if (index < tracker->rebuild->instruction_count && !tracker->blocks[index])
        tracker->blocks[index] = NEW(tracker->rebuild, struct machine_block);
}

/* False if a branch goes to a place that is not known. */
static bool find_blocks(struct tracker *tracker)
{
    struct rebuild *rebuild = tracker->rebuild;
    begin_block(tracker, 0);
    FOR_EACH (function, &rebuild->functions)
        begin_block(tracker, (*function)->code.begin);
    for (uint32_t i = 0; i < rebuild->instruction_count; i++) {
        const struct instruction *instruction = &rebuild->code[i];
        if (instruction->offset == rebuild->builder->payload_end)
            begin_block(tracker, i);
        if (!is_branch(instruction))
            continue;
        if (instruction->effect.flow != ISA_FLOW_END && instruction->target == NO_INSTRUCTION)
            return false;
        begin_block(tracker, i + 1);
        begin_block(tracker, instruction->target);
    }
    struct machine_block *block = NULL;
    for (uint32_t i = 0; i < rebuild->instruction_count && !has_failed(rebuild); i++) {
        const struct instruction *instruction = &rebuild->code[i];
        block = tracker->blocks[i] ? tracker->blocks[i] : block;
        widen_range(&block->code, i, i + 1);
        const struct llvm_block *ir_block =
            instruction->function ? instruction->function->ir->values[instruction->position].block
                                  : NULL;
        if (ir_block && (!block->first_block || ir_block < block->first_block))
            block->first_block = ir_block;
        if (ir_block && (!block->last_block || ir_block > block->last_block))
            block->last_block = ir_block;
    }
    return !has_failed(rebuild);
}

/* A call counts as leading back to every function that starts before it. */
static void find_cycles(struct tracker *tracker)
{
    const struct rebuild *rebuild = tracker->rebuild;
    uint32_t calls_end = 0;
    for (uint32_t i = 0; i < rebuild->instruction_count; i++) {
        const struct instruction *instruction = &rebuild->code[i];
        if (is_branch(instruction) && instruction->target <= i)
            tracker->blocks[instruction->target]->cycle_end = i + 1;
        if (instruction->effect.flow == ISA_FLOW_CALL)
            calls_end = i + 1;
    }
    FOR_EACH (function, &rebuild->functions) {
        struct machine_block *first = tracker->blocks[(*function)->code.begin];
        if (*function != rebuild->kernel && (*function)->code.begin < calls_end &&
            first->cycle_end < calls_end)
            first->cycle_end = calls_end;
    }
}

/* For each residence of `operand` in `from`, adds one of `value` to `to`. */
static void add_alias(struct register_state *to, const struct register_state *from,
                      const struct llvm_operand *operand, struct llvm_value *value)
{
    for (uint32_t word = 0; word < word_count(value->type) && word < PART_LIMIT; word++) {
        struct slice slice = slice_of(operand, word);
        for (size_t i = 0; i < from->count; i++) {
            struct residence residence = from->items[i];
            if (!slices_equal(residence.slice, slice) || residence.size != word_size(value->type))
                continue;
            residence.slice = (struct slice){SLICE_WORD, word, value};
            state_add(to, residence);
        }
    }
}

/* Drops the residences of a block's phis, or of all phis if it is null. */
static void forget_phis(struct register_state *state, const struct llvm_block *ir_block)
{
    for (size_t i = 0; i < state->count; i++) {
        const struct llvm_value *value = state->items[i].slice.value;
        if (value && value->opcode == LLVM_PHI && (!ir_block || value->block == ir_block))
            state->items[i].lanes = 0;
    }
    state_compact(state);
}

/* Applies the phis of one IR edge, all at once. */
static void enter_ir_block(struct tracker *tracker, const struct machine_function *function,
                           const struct llvm_block *from, const struct llvm_block *ir_block)
{
    tracker->moved.count = 0;
    FOR_EACH_PHI (phi, function->ir, ir_block) {
        const struct llvm_operand *incoming = llvm_incoming(phi, from);
        if (incoming && info_of(phi)->is_tracked)
            add_alias(&tracker->moved, &tracker->edge, incoming, phi);
    }
    forget_phis(&tracker->edge, ir_block);
    for (size_t i = 0; i < tracker->moved.count; i++)
        state_add(&tracker->edge, tracker->moved.items[i]);
}

/* Finds a path through IR blocks without code. Fills `path` after its first block, and returns the
 * position of `goal` in it, or 0. */
static size_t find_path(const struct machine_function *function, const struct llvm_block **path,
                        size_t length, const struct llvm_block *goal)
{
    FOR_EACH (next, &path[length]->successors)
        if ((path[length + 1] = *next) == goal)
            return length + 1;
    FOR_EACH (next, &path[length]->successors) {
        struct index_range code = function->block_code[(*next)->number];
        path[length + 1] = *next;
        size_t found =
            code.begin >= code.end && length < EMPTY_BLOCK_LIMIT && (*next)->successors.count <= 2
                ? find_path(function, path, length + 1, goal)
                : 0;
        if (found)
            return found;
    }
    return 0;
}

/* One edge of the machine code may stand for several of the IR. If they cannot be found, the phis
 * that they may have changed are dropped. */
static void cross_ir_edges(struct tracker *tracker, const struct machine_block *from,
                           const struct machine_block *to)
{
    const struct machine_function *function = tracker->rebuild->code[to->code.begin].function;
    bool is_forward = to->code.begin >= from->code.end;
    if (!from->last_block || function != tracker->rebuild->code[from->code.begin].function ||
        (from->last_block == to->first_block && is_forward))
        return;
    const struct llvm_block *path[EMPTY_BLOCK_LIMIT + 2] = {from->last_block};
    size_t length = find_path(function, path, 0, to->first_block);
    for (size_t i = 0; i < length; i++)
        enter_ir_block(tracker, function, path[i], path[i + 1]);
    if (length == 0 && from->last_block != to->first_block)
        forget_phis(&tracker->edge, is_forward ? to->first_block : NULL);
}

/* Intersects a block's entry state with the state on one edge into it. */
static void meet(struct tracker *tracker, struct machine_block *block,
                 const struct register_state *state)
{
    bool has_changed = !block->is_reached;
    if (!block->is_reached) {
        block->entry = NEW_ARRAY(tracker->rebuild, struct residence, state->count + 1);
        block->entry_count = block->entry ? state->count : 0;
        for (size_t i = 0; i < block->entry_count; i++) {
            block->entry[i] = state->items[i];
            block->entry[i].interval = 0;
        }
        block->is_reached = true;
    } else {
        size_t kept = 0;
        for (size_t i = 0, j = 0; i < block->entry_count; i++) {
            /* Both lists tend to be in the same order. */
            uint32_t lanes = 0;
            for (size_t tries = 0; tries < state->count && !lanes; tries++, j++)
                if (same_residence(&block->entry[i], &state->items[j %= state->count]))
                    lanes = state->items[j].lanes;
            has_changed |= (block->entry[i].lanes & ~lanes) != 0;
            if (block->entry[i].lanes &= lanes)
                block->entry[kept++] = block->entry[i];
        }
        block->entry_count = kept;
    }
    block->is_pending |= has_changed;
    tracker->has_pending |= has_changed;
}

static void follow(struct tracker *tracker, const struct machine_block *from, uint32_t target)
{
    if (target >= tracker->rebuild->instruction_count)
        return;
    tracker->edge.count = tracker->state.count;
    memcpy(tracker->edge.items, tracker->state.items,
           tracker->state.count * sizeof(struct residence));
    clobbers_diverge(tracker->clobbers, &tracker->edge, from->code.end - 1, target);
    cross_ir_edges(tracker, from, tracker->blocks[target]);
    meet(tracker, tracker->blocks[target], &tracker->edge);
}

static void follow_call(struct tracker *tracker, const struct instruction *instruction)
{
    const struct llvm_value *call = instruction->value;
    FOR_EACH (callee, &tracker->rebuild->functions) {
        struct llvm_function *ir = (*callee)->ir;
        bool is_named = call && call->opcode == LLVM_CALL && *call->detail;
        if (*callee == tracker->rebuild->kernel || (*callee)->code.begin >= (*callee)->code.end ||
            (instruction->target != NO_INSTRUCTION
                 ? instruction->target != (*callee)->code.begin
                 : is_named && strcmp(call->detail, ir->name) != 0))
            continue;
        tracker->moved.count = 0;
        for (uint32_t i = 0; is_named && i < ir->argument_count && i < call->operand_count; i++)
            if (info_of(&ir->values[i])->is_tracked)
                add_alias(&tracker->moved, &tracker->state, &call->operands[i], &ir->values[i]);
        state_erase(&tracker->moved, (struct bytes){FRAME_ADDRESS, 0, SCRATCH_ADDRESS, 1});
        state_erase(&tracker->moved, bytes_written(&instruction->effect));
        meet(tracker, tracker->blocks[(*callee)->code.begin], &tracker->moved);
    }
}

static bool reads(const struct asm_effect *effect, const struct residence *residence)
{
    for (size_t i = 0; i < ASM_READ_LIMIT && effect->reads[i]; i++)
        if (lanes_in(residence, (struct bytes){effect->reads[i], 0, 2 * WORD_SIZE, 1}))
            return true;
    return false;
}

uint32_t last_read_of(const struct rebuild *rebuild, struct interval *interval)
{
    /* Only registers are read. Spill slots grow in number with the code, so they are not searched.
     */
    if (interval->residence.address >= SCRATCH_ADDRESS)
        return 0;
    if (interval->last_read == NO_INSTRUCTION) {
        uint32_t end = interval->end;
        while (end > interval->begin &&
               !reads(&rebuild->code[end - 1].effect, &interval->residence))
            end--;
        interval->last_read = end > interval->begin ? end - 1 : 0;
    }
    return interval->last_read;
}

/* Ends the open intervals before an instruction. */
static void close_intervals(struct tracker *tracker, uint32_t index)
{
    for (size_t i = 0; i < tracker->open_count; i++)
        tracker->open[i].info->intervals.items[tracker->open[i].number].end = index;
    tracker->open_count = 0;
}

/* Opens an interval, or one that has just been closed, for each residence of the state before an
 * instruction. */
static void open_intervals(struct tracker *tracker, uint32_t index)
{
    tracker->state.has_changed = false;
    for (size_t i = 0; i < tracker->state.count; i++) {
        struct residence *residence = &tracker->state.items[i];
        if (residence->slice.kind != SLICE_WORD)
            continue;
        struct value_info *info = info_of(residence->slice.value);
        /* At the start of a block, a residence may continue one of the last few intervals. */
        for (size_t j = info->intervals.count;
             !residence->interval && j && j + PART_LIMIT > info->intervals.count; j--)
            if (info->intervals.items[j - 1].end == index &&
                same_residence(&info->intervals.items[j - 1].residence, residence))
                residence->interval = j;
        if (!residence->interval ||
            info->intervals.items[residence->interval - 1].residence.lanes != residence->lanes) {
            APPEND(tracker->rebuild, &info->intervals,
                   {.begin = index, .residence = *residence, .last_read = NO_INSTRUCTION});
            if (has_failed(tracker->rebuild))
                return;
            residence->interval = info->intervals.count;
        }
        tracker->open[tracker->open_count++] =
            (struct open_interval){info, residence->interval - 1};
    }
}

static void walk(struct tracker *tracker, struct machine_block *block)
{
    const struct instruction *code = tracker->rebuild->code;
    block->is_pending = false;
    tracker->state.count = block->entry_count;
    for (size_t i = 0; i < block->entry_count; i++)
        tracker->state.items[i] = block->entry[i];
    for (uint32_t i = block->code.begin; i < block->code.end; i++) {
        if (tracker->is_recording && (i == block->code.begin || tracker->state.has_changed)) {
            close_intervals(tracker, i);
            open_intervals(tracker, i);
        }
        if (code[i].effect.flow == ISA_FLOW_CALL)
            follow_call(tracker, &code[i]);
        clobbers_apply(tracker->clobbers, &tracker->state, i);
        state_apply(&tracker->state, &code[i]);
    }
    close_intervals(tracker, block->code.end);
    const struct instruction *last = &code[block->code.end - 1];
    if (is_branch(last))
        follow(tracker, block, last->target);
    if ((!is_branch(last) || last->effect.is_predicated) && last[1].function == last->function)
        follow(tracker, block, block->code.end);
}

/* Seeds the analysis with the kernel's arguments, where the code that loads the payload ends. */
static void start(struct tracker *tracker)
{
    struct rebuild *rebuild = tracker->rebuild;
    struct llvm_function *ir = rebuild->kernel ? rebuild->kernel->ir : NULL;
    for (uint32_t i = 0; ir && i < ir->argument_count; i++) {
        struct llvm_value *argument = &ir->values[i];
        for (uint32_t word = 0; info_of(argument)->is_tracked && word < word_count(argument->type);
             word++) {
            struct slice slice = {SLICE_WORD, word, argument};
            bool is_per_lane = info_of(argument)->is_per_lane;
            uint32_t address =
                is_per_lane ? info_of(argument)->input : entry_address(rebuild, slice);
            if (address)
                state_add(&tracker->state, (struct residence){.slice = slice,
                                                              .address = (int32_t)address,
                                                              .stride = is_per_lane ? 2 : 0,
                                                              .size = word_size(argument->type),
                                                              .lanes = UINT32_MAX});
        }
    }
    for (uint32_t i = 0; i < rebuild->instruction_count; i++)
        if (rebuild->code[i].offset == rebuild->builder->payload_end)
            meet(tracker, tracker->blocks[i], &tracker->state);
}

/* Where a constant is matters only if a phi or a callee's argument may take it. */
static bool may_pass_constants(const struct rebuild *rebuild)
{
    FOR_EACH (function, &rebuild->functions) {
        const struct llvm_function *ir = (*function)->ir;
        for (uint32_t i = 0; *function != rebuild->kernel && i < ir->argument_count; i++)
            if (info_of(&ir->values[i])->is_tracked)
                return true;
        for (uint32_t i = 0; i < ir->block_count; i++)
            FOR_EACH_PHI (phi, ir, &ir->blocks[i])
                if (info_of(phi)->is_tracked)
                    return true;
    }
    return false;
}

/* Where the cycles through a block end, with all that overlap them. */
static uint32_t end_of_cycles(const struct tracker *tracker, const struct machine_block *block)
{
    uint32_t end = block->cycle_end;
    for (uint32_t i = block->code.end; i < end; i = tracker->blocks[i]->code.end)
        if (tracker->blocks[i]->cycle_end > end)
            end = tracker->blocks[i]->cycle_end;
    return end;
}

/* Walks the blocks that start in `range` until their entry states no longer change. */
static void settle(struct tracker *tracker, struct index_range range)
{
    tracker->is_recording = false;
    do {
        tracker->has_pending = false;
        for (uint32_t i = range.begin; i < range.end; i = tracker->blocks[i]->code.end)
            if (tracker->blocks[i]->is_pending)
                walk(tracker, tracker->blocks[i]);
    } while (tracker->has_pending);
}

void track_registers(struct rebuild *rebuild)
{
    struct tracker *tracker = NEW(rebuild, struct tracker);
    if (!tracker)
        return;
    tracker->rebuild = rebuild;
    tracker->blocks = NEW_ARRAY(rebuild, struct machine_block *, rebuild->instruction_count + 1);
    if (!tracker->blocks || !find_blocks(tracker) || !(tracker->clobbers = clobbers_find(rebuild)))
        return;
    tracker->state.ignores_constants = !may_pass_constants(rebuild);
    find_cycles(tracker);
    start(tracker);
    /* Outside cycles, all that leads to a block comes before it, so one walk is enough. */
    for (uint32_t i = 0, settled = 0; i < rebuild->instruction_count;
         i = tracker->blocks[i]->code.end) {
        if (i >= settled && tracker->blocks[i]->cycle_end) {
            settled = end_of_cycles(tracker, tracker->blocks[i]);
            settle(tracker, (struct index_range){i, settled});
        }
        tracker->is_recording = true;
        if (tracker->blocks[i]->is_reached)
            walk(tracker, tracker->blocks[i]);
    }
}
