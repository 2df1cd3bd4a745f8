#include "dwarf/rebuild/points.h"

#include "dwarf/rebuild/records.h"
#include "dwarf/rebuild/slots.h"

struct placer {
    struct rebuild *rebuild;
    struct machine_function *function;
    const struct flow_graph *graph;
    const struct llvm_block *block;
    struct progress progress;
    const struct llvm_value *next_anchor; /* in the block, not before the value being placed */
    uint32_t iteration; /* counts up, to tell a record that comes again from its first time */
};

static struct index_range run_of(const struct placer *placer, uint32_t point)
{
    return placer->function->points.items[point].run;
}

static const struct flow_loop *loop_at(const struct placer *placer, uint32_t point)
{
    return point == NO_POINT ? NULL : placer->graph->nodes.items[point].loop;
}

static bool is_test(const struct llvm_value *value)
{
    return value->position + 1 == value->block->end && value->block->successors.count > 1;
}

static bool is_anchor(const struct llvm_value *value)
{
    const struct value_info *info = info_of(value);
    if (info->record)
        return info->record->assignment && !info->record->may_be_filler;
    /* Stores to private memory include Numba's fillers and copies. */
    return info->line && !info->is_guessed &&
           (is_test(value) || (value->opcode == LLVM_STORE && value->operand_count == 2 &&
                               value->operands[1].type.space != 0));
}

/* Of a line's entries, the first that is not behind; else the last. While the line goes on, that is
 * the one by which it was entered. */
static size_t next_entry(const struct placer *placer, struct line_entries entries)
{
    uint32_t point = placer->progress.point;
    size_t next = 0;
    while (point != NO_POINT && next < entries.count && entries.items[next].point <= point)
        next++;
    bool stays = next && entries.items[next - 1].point >= run_of(placer, point).begin;
    return next - (stays || next == entries.count);
}

static uint32_t anchor_point(const struct placer *placer, const struct llvm_value *anchor)
{
    const struct value_info *info = info_of(anchor);
    if (info->record)
        return info->record->assignment->point;
    struct line_entries entries = entries_of(info->instance, info->line);
    return entries.count ? entries.items[next_entry(placer, entries)].point : NO_POINT;
}

/* Whether a lane that is at `known` has been at `point`, or is sure to come there. */
static bool is_implied(const struct placer *placer, uint32_t point, uint32_t known)
{
    return known != NO_POINT && (flow_dominates(placer->graph, point, known) ||
                                 flow_postdominates(placer->graph, point, known));
}

/* Whether one of the ways on from the last branch's line is sure to come to the point. A loop's
 * guard is on its header's line, but what follows it before the loop was hoisted. */
static bool is_in_arm(const struct placer *placer, uint32_t point)
{
    struct index_range run = run_of(placer, placer->progress.point);
    const struct flow_loop *loop = loop_at(placer, point);
    if (is_intact(placer->function, loop) && !flow_loop_holds(loop, placer->progress.point))
        return false;
    for (uint32_t test = run.begin; test < run.end; test++)
        FOR_EACH (next, &placer->graph->nodes.items[test].successors)
            if (flow_postdominates(placer->graph, point, *next))
                return true;
    return false;
}

/* LICM and IGC's CodeSinking move what the last iteration computes to the loop's exit, where the
 * variables are as that iteration left them. */
static bool is_sunk_from_loop(const struct placer *placer, uint32_t point)
{
    const struct flow_loop *source = loop_at(placer, point);
    if (!is_intact(placer->function, source) ||
        point >= run_of(placer, placer->progress.point).begin)
        return false;
    const struct loop *loop = placer->function->block_loops[placer->block->number];
    while (loop && loop->source != source)
        loop = loop->parent;
    return !loop;
}

static bool is_visited(const struct placer *placer, uint32_t point, uint32_t next_anchor)
{
    const struct loop *loop = placer->function->block_loops[placer->block->number];
    if (loop && loop->source && !flow_loop_holds(loop->source, point))
        return false;
    if (placer->function->is_in_order || placer->progress.point == NO_POINT)
        return true;
    return !is_sunk_from_loop(placer, point) &&
           (is_implied(placer, point, placer->progress.point) ||
            is_implied(placer, point, next_anchor) ||
            (placer->progress.has_branched && is_in_arm(placer, point)));
}

/* Takes the next entry that is visited, or else the nearest one behind. */
static void choose_point(const struct placer *placer, struct value_info *info)
{
    struct line_entries entries = entries_of(info->instance, info->line);
    if (!entries.count)
        return;
    uint32_t anchor = placer->next_anchor ? anchor_point(placer, placer->next_anchor) : NO_POINT;
    size_t first = next_entry(placer, entries);
    for (size_t i = first; i < entries.count + first; i++) {
        info->point = entries.items[i < entries.count ? i : entries.count + first - 1 - i].point;
        if (is_visited(placer, info->point, anchor))
            return;
    }
    /* Code in order is not moved, so this was given to the wrong call of a closure. */
    info->point = placer->function->is_in_order ? NO_POINT : entries.items[first].point;
    info->is_moved = true;
}

static void end_iteration(struct placer *placer, const struct flow_loop *loop, uint32_t position)
{
    APPEND(placer->rebuild, &fate_of(placer->function, loop)->iterations, position);
    placer->iteration++;
}

/* Ends the loops that are not intact, around `from` but not around `to`. */
static void leave_loops(struct placer *placer, uint32_t from, uint32_t to, uint32_t position)
{
    for (const struct flow_loop *loop = loop_at(placer, from); loop && !flow_loop_holds(loop, to);
         loop = loop->parent)
        if (!is_intact(placer->function, loop))
            end_iteration(placer, loop, position);
}

/* In a loop that is not intact, only a step back in the source shows that an iteration begins. It
 * may be one of any such loop around. */
static void step_to(struct placer *placer, uint32_t point, uint32_t position, bool is_again)
{
    uint32_t last = placer->progress.last;
    placer->progress.last = point;
    if (last == NO_POINT || placer->function->is_in_order)
        return;
    leave_loops(placer, last, point, position);
    if (point >= run_of(placer, last).begin && !is_again)
        return;
    for (const struct flow_loop *loop = flow_common_loop(placer->graph, point, last);
         loop && !is_intact(placer->function, loop); loop = loop->parent) {
        end_iteration(placer, loop, position);
        placer->progress.point = point;
    }
}

static void pass_anchor(struct placer *placer, const struct llvm_value *value)
{
    struct value_info *info = info_of(value);
    if ((info->point = anchor_point(placer, value)) == NO_POINT)
        return;
    struct assignment *assignment = info->record ? info->record->assignment : NULL;
    step_to(placer, info->point, value->position,
            assignment && !info->record->is_fragment && assignment->iteration == placer->iteration);
    if (assignment)
        assignment->iteration = placer->iteration;
    info->is_anchor = true;
    placer->progress = (struct progress){info->point, info->point, info->point, is_test(value)};
}

/* A loop's increment may be hoisted above its body, so only a branch takes the source to a latch.
 */
static void pass_statement(struct placer *placer, const struct llvm_value *value)
{
    struct progress *progress = &placer->progress;
    uint32_t point = info_of(value)->point;
    const struct flow_loop *loop = loop_at(placer, point);
    if (loop && run_of(placer, point).end > loop->latch)
        return;
    step_to(placer, point, value->position, false);
    if (progress->point == NO_POINT || point >= run_of(placer, progress->point).end) {
        progress->has_branched &= progress->point != NO_POINT &&
                                  flow_postdominates(placer->graph, point, progress->point);
        progress->point = point;
    }
}

/* A version whose line did not tell stands for the assignment whose statement computes its value.
 */
static void pair_version(struct version *version, const struct llvm_value *value)
{
    if (!version || !version->variable || !value || !may_be_assignment(version))
        return;
    struct variable *variable = version->variable;
    uint32_t point = info_of(value)->point;
    size_t at = ARRAY_SEEK(&variable->assignments, point, point);
    struct assignment *assignment =
        at < variable->assignments.count ? &variable->assignments.items[at] : NULL;
    if (assignment && assignment->first_point <= point && !assignment->version &&
        !is_declared_in_place(variable, assignment) &&
        assignment->source->value.kind != ASSIGN_UNKNOWN) {
        version->assignment = assignment;
        assignment->version = version;
    }
}

static void place_record(struct placer *placer, const struct llvm_value *call)
{
    struct value_info *info = info_of(call);
    if (placer->rebuild->language->version_mark && !info->record->may_be_filler)
        pair_version(info->version, operand_value(call, 0));
    if (info->version->assignment)
        info->record->assignment = info->version->assignment;
    info->record->after = placer->progress.anchor;
    if (is_anchor(call))
        pass_anchor(placer, call);
}

static bool is_in_call(const struct placer *placer, const struct instance *call)
{
    const struct index_range *points = call->node_points;
    return points && points->begin <= placer->progress.point &&
           placer->progress.point < points[call->definition->graph.nodes.count - 1].end;
}

/* A guessed call of a closure is right if the source can have come to no other. */
static bool is_confirmed(const struct placer *placer, const struct instance *call)
{
    while (!call->ir_scope)
        call = call->parent;
    if (!call->call || placer->progress.point == NO_POINT)
        return false;
    if (is_in_call(placer, call))
        return true;
    FOR_EACH (other, &call->ir_scope->closures)
        if ((*other)->definition == call->definition &&
            (!(*other)->call ||
             is_visited(placer, (*other)->call->point, NO_POINT) != (*other == call)))
            return false;
    return true;
}

/* `last` is the value with a line that was placed before; may be null. */
static void place_value(struct placer *placer, const struct llvm_value *value,
                        const struct value_info *last)
{
    struct value_info *info = info_of(value);
    if (is_anchor(value)) {
        pass_anchor(placer, value);
    } else if (last && last->line == info->line && last->instance == info->instance) {
        info->point = last->point;
        info->is_moved = last->is_moved;
    } else {
        choose_point(placer, info);
        if (info->point != NO_POINT && !info->is_moved && !is_jump(value))
            pass_statement(placer, value);
    }
    if (value->opcode == LLVM_STORE && placer->rebuild->language->version_mark &&
        !is_zero(value->operands)) {
        struct version *version = slot_at(operand_value(value, 1));
        pair_version(version, slice_of(value->operands, 0).value);
        pair_version(version, value);
    }
}

static void join_paths(struct placer *placer, const struct llvm_block *block)
{
    const struct progress *ends = placer->function->progress;
    struct progress *joined = &placer->progress;
    size_t count = 0;
    *joined = (struct progress){NO_POINT, NO_POINT, NO_POINT, false};
    FOR_EACH (from, &block->predecessors) {
        const struct progress *end = &ends[(*from)->number];
        if ((*from)->rank >= block->rank)
            continue;
        joined->has_branched |= end->has_branched || (count++ && end->point != joined->point);
        joined->anchor = flow_common_dominator(placer->graph, joined->anchor, end->anchor);
        joined->point = flow_common_dominator(placer->graph, joined->point, end->point);
        if (joined->last == NO_POINT || (end->last != NO_POINT && end->last > joined->last))
            joined->last = end->last;
    }
    FOR_EACH (from, &block->predecessors)
        if ((*from)->rank < block->rank && count > 1 && !placer->function->is_in_order)
            leave_loops(placer, ends[(*from)->number].last, joined->last, (*from)->end - 1);
}

static void enter_block(struct placer *placer, const struct llvm_block *block)
{
    const struct loop *loop = loop_headed_by(placer->function, block);
    placer->block = block;
    placer->next_anchor = NULL;
    join_paths(placer, block);
    if (!loop || !loop->source)
        return;
    uint32_t header = loop->source->header;
    step_to(placer, header - 1, block->begin, false);
    placer->progress = (struct progress){header, header, header, true};
}

static void place_block(struct placer *placer, const struct llvm_block *block)
{
    const struct llvm_value *values = placer->function->ir->values;
    const struct value_info *last = NULL;
    uint32_t ahead = block->begin;
    enter_block(placer, block);
    FOR_EACH_IN_BLOCK (value, placer->function->ir, block) {
        struct value_info *info = info_of(value);
        info->is_guessed = info->is_guessed && !is_confirmed(placer, info->instance);
        while (ahead < block->end && (ahead < value->position || !is_anchor(&values[ahead])))
            ahead++;
        placer->next_anchor = ahead < block->end ? &values[ahead] : NULL;
        if (info->record) {
            place_record(placer, value);
            last = info->is_anchor ? NULL : last;
        } else if (info->line && !info->is_guessed && value->variable == LLVM_NONE &&
                   value->opcode != LLVM_PHI) {
            place_value(placer, value, last);
            last = info;
        }
    }
    placer->function->progress[block->number] = placer->progress;
}

void place_values(struct rebuild *rebuild, struct machine_function *function)
{
    struct placer placer = {rebuild, function, &function->graph, .iteration = 1};
    function->progress = NEW_ARRAY(rebuild, struct progress, function->ir->block_count);
    if (!function->progress || !has_source(function))
        return;
    FOR_EACH (block, &function->ir->order)
        place_block(&placer, *block);
    FOR_EACH (version, &function->versions)
        if ((*version)->variable && (*version)->variable->assignments.count)
            (*version)->is_phi = rebuild->language->version_mark && !(*version)->assignment;
}
