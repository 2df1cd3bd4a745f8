/* A forward data-flow analysis over the IR, for one variable at a time. Where predecessors have
 * different values, the variable keeps one only if a phi merges exactly those. Beside the value
 * goes the set of assignments that it stands for, which is made as reaching.h makes the source's.
 */
#include "dwarf/rebuild/bindings.h"

#include <stdlib.h>
#include <string.h>

#include "dwarf/rebuild/loops.h"
#include "dwarf/rebuild/registers.h"
#include "dwarf/rebuild/types.h"

enum {
    HORIZON = 64,     /* basic blocks for which a variable is followed past its final zero */
    CHANGE_LIMIT = 8, /* changes of a block's entry state, after which it is widened to `lost` */
};

/* Neither its value nor the assignments behind it are known. */
static const struct binding lost;

struct block_state {
    const struct binding *in, *out; /* null until the block is reached */
    uint32_t changes;
    bool is_pending;
};

struct flow {
    struct rebuild *rebuild;
    struct variable *variable;
    const struct llvm_function *ir;
    const struct machine_function *function;
    const struct binding *unassigned;
    struct index_range window; /* ranks: it is unassigned before them, and lost after */
    struct block_state *blocks;
    const struct binding *
        *edges; /* by predecessor of the block being merged; null if not reached */
    const struct llvm_block **sorted; /* room for all blocks */
};

static const struct binding *out_of(const struct flow *flow, const struct llvm_block *block)
{
    return block->rank < flow->window.begin ? flow->unassigned
           : block->rank < flow->window.end ? flow->blocks[block->number].out
                                            : NULL;
}

static const struct binding *keep(struct flow *flow, struct binding binding)
{
    const struct binding *kept = arena_copy(flow->rebuild->scratch, &binding, sizeof binding);
    return kept ? kept : &lost;
}

static const struct binding *without_value(struct flow *flow, const struct binding *old)
{
    return has_value(old) ? keep(flow, (struct binding){old->set, .point = old->point}) : old;
}

static bool are_equal(const struct binding *left, const struct binding *right)
{
    return left == right || (left && right && have_same_parts(left, right) &&
                             memcmp(left->slots, right->slots, sizeof left->slots) == 0 &&
                             (left->set == right->set || sets_equal(left->set, right->set)) &&
                             left->point == right->point && left->is_zero == right->is_zero);
}

/* Whether the binding is the one that the source has just before the update's assignment. */
static bool comes_before(const struct flow *flow, const struct binding *old,
                         const struct update *update)
{
    return update->assignment &&
           sets_equal(old->set, reaching_at(&flow->variable->reaching, update->assignment->point));
}

/* Whether what an update leaves of the old value is right: it goes on with the same assignment, or
 * begins the next, which assigns only a part. */
static bool builds_on(const struct flow *flow, const struct binding *old,
                      const struct update *update)
{
    return !flow->variable->assignments.count || sets_equal(old->set, update->binding.set) ||
           (comes_before(flow, old, update) && update->assignment->source->is_partial);
}

static const struct binding *with_fragment(struct flow *flow, const struct binding *old,
                                           const struct update *update)
{
    struct binding binding = update->binding;
    struct part parts[2 * PART_LIMIT];
    uint32_t count = 0, i = 0;
    old = builds_on(flow, old, update) ? old : &lost;
    for (;
         i < old->part_count && old->parts[i].offset + old->parts[i].size <= update->fragment.begin;
         i++)
        parts[count++] = old->parts[i];
    for (uint32_t j = 0; j < binding.part_count; j++)
        if (binding.parts[j].offset + binding.parts[j].size <= update->fragment.end)
            parts[count++] = binding.parts[j];
    for (; i < old->part_count; i++)
        if (old->parts[i].offset >= update->fragment.end)
            parts[count++] = old->parts[i];
    binding.parts = count ? arena_copy(flow->rebuild->scratch, parts, count * sizeof *parts) : NULL;
    binding.part_count = binding.parts && count <= PART_LIMIT ? count : 0;
    return keep(flow, binding);
}

static struct binding without_slot(struct binding binding, const struct version *slot)
{
    size_t kept = 0;
    for (size_t i = 0; i < SLOT_LIMIT; i++) {
        const struct version *own = binding.slots[i];
        binding.slots[i] = NULL;
        if (own != slot)
            binding.slots[kept++] = own;
    }
    return binding;
}

static const struct binding *with_copy(struct flow *flow, const struct binding *old,
                                       const struct binding *copy)
{
    struct binding binding = without_slot(*old, copy->slots[0]);
    memmove(binding.slots + 1, binding.slots, sizeof binding.slots - sizeof *binding.slots);
    binding.slots[0] = copy->slots[0];
    binding.evidence = copy->evidence;
    return keep(flow, binding);
}

static const struct binding *without_filled(struct flow *flow, const struct binding *old,
                                            const struct version *slot)
{
    for (size_t i = 0; slot && i < SLOT_LIMIT; i++)
        if (old->slots[i] == slot)
            return keep(flow, without_slot(*old, slot));
    return old;
}

static const struct binding *apply(struct flow *flow, const struct binding *old,
                                   const struct update *update)
{
    const struct binding *given = &update->binding;
    switch (update->kind) {
    case UPDATE_ITERATION:
        return flow_loop_holds(update->loop, old->point) ? &lost : old;
    case UPDATE_BIND:
        return given;
    case UPDATE_IF_NEXT:
        return comes_before(flow, old, update) ? given : old;
    case UPDATE_FRAGMENT:
        return with_fragment(flow, old, update);
    case UPDATE_PART:
        return has_value(old) && builds_on(flow, old, update) ? given : without_value(flow, given);
    case UPDATE_COPY:
        return with_copy(flow, old, given);
    case UPDATE_ZERO_COPY:
        return old->is_zero ? with_copy(flow, old, given)
                            : without_filled(flow, old, given->slots[0]);
    case UPDATE_ZERO:
        return without_filled(flow, old, given->slots[0]);
    default:
        return have_same_parts(old, given) ? old : without_value(flow, old);
    }
}

static const struct part *part_at(const struct binding *binding, uint32_t offset)
{
    for (uint32_t i = 0; i < binding->part_count; i++)
        if (binding->parts[i].offset == offset)
            return &binding->parts[i];
    return NULL;
}

/* Whether, for each predecessor reached so far, that word of the phi's operand is the part that the
 * variable has there. */
static bool merges(const struct flow *flow, const struct llvm_value *phi, uint32_t word,
                   const struct part *part, const struct binding *sample)
{
    for (size_t i = 0; i < phi->block->predecessors.count; i++) {
        const struct binding *out = flow->edges[i];
        if (!out)
            continue;
        const struct llvm_operand *incoming = llvm_incoming(phi, phi->block->predecessors.items[i]);
        const struct part *own = part_at(out, part->offset);
        if (!incoming || !own || word_size(phi->type) != part->size ||
            out->addend != sample->addend || !slices_equal(slice_of(incoming, word), own->slice))
            return false;
    }
    return true;
}

static struct slice merge_part(const struct flow *flow, const struct llvm_block *block,
                               const struct part *part, const struct binding *sample)
{
    bool is_same = true;
    for (size_t i = 0; i < block->predecessors.count; i++) {
        const struct binding *out = flow->edges[i];
        const struct part *own = out ? part_at(out, part->offset) : part;
        if (!own)
            return (struct slice){0};
        is_same &= slices_equal(own->slice, part->slice) && (!out || out->addend == sample->addend);
    }
    if (is_same)
        return part->slice;
    FOR_EACH_PHI (phi, flow->ir, block)
        for (uint32_t word = 0; word < word_count(phi->type) && word < PART_LIMIT; word++)
            if (merges(flow, phi, word, part, sample))
                return slice_of_value(phi, word);
    return (struct slice){0};
}

/* A stack slot survives only if all predecessors have it. */
static void merge_one(struct flow *flow, struct binding *merged, const struct binding *out)
{
    for (size_t i = SLOT_LIMIT; i-- > 0;) {
        bool is_shared = false;
        for (size_t j = 0; j < SLOT_LIMIT; j++)
            is_shared |= out->slots[j] == merged->slots[i];
        *merged = is_shared ? *merged : without_slot(*merged, merged->slots[i]);
    }
    merged->set = set_union(merged->set, out->set, flow->rebuild->scratch);
    merged->point = out->point > merged->point ? out->point : merged->point;
    merged->is_zero &= out->is_zero;
    if (out->evidence == EVIDENCE_INFERRED)
        merged->evidence = out->evidence;
}

/* Zero has the same bits in every type. */
static bool is_all_zero(const struct binding *binding)
{
    for (uint32_t i = 0; i < binding->part_count; i++)
        if (binding->parts[i].slice.kind != SLICE_CONSTANT || binding->parts[i].slice.number)
            return false;
    return !binding->addend;
}

/* Numba's versions of one name may differ in type, as after `x = 0` and `x = a[i]`. Gives the type
 * in which the bits of every predecessor have their value; null if there is none. */
static const struct model_type *merge_types(const struct flow *flow, const struct llvm_block *block,
                                            const struct binding *sample)
{
    const struct model_type *type = NULL;
    for (size_t i = 0; i < block->predecessors.count; i++) {
        const struct binding *out = flow->edges[i];
        if (!out || is_all_zero(out))
            continue;
        if (!out->type || (type && !types_agree(type, out->type)))
            return NULL;
        type = out->type;
    }
    return type ? type : sample->type;
}

/* `sample` is the predecessor's binding with the most parts. */
static const struct binding *merge_different(struct flow *flow, const struct llvm_block *block,
                                             const struct binding *sample)
{
    struct binding merged = *sample;
    for (size_t i = 0; i < block->predecessors.count; i++)
        if (flow->edges[i])
            merge_one(flow, &merged, flow->edges[i]);
    struct part parts[PART_LIMIT];
    merged.part_count = 0;
    merged.type = merge_types(flow, block, sample);
    for (uint32_t i = 0; merged.type && i < sample->part_count; i++) {
        struct part part = sample->parts[i];
        if ((part.slice = merge_part(flow, block, &part, sample)).kind != SLICE_NONE)
            parts[merged.part_count++] = part;
    }
    if (merged.part_count && !(merged.parts = arena_copy(flow->rebuild->scratch, parts,
                                                         merged.part_count * sizeof *parts)))
        return &lost;
    merged.addend = merged.part_count ? merged.addend : 0;
    return keep(flow, merged);
}

static bool is_carried(const struct flow *flow, const struct loop *loop)
{
    return flow->variable->assignments.count && is_intact(flow->function, loop->source) &&
           reaching_is_carried(&flow->variable->reaching, loop->source);
}

static const struct binding *at_header(struct flow *flow, struct binding binding,
                                       const struct flow_loop *loop)
{
    binding.set = reaching_at(&flow->variable->reaching, loop->header);
    binding.point = loop->header;
    return keep(flow, binding);
}

/* Whether the branch that ends a block tests the loop's condition for the next iteration.
 * LoopRotate moves that test to the latch, and so does CPython in a `while`. */
static bool is_bottom_test(const struct flow *flow, const struct loop *loop,
                           const struct llvm_block *block, uint32_t point)
{
    const struct flow_node *nodes = flow->function->graph.nodes.items;
    if (nodes[point].line != nodes[loop->source->header].line)
        return false;
    FOR_EACH (each, &block->successors)
        if (*each == loop->header ||
            ((*each)->successors.count == 1 && (*each)->successors.items[0] == loop->header &&
             (*each)->end - (*each)->begin < HORIZON && !flow->function->is_in_order))
            return true;
    return flow->function->points.items[point].run.end > loop->source->latch &&
           point > loop->source->header;
}

/* The binding on an edge out of a loop. It holds only if the code has passed all that the source
 * assigns before that exit, which the header's check cannot show for the last iteration. */
static const struct binding *leave_loop(struct flow *flow, const struct loop *loop,
                                        const struct llvm_block *from, const struct binding *out)
{
    const struct reaching *reaching = &flow->variable->reaching;
    uint32_t point = info_of(&flow->ir->values[from->end - 1])->point, latch = loop->source->latch;
    if (point == NO_POINT)
        return &lost;
    if (is_bottom_test(flow, loop, from, point))
        return sets_equal(out->set, reaching_at(reaching, latch)) ||
                       (loop->family->latches.count > 1 &&
                        sets_equal(out->set, reaching_after(reaching, latch - 1)))
                   ? at_header(flow, *out, loop->source)
                   : &lost;
    for (uint32_t i = point; i < flow->function->points.items[point].run.end; i++)
        if (sets_equal(out->set, reaching_at(reaching, i)))
            return out;
    return &lost;
}

static const struct binding *on_edge(struct flow *flow, const struct llvm_block *from,
                                     const struct llvm_block *to)
{
    const struct binding *out = out_of(flow, from);
    const struct loop *loop = flow->function->block_loops[from->number];
    if (!out || !out->set || !loop || loop == flow->function->block_loops[to->number])
        return out;
    return is_carried(flow, loop) && !loop_holds(flow->function, loop->family, to)
               ? leave_loop(flow, loop, from, out)
               : out;
}

/* Whether the code comes to a loop's header with the source's assignments: from before the loop,
 * and from the latches once they have been reached. */
static bool agrees_at_header(struct flow *flow, const struct loop *loop)
{
    const struct reaching *reaching = &flow->variable->reaching;
    struct arena *arena = flow->rebuild->scratch;
    const struct definition_set *before = loop == loop->family
                                              ? reaching_into(reaching, loop->source, arena)
                                              : reaching_at(reaching, loop->source->header);
    const struct definition_set *entering = NULL, *returning = NULL;
    size_t entries = 0, returns = 0;
    for (size_t i = 0; i < loop->header->predecessors.count; i++) {
        const struct binding *out = flow->edges[i];
        if (out && loop->header->predecessors.items[i]->rank < loop->header->rank)
            entering = entries++ ? set_union(entering, out->set, arena) : out->set;
    }
    FOR_EACH (latch, &loop->family->latches) {
        const struct binding *out = out_of(flow, *latch);
        if (out)
            returning = returns++ ? set_union(returning, out->set, arena) : out->set;
    }
    return sets_equal(entering, before) &&
           (!returns || sets_equal(returning, reaching_at(reaching, loop->source->latch)));
}

/* The meet over the predecessors reached so far; null if there is none. */
static const struct binding *merge(struct flow *flow, const struct llvm_block *block)
{
    const struct binding *first = NULL, *sample = NULL;
    bool are_same = true;
    for (size_t i = 0; i < block->predecessors.count; i++) {
        const struct binding *out = flow->edges[i] =
            on_edge(flow, block->predecessors.items[i], block);
        first = first ? first : out;
        are_same &= !out || are_equal(first, out);
        if (out && (!sample || out->part_count > sample->part_count))
            sample = out;
    }
    const struct binding *merged = are_same ? first : merge_different(flow, block, sample);
    const struct loop *loop = loop_headed_by(flow->function, block);
    if (!merged || !loop || !flow->variable->assignments.count)
        return merged;
    if (!is_carried(flow, loop))
        return are_same || sets_equal(merged->set, first->set) ? merged : &lost;
    /* A rotated loop may have its first assignment before it, and again at its end. */
    if (reaching_only(&flow->variable->reaching, merged->set) != NO_POINT &&
        flow_loop_holds(loop->source, merged->point) && flow->function->is_in_order)
        return merged;
    return at_header(flow, agrees_at_header(flow, loop) ? *merged : lost, loop->source);
}

static void add_span(struct flow *flow, uint32_t position, const struct binding *binding)
{
    struct variable *variable = flow->variable;
    struct span span = {position, has_value(binding) ? binding : NULL};
    if (variable->spans.count && ARRAY_LAST(&variable->spans)->position == position)
        variable->spans.count--;
    const struct span *last = ARRAY_LAST(&variable->spans);
    if (last ? are_equal(last->binding, span.binding) : !span.binding)
        return;
    APPEND(flow->rebuild, &variable->spans, span);
    for (uint32_t i = 0; i < binding->part_count; i++)
        track_slice(flow->rebuild, binding->parts[i].slice);
}

/* Applies the block's updates. The last pass, with `is_recording`, also makes the spans. */
static const struct binding *transfer(struct flow *flow, const struct llvm_block *block,
                                      const struct binding *binding, bool is_recording)
{
    struct variable *variable = flow->variable;
    struct index_range code = variable->instance->function->block_code[block->number];
    bool is_ever_bound = has_value(binding);
    if (is_recording)
        add_span(flow, block->begin, binding);
    for (size_t i = ARRAY_SEEK(&variable->updates, position, block->begin);
         i < variable->updates.count && variable->updates.items[i].position < block->end; i++) {
        const struct update *update = &variable->updates.items[i];
        binding = apply(flow, binding, update);
        is_ever_bound |= has_value(binding);
        if (is_recording)
            add_span(flow, update->position + (update->kind != UPDATE_ITERATION), binding);
    }
    if (is_recording)
        add_span(flow, block->end, &lost);
    if (is_recording && is_ever_bound && code.begin < code.end)
        APPEND(flow->rebuild, &variable->code, code);
    return binding;
}

/* Returns whether the state changed along a back edge, so that another pass is needed. */
static bool visit(struct flow *flow, const struct llvm_block *block, const struct binding *entry)
{
    struct block_state *state = &flow->blocks[block->number];
    state->is_pending = false;
    const struct binding *in = block->number == 0               ? entry
                               : state->changes >= CHANGE_LIMIT ? &lost
                                                                : merge(flow, block);
    if (!in || are_equal(in, state->in))
        return false;
    state->in = in;
    state->changes++;
    const struct binding *out = transfer(flow, block, in, false);
    if (are_equal(out, state->out))
        return false;
    state->out = out;
    bool goes_back = false;
    FOR_EACH (next, &block->successors) {
        flow->blocks[(*next)->number].is_pending = true;
        goes_back |= (*next)->rank <= block->rank;
    }
    return goes_back;
}

/* The ranks of the basic blocks to analyse. Numba zeroes a variable after its last use, so only the
 * blocks between its first and last updates matter, widened to whole loop nests. This keeps the
 * time linear where the variables grow in number with the code. */
static struct index_range find_window(const struct flow *flow)
{
    const struct variable *variable = flow->variable;
    const struct index_range *loop_nests = variable->instance->function->loop_nests;
    uint32_t count = flow->ir->order.count, begin = variable->argument ? 0 : count, last = 0;
    bool ends = false;
    FOR_EACH (update, &variable->updates) {
        uint32_t rank = flow->ir->values[update->position].block->rank;
        if (rank >= count || update->kind == UPDATE_ITERATION)
            continue;
        if (update->kind != UPDATE_ZERO && rank < begin)
            begin = loop_nests[rank].begin;
        if (rank >= last)
            ends = update->kind == UPDATE_ZERO || update->kind == UPDATE_ZERO_COPY ||
                   (update->assignment && update->assignment->source->value.kind == ASSIGN_RANGE);
        last = rank > last ? rank : last;
    }
    return (struct index_range){begin, ends && !variable->argument && last + HORIZON < count
                                           ? loop_nests[last + HORIZON].end
                                           : count};
}

static int compare_blocks(const void *left, const void *right)
{
    const struct llvm_block *a = *(const struct llvm_block *const *)left,
                            *b = *(const struct llvm_block *const *)right;
    return COMPARE(a, b);
}

/* Sorts and merges the variable's ranges of code. Each takes in the adjacent instructions that
 * belong to no IR value, such as `join` and `goto`. */
static void coalesce_code(const struct rebuild *rebuild, struct variable *variable)
{
    struct index_range *ranges = variable->code.items, all = variable->instance->function->code;
    size_t count = 0;
    ARRAY_SORT_BY(&variable->code, begin);
    for (size_t i = 0; i < variable->code.count; i++) {
        struct index_range range = ranges[i];
        while (range.begin > all.begin && !rebuild->code[range.begin - 1].value)
            range.begin--;
        while (range.end < all.end && !rebuild->code[range.end].value)
            range.end++;
        if (count && range.begin <= ranges[count - 1].end)
            widen_range(&ranges[count - 1], range.begin, range.end);
        else
            ranges[count++] = range;
    }
    variable->code.count = count;
}

static void bind_variable(struct flow *flow)
{
    struct variable *variable = flow->variable;
    flow->window = find_window(flow);
    if (flow->window.begin >= flow->window.end)
        return;
    flow->unassigned = keep(flow, (struct binding){.set = variable->reaching.unassigned});
    const struct llvm_block **blocks = flow->sorted;
    size_t count = flow->window.end - flow->window.begin;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = flow->ir->order.items[flow->window.begin + i];
        flow->blocks[blocks[i]->number] = (struct block_state){.is_pending = true};
    }
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < count; i++)
            if (flow->blocks[blocks[i]->number].is_pending)
                again |= visit(flow, blocks[i],
                               variable->argument ? variable->argument : flow->unassigned);
    }
    qsort(blocks, count, sizeof *blocks, compare_blocks);
    for (size_t i = 0; i < count; i++) {
        const struct binding *in = flow->blocks[blocks[i]->number].in;
        transfer(flow, blocks[i], in ? in : &lost, true);
    }
    coalesce_code(flow->rebuild, variable);
}

static size_t most_predecessors(const struct llvm_function *ir)
{
    size_t most = 1;
    for (uint32_t i = 0; i < ir->block_count; i++)
        most = ir->blocks[i].predecessors.count > most ? ir->blocks[i].predecessors.count : most;
    return most;
}

void bind_variables(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_function *ir = function->ir;
    struct flow flow = {.rebuild = rebuild,
                        .ir = ir,
                        .function = function,
                        .edges = NEW_ARRAY(rebuild, const struct binding *, most_predecessors(ir)),
                        .blocks = NEW_ARRAY(rebuild, struct block_state, ir->block_count),
                        .sorted = NEW_ARRAY(rebuild, const struct llvm_block *, ir->block_count)};
    for (size_t i = 0; i < function->variables.count && !has_failed(rebuild); i++) {
        flow.variable = function->variables.items[i];
        bind_variable(&flow);
    }
}

const struct binding *binding_at(const struct variable *variable, uint32_t position,
                                 struct index_range *same)
{
    const struct span *spans = variable->spans.items;
    size_t next = ARRAY_SEEK(&variable->spans, position, position + 1);
    narrow_range(same, next ? spans[next - 1].position : 0,
                 next < variable->spans.count ? spans[next].position : UINT32_MAX);
    return next ? spans[next - 1].binding : NULL;
}
