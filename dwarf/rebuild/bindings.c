/* A forward data-flow analysis over the IR, for one variable at a time. Where predecessors have
 * different values, the variable keeps one only if a phi merges exactly those. */
#include "dwarf/rebuild/bindings.h"

#include <stdlib.h>
#include <string.h>

#include "dwarf/rebuild/registers.h"

enum {
    HORIZON = 64,     /* basic blocks for which a variable is followed past its final zero */
    CHANGE_LIMIT = 8, /* changes of a block's entry state, after which it is widened to `lost` */
};

/* Not yet assigned; and assigned, but with a value that is not known. */
static const struct binding unbound, lost;

struct block_state {
    const struct binding *in, *out; /* null until the block is reached */
    uint32_t changes;
    bool is_pending;
};

struct flow {
    struct rebuild *rebuild;
    struct variable *variable;
    const struct llvm_function *ir;
    struct block_state *blocks;
    const struct llvm_block **sorted; /* room for all blocks */
};

static const struct binding *out_of(const struct flow *flow, const struct llvm_block *block)
{
    struct index_range window = flow->variable->window;
    return block->rank < window.begin ? &unbound
           : block->rank < window.end ? flow->blocks[block->number].out
                                      : NULL;
}

static bool is_bound(const struct binding *binding)
{
    return binding != &unbound && binding != &lost;
}

static const struct binding *keep(struct flow *flow, struct binding binding)
{
    if (!binding.part_count && !binding.slots[0] && !binding.is_zero)
        return &lost;
    const struct binding *kept = arena_copy(flow->rebuild->scratch, &binding, sizeof binding);
    return kept ? kept : &lost;
}

static bool have_same_parts(const struct binding *left, const struct binding *right)
{
    if (left->part_count != right->part_count || left->addend != right->addend)
        return false;
    for (uint32_t i = 0; i < left->part_count; i++)
        if (left->parts[i].offset != right->parts[i].offset ||
            !slices_equal(left->parts[i].slice, right->parts[i].slice))
            return false;
    return true;
}

static bool are_equal(const struct binding *left, const struct binding *right)
{
    return left == right ||
           (left && right && is_bound(left) && is_bound(right) && have_same_parts(left, right) &&
            memcmp(left->slots, right->slots, sizeof left->slots) == 0 &&
            left->point == right->point && left->is_zero == right->is_zero &&
            left->may_be_stale == right->may_be_stale);
}

static const struct binding *with_fragment(struct flow *flow, const struct binding *old,
                                           const struct update *update)
{
    struct binding binding = update->binding;
    struct part parts[2 * PART_LIMIT];
    uint32_t count = 0, i = 0;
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

static const struct binding *apply(struct flow *flow, const struct binding *old,
                                   const struct update *update)
{
    const struct binding *given = &update->binding;
    /* The dbg.value of a Numba phi that repeats the current value is no new assignment, so the
     * older binding, whose point is exact, stays. */
    if (update->kind == UPDATE_BIND)
        return given->is_merged && !POINT_IS_AFTER(given->point) && given->part_count &&
                       old->point && old->point < given->point && !old->is_induction &&
                       have_same_parts(old, given)
                   ? old
                   : given;
    if (update->kind == UPDATE_FRAGMENT)
        return with_fragment(flow, old, update);
    if (update->kind == UPDATE_COPY || (update->kind == UPDATE_ZERO_COPY && old->is_zero))
        return with_copy(flow, old, given);
    if (update->kind == UPDATE_KILL)
        return &lost;
    if (update->kind == UPDATE_ITERATION) {
        struct binding binding = *old;
        binding.may_be_stale = true;
        return is_bound(old) ? keep(flow, binding) : old;
    }
    if (given->slots[0]) {
        struct binding binding = without_slot(*old, given->slots[0]);
        return memcmp(binding.slots, old->slots, sizeof old->slots) == 0 ? old
                                                                         : keep(flow, binding);
    }
    /* A dbg.value of zero is taken for Numba's filler and ignored. But after LoopUnroll it may be
     * what constant folding made of one iteration's value. */
    return flow->variable->is_unrolled && old->version == given->version ? &lost : old;
}

/* Whether the source has an `x = 0` between the binding's point and `line`. In the IR, that zero
 * cannot be told from Numba's fillers. */
static bool may_be_zero(const struct flow *flow, const struct binding *binding, uint32_t line)
{
    FOR_EACH (assignment, &flow->variable->assignments)
        if (assignment->kind == PYTHON_ZERO && assignment->line <= line &&
            POINT_LINE(binding->point) <= assignment->line)
            return true;
    return false;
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
                   const struct part *part, const struct binding *sample, uint32_t line)
{
    FOR_EACH (from, &phi->block->predecessors) {
        const struct binding *out = out_of(flow, *from);
        const struct llvm_operand *incoming = llvm_incoming(phi, *from);
        if (!out)
            continue;
        const struct part *own = part_at(out, part->offset);
        if (!incoming || word_size(phi->type) != part->size)
            return false;
        struct slice slice = slice_of(incoming, word);
        if (!(own && slices_equal(slice, own->slice) && out->addend == sample->addend) &&
            !(is_zero(incoming) && !sample->addend && may_be_zero(flow, out, line)))
            return false;
    }
    return true;
}

static struct slice merge_part(const struct flow *flow, const struct llvm_block *block,
                               const struct part *part, const struct binding *sample, uint32_t line)
{
    bool is_same = true;
    FOR_EACH (from, &block->predecessors) {
        const struct binding *out = out_of(flow, *from);
        const struct part *own = out ? part_at(out, part->offset) : part;
        is_same &=
            own && slices_equal(own->slice, part->slice) && (!out || out->addend == sample->addend);
    }
    if (is_same)
        return part->slice;
    FOR_EACH_PHI (phi, flow->ir, block)
        for (uint32_t word = 0; word < word_count(phi->type) && word < PART_LIMIT; word++)
            if (merges(flow, phi, word, part, sample, line))
                return slice_of_value(phi, word);
    return (struct slice){0};
}

/* `sample` is the predecessor's binding with the most parts. A stack slot survives only if all
 * predecessors have it. */
static const struct binding *merge_different(struct flow *flow, const struct llvm_block *block,
                                             const struct binding *sample)
{
    struct binding merged = *sample;
    uint32_t line = sample->part_count ? POINT_LINE(join_point(flow->variable, block)) : 0;
    bool has_points = flow->rebuild->model->is_python || flow->variable->assignments.count;
    merged.point = has_points && sample->part_count ? POINT_BEFORE(line) : 0;
    merged.is_merged = true;
    merged.is_induction = merged.may_be_stale = false;
    FOR_EACH (from, &block->predecessors) {
        const struct binding *out = out_of(flow, *from);
        if (!out)
            continue;
        if (out->is_induction)
            return &lost;
        for (size_t i = 0; i < SLOT_LIMIT; i++) {
            bool is_shared = false;
            for (size_t j = 0; j < SLOT_LIMIT; j++)
                is_shared |= out->slots[j] == sample->slots[i];
            merged = is_shared ? merged : without_slot(merged, sample->slots[i]);
        }
        merged.is_zero &= out->is_zero;
        if ((*from)->rank < block->rank && out->point > merged.point && has_points)
            merged.point = out->point;
        if (out->evidence == EVIDENCE_INFERRED)
            merged.evidence = out->evidence;
    }
    struct part parts[PART_LIMIT];
    merged.part_count = 0;
    for (uint32_t i = 0; i < sample->part_count; i++) {
        struct part part = sample->parts[i];
        if ((part.slice = merge_part(flow, block, &part, sample, line ? line : UINT32_MAX)).kind !=
            SLICE_NONE)
            parts[merged.part_count++] = part;
    }
    if (merged.part_count && !(merged.parts = arena_copy(flow->rebuild->scratch, parts,
                                                         merged.part_count * sizeof *parts)))
        return &lost;
    return keep(flow, merged);
}

/* The meet over the predecessors reached so far; null if there is none. */
static const struct binding *merge(struct flow *flow, const struct llvm_block *block)
{
    const struct binding *first = NULL, *sample = NULL;
    bool are_same = true;
    FOR_EACH (from, &block->predecessors) {
        const struct binding *out = out_of(flow, *from);
        first = first ? first : out;
        are_same &= !out || are_equal(first, out);
        if (out && is_bound(out) && (!sample || out->part_count > sample->part_count))
            sample = out;
    }
    return are_same ? first : sample ? merge_different(flow, block, sample) : &lost;
}

static void add_span(struct flow *flow, uint32_t position, const struct binding *binding)
{
    struct variable *variable = flow->variable;
    struct span span = {position, is_bound(binding) ? binding : NULL, binding == &lost};
    const struct span *last = ARRAY_LAST(&variable->spans);
    if (last && last->position == position)
        variable->spans.count--;
    else if (last && last->binding == span.binding && last->is_lost == span.is_lost)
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
    bool is_ever_bound = is_bound(binding);
    if (is_recording)
        add_span(flow, block->begin, binding);
    for (size_t i = ARRAY_SEEK(&variable->updates, position, block->begin);
         i < variable->updates.count && variable->updates.items[i].position < block->end; i++) {
        binding = apply(flow, binding, &variable->updates.items[i]);
        is_ever_bound |= is_bound(binding);
        if (is_recording)
            add_span(flow, variable->updates.items[i].position + 1, binding);
    }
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
        if (rank >= count)
            continue;
        if (update->kind != UPDATE_ZERO && rank < begin)
            begin = loop_nests[rank].begin;
        if (rank >= last)
            ends = update->kind == UPDATE_ZERO || update->kind == UPDATE_ZERO_COPY ||
                   update->binding.is_induction;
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
    variable->window = find_window(flow);
    if (variable->window.begin >= variable->window.end)
        return;
    const struct llvm_block **blocks = flow->sorted;
    size_t count = variable->window.end - variable->window.begin;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = flow->ir->order.items[variable->window.begin + i];
        flow->blocks[blocks[i]->number] = (struct block_state){.is_pending = true};
    }
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < count; i++)
            if (flow->blocks[blocks[i]->number].is_pending)
                again |= visit(flow, blocks[i], variable->argument ? variable->argument : &unbound);
    }
    qsort(blocks, count, sizeof *blocks, compare_blocks);
    for (size_t i = 0; i < count; i++) {
        const struct binding *in = flow->blocks[blocks[i]->number].in;
        transfer(flow, blocks[i], in ? in : &lost, true);
    }
    coalesce_code(flow->rebuild, variable);
}

void bind_variables(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_function *ir = function->ir;
    struct flow flow = {.rebuild = rebuild,
                        .ir = ir,
                        .blocks = NEW_ARRAY(rebuild, struct block_state, ir->block_count),
                        .sorted = NEW_ARRAY(rebuild, const struct llvm_block *, ir->block_count)};
    for (size_t i = 0; i < function->variables.count && !has_failed(rebuild); i++) {
        flow.variable = function->variables.items[i];
        bind_variable(&flow);
    }
}

const struct span *span_at(const struct variable *variable, uint32_t position)
{
    static const struct span before, after = {.is_lost = true};
    uint32_t rank = block_at(variable, position)->rank;
    if (rank < variable->window.begin || rank >= variable->window.end)
        return rank < variable->window.begin ? &before : &after;
    size_t next = ARRAY_SEEK(&variable->spans, position, position + 1);
    return next ? &variable->spans.items[next - 1] : NULL;
}
