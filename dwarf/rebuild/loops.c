#include "dwarf/rebuild/loops.h"

#include "dwarf/rebuild/records.h"

const struct loop *loop_headed_by(const struct machine_function *function,
                                  const struct llvm_block *block)
{
    const struct loop *loop = function->block_loops[block->number];
    return loop && loop->header == block ? loop : NULL;
}

bool loop_holds(const struct machine_function *function, const struct loop *loop,
                const struct llvm_block *block)
{
    const struct loop *own = function->block_loops[block->number];
    while (own && own != loop)
        own = own->parent;
    return own;
}

static bool is_back_edge(const struct llvm_block *from, const struct llvm_block *to)
{
    return from->rank != LLVM_NONE && from->rank >= to->rank;
}

/* Walks back from the latches. The loops inside have been found already. */
static void add_loop(struct rebuild *rebuild, struct machine_function *function,
                     const struct llvm_block *header)
{
    ARRAY(const struct llvm_block *) pending = {0};
    FOR_EACH (from, &header->predecessors)
        if (is_back_edge(*from, header))
            APPEND(rebuild, &pending, *from);
    struct loop *loop =
        pending.count ? COPY(rebuild->scratch, struct loop, .header = header) : NULL;
    if (!loop || !APPEND(rebuild, &function->loops, loop))
        return;
    function->block_loops[header->number] = loop;
    while (pending.count) {
        const struct llvm_block *block = pending.items[--pending.count];
        widen_range(&function->loop_nests[header->rank], header->rank, block->rank + 1);
        struct loop *inner = function->block_loops[block->number];
        while (inner && inner->parent)
            inner = inner->parent;
        if (inner == loop)
            continue;
        if (inner)
            inner->parent = loop;
        else
            function->block_loops[block->number] = loop;
        FOR_EACH (from, &(inner ? inner->header : block)->predecessors)
            if (is_back_edge(*from, header))
                APPEND(rebuild, &pending, *from);
    }
}

/* Loops whose ranks overlap form one nest. */
static void join_loop_nests(struct machine_function *function)
{
    struct index_range *loop_nests = function->loop_nests;
    for (uint32_t begin = 0, end; begin < function->ir->order.count; begin = end) {
        end = begin + 1;
        for (uint32_t i = begin; i < end; i++)
            end = loop_nests[i].end > end ? loop_nests[i].end : end;
        for (uint32_t i = begin; i < end; i++)
            loop_nests[i] = (struct index_range){begin, end};
    }
}

/* The last entry of a loop's header line is its latch, and so is in that loop. */
static void note_points(const struct machine_function *function, const struct llvm_block *block)
{
    struct loop *loop = function->block_loops[block->number];
    const struct value_info *last = NULL;
    FOR_EACH_IN_BLOCK (value, function->ir, block) {
        const struct value_info *info = info_of(value);
        if (info->record && info->record->assignment && !info->record->may_be_filler)
            widen_range(&loop->points, info->record->assignment->point,
                        info->record->assignment->point + 1);
        bool is_test = value->position + 1 == block->end && block->successors.count > 1;
        if (!info->line || value->variable != LLVM_NONE || value->opcode == LLVM_PHI ||
            (!is_test && last && last->line == info->line && last->instance == info->instance))
            continue;
        last = info;
        struct line_entries entries = entries_of(info->instance, info->line);
        uint32_t point = entries.count ? entries.items[entries.count - 1].point : 0;
        if (point)
            widen_range(&loop->points, point, point + 1);
        if (point && is_test)
            widen_range(&loop->branches, point, point + 1);
    }
}

/* A loop is the innermost of the source that has all its branches. One that is all on one line,
 * and assigns no variable, belongs to something that the line calls. */
static void find_source(const struct machine_function *function, struct loop *loop)
{
    struct index_range own = loop->branches;
    if (loop->parent) {
        widen_range(&loop->parent->branches, own.begin, own.end);
        widen_range(&loop->parent->points, loop->points.begin, loop->points.end);
    }
    const struct flow_loop *source =
        own.begin < own.end ? flow_common_loop(&function->graph, own.begin, own.end - 1) : NULL;
    if (source && loop->points.begin + 1 < loop->points.end)
        loop->source = source;
}

static void join_family(struct rebuild *rebuild, struct machine_function *function,
                        struct loop *loop)
{
    bool is_split = loop->source && loop->parent && loop->parent->source == loop->source;
    loop->family = is_split ? loop->parent->family : loop;
    if (loop->source) {
        fate_of(function, loop->source)->loop_count++;
        fate_of(function, loop->source)->loop = loop;
    }
    FOR_EACH (from, &loop->header->predecessors)
        if (is_back_edge(*from, loop->header))
            APPEND(rebuild, &loop->family->latches, *from);
}

/* A loop around the assignment that the IR no longer has explains its copies. Failing that, any may
 * be the one. */
static void mark_repeated(struct machine_function *function, const struct assignment *assignment)
{
    const struct flow_loop *inner = function->graph.nodes.items[assignment->point].loop;
    for (const struct flow_loop *loop = inner; loop; loop = loop->parent)
        if (!fate_of(function, loop)->loop_count)
            return;
    for (const struct flow_loop *loop = inner; loop; loop = loop->parent)
        fate_of(function, loop)->is_repeated = true;
}

/* Whether an earlier record of the assignment has another value. Sinking an addition leaves one
 * with an addend as well as one without, so those are compared apart. */
static bool is_repeat(const struct llvm_value *call)
{
    const struct record *record = info_of(call)->record;
    struct assignment *assignment = record->assignment;
    if (record->addend) {
        assignment->first_addend =
            assignment->first_addend ? assignment->first_addend : record->addend;
        return assignment->first_addend != record->addend;
    }
    assignment->first_record = assignment->first_record ? assignment->first_record : call;
    return !slices_equal(slice_of(assignment->first_record->operands, 0),
                         slice_of(call->operands, 0));
}

static void find_repeats(struct machine_function *function)
{
    FOR_EACH_VALUE (call, function->ir) {
        const struct record *record = info_of(call)->record;
        if (record && record->assignment && !record->may_be_filler && !record->is_fragment &&
            record->is_understood && call->operands->kind != LLVM_UNKNOWN && is_repeat(call))
            mark_repeated(function, record->assignment);
    }
}

void find_loops(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_function *ir = function->ir;
    function->loop_nests = NEW_ARRAY(rebuild, struct index_range, ir->order.count + 1);
    function->block_loops = NEW_ARRAY(rebuild, struct loop *, ir->block_count);
    function->loop_fates = NEW_ARRAY(rebuild, struct loop_fate, function->graph.loops.count + 1);
    for (size_t rank = ir->order.count; rank-- > 0 && !has_failed(rebuild);)
        add_loop(rebuild, function, ir->order.items[rank]);
    if (has_failed(rebuild))
        return;
    join_loop_nests(function);
    FOR_EACH (block, &ir->order)
        if (function->block_loops[(*block)->number])
            note_points(function, *block);
    FOR_EACH (loop, &function->loops)
        find_source(function, *loop);
    for (size_t i = function->loops.count; i-- > 0;)
        join_family(rebuild, function, function->loops.items[i]);
    if (function->has_records)
        find_repeats(function);
}
