#include "dwarf/rebuild/meanings.h"

enum {
    NEARBY = 256, /* IR instructions, or points */
    TREE_DEPTH = 6,
};

/* The point of the first anchor after a value, if no branch comes before it; else NO_POINT. */
static uint32_t next_anchor(const struct llvm_value *value)
{
    for (int i = 0; i < NEARBY && (value = next_value(value)); i++)
        if (info_of(value)->is_anchor)
            return info_of(value)->point;
    return NO_POINT;
}

/* The points at which the paths into a join were last seen. */
struct paths {
    uint32_t split, meeting, furthest;
};

static struct paths paths_into(const struct machine_function *function,
                               const struct llvm_block *block)
{
    struct paths paths = {NO_POINT, NO_POINT, 0};
    FOR_EACH (from, &block->predecessors) {
        if ((*from)->rank == LLVM_NONE)
            continue;
        uint32_t point = function->progress[(*from)->number].anchor;
        if (point == NO_POINT)
            return (struct paths){NO_POINT, NO_POINT, 0};
        paths.split = flow_common_dominator(&function->graph, paths.split, point);
        paths.meeting = flow_common_postdominator(&function->graph, paths.meeting, point);
        paths.furthest = point > paths.furthest ? point : paths.furthest;
    }
    return paths;
}

/* SimplifyCFG turns a phi into a `select` with the line of the branch. On a loop's line that may be
 * the result of any number of iterations. */
static struct paths paths_of_select(const struct machine_function *function, uint32_t point)
{
    struct index_range run = function->points.items[point].run;
    bool has_test = false, has_loop = false;
    for (uint32_t i = run.begin; i < run.end; i++) {
        const struct flow_node *node = &function->graph.nodes.items[i];
        has_test |= node->successors.count > 1;
        has_loop |= node->loop && (node->loop->header == i || node->loop->latch == i);
    }
    point = has_test && !has_loop ? point : NO_POINT;
    return (struct paths){point, point, point};
}

/* The first point past those paths that all of them come to, and that the variable changes before.
 * With a `continue` or a `return` in an arm, the code may join earlier than that. */
static uint32_t join_of(const struct llvm_value *call, struct paths paths)
{
    const struct machine_function *function = info_of(call)->function;
    const struct reaching *reaching = &info_of(call)->record->variable->reaching;
    const struct definition_set *before = reaching_at(reaching, paths.split);
    uint32_t join = paths.meeting, line_end = function->points.items[paths.furthest].run.end;
    for (int i = 0; i < NEARBY && join < line_end; i++) {
        const struct flow_node *node = &function->graph.nodes.items[join];
        if (join > paths.furthest && node->predecessors.count > 1 &&
            !sets_equal(reaching_at(reaching, join), before))
            break;
        join = node->postdominators.parent;
    }
    uint32_t next = next_anchor(call);
    const struct definition_set *set = reaching_at(reaching, join);
    return join <= paths.furthest || sets_equal(set, before) ||
                   reaching_only(reaching, set) != NO_POINT || (next >= line_end && next < join)
               ? NO_POINT
               : join;
}

uint32_t find_join(const struct llvm_value *call)
{
    const struct machine_function *function = info_of(call)->function;
    const struct record *record = info_of(call)->record;
    const struct llvm_value *value = operand_value(call, 0);
    if (!value || !record->is_first || record->addend)
        return NO_POINT;
    /* IGC splits a 64-bit phi or `select` in two, and puts the halves together again. */
    const struct llvm_value *word = slice_of(call->operands, 0).value;
    if (word && (word->opcode == LLVM_PHI ? word->block == call->block : value_is(word, "select")))
        value = word;
    const struct loop *loop = loop_headed_by(function, call->block);
    struct paths paths = {NO_POINT, NO_POINT, 0};
    /* A phi with one predecessor, as LCSSA makes, joins nothing. */
    if (value->block != call->block || (value->opcode == LLVM_PHI && value->operand_count <= 2))
        return NO_POINT;
    if (value->opcode == LLVM_PHI && loop)
        return is_intact(function, loop->source) &&
                       reaching_is_carried(&record->variable->reaching, loop->source)
                   ? loop->source->header
                   : NO_POINT;
    if (value->opcode == LLVM_PHI)
        paths = paths_into(function, value->block);
    else if (info_of(value)->point != NO_POINT)
        paths = paths_of_select(function, info_of(value)->point);
    return paths.split == NO_POINT ? NO_POINT : join_of(call, paths);
}

bool assigns_constant(const struct assignment *assignment, const struct llvm_operand *operand)
{
    const struct source_value *value = &assignment->source->value;
    if (operand->kind != LLVM_NUMBER ||
        (value->kind != ASSIGN_INTEGER && value->kind != ASSIGN_REAL))
        return false;
    double real = value->kind == ASSIGN_REAL ? value->real : (double)value->number;
    uint64_t bits = value->number;
    if (operand->type.class == LLVM_FLOAT && operand->type.bits == 32)
        memcpy(&bits, &(float){(float)real}, sizeof(float));
    else if (operand->type.class == LLVM_FLOAT || value->kind == ASSIGN_REAL)
        memcpy(&bits, &real, sizeof real);
    return operand->type.bits - 1U < 64 && (bits ^ operand->bits) << (64 - operand->type.bits) == 0;
}

static bool is_element(const struct assignment *assignment, const struct llvm_operand *operand)
{
    const struct llvm_value *word = slice_of(operand, 0).value;
    uint32_t point = value_is(word, "load") ? info_of(word)->point : NO_POINT;
    return point != NO_POINT && point <= assignment->point &&
           info_of(word)->function->points.items[point].run.end > assignment->first_point;
}

bool assigns_sum(const struct assignment *assignment, const struct llvm_value *call)
{
    const struct source_value *sum = &assignment->source->value;
    const struct llvm_value *value = operand_value(call, 0);
    if (!value || sum->kind != ASSIGN_SUM || sum->number != info_of(call)->record->addend)
        return false;
    const struct version *holder = info_of(value)->assigned_to;
    return sum->operand ? holder && holder->variable &&
                              strcmp(holder->variable->model->name, sum->operand) == 0
                        : is_element(assignment, call->operands);
}

bool is_sum_of(const struct assignment *assignment, const struct llvm_value *call)
{
    const struct source_value *sum = &assignment->source->value;
    const struct llvm_value *add = slice_of(call->operands, 0).value;
    return sum->kind == ASSIGN_SUM && !sum->operand && value_is(add, "add") &&
           add->operand_count == 2 && add->operands[1].kind == LLVM_NUMBER &&
           (uint32_t)add->operands[1].bits == (uint32_t)sum->number &&
           is_element(assignment, add->operands);
}

bool may_be_bypassed(const struct assignment *assignment, const struct llvm_value *call)
{
    const struct llvm_value *value = slice_of(call->operands, 0).value;
    if (!value || !assignment->source->value.is_arithmetic ||
        call->operands->type.class != LLVM_INTEGER)
        return false;
    if (narrow_operand(value) && operand_value(value, 0))
        value = operand_value(value, 0);
    uint32_t point = info_of(value)->point;
    bool is_own = point != NO_POINT && point <= assignment->point &&
                  info_of(call)->function->points.items[point].run.end > assignment->first_point;
    return value->opcode == LLVM_ARGUMENT || value_is(value, "load") ||
           (!is_own && (!info_of(call)->record->is_first ||
                        (value != operand_value(call, 0) && info_of(value)->assigned_to)));
}

static bool is_constant_shift(const struct llvm_value *value)
{
    return (value_is(value, "shl") || value_is(value, "lshr")) && value->operand_count == 2 &&
           value->operands[1].kind == LLVM_NUMBER;
}

static bool is_shift_tree(const struct llvm_operand *operand, int depth)
{
    const struct llvm_value *value = slice_of(operand, 0).value;
    if (!value || is_constant_shift(value))
        return value || operand->kind == LLVM_NUMBER;
    return depth < TREE_DEPTH && value->operand_count == 2 &&
           (value_is(value, "and") || value_is(value, "or") || value_is(value, "xor")) &&
           is_shift_tree(value->operands, depth + 1) &&
           is_shift_tree(value->operands + 1, depth + 1);
}

bool may_be_shifted(const struct assignment *assignment, const struct llvm_value *call)
{
    const struct llvm_value *value = slice_of(call->operands, 0).value;
    if (!value || !is_shift_tree(call->operands, 0))
        return false;
    uint32_t number = assignment->source->value.last_number, own = value->operands[1].bits;
    if (value->operands[1].kind != LLVM_NUMBER)
        return true;
    if (is_constant_shift(value))
        return own >= 32 || (own != number && 1U << own != number);
    /* A mask may have lost low bits that the shift clears anyway. */
    return value_is(value, "and") ? (own & ~number) || own <= number / 2 : own != number;
}

static bool may_have_made(const struct assignment *assignment, const struct llvm_value *call)
{
    enum assignment_kind kind = assignment->source->value.kind;
    if (kind == ASSIGN_INTEGER || kind == ASSIGN_REAL)
        return assigns_constant(assignment, call->operands) || info_of(call)->record->is_fragment;
    return kind != ASSIGN_UNDEFINED || call->operands->kind == LLVM_UNKNOWN;
}

/* Whether a lane that is at both ends passes the point. Otherwise a record there may be a join's.
 */
static bool is_straight(const struct machine_function *function, uint32_t first, uint32_t point,
                        uint32_t last)
{
    return flow_postdominates(&function->graph, point, first) ||
           flow_dominates(&function->graph, point, last);
}

/* The only assignment between the anchors around the call. */
static struct assignment *find_between(const struct llvm_value *call)
{
    const struct machine_function *function = info_of(call)->function;
    const struct record *record = info_of(call)->record;
    struct variable *variable = record->variable;
    uint32_t first = record->after == NO_POINT ? 0 : record->after, last = next_anchor(call);
    last = last == NO_POINT ? function->graph.nodes.count - 1 : last;
    /* A test on the line of an unrolled loop may come after its first iteration. */
    const struct flow_loop *ahead =
        function->graph.nodes.items[function->points.items[last].run.end - 1].loop;
    if (last < first || (ahead && !is_intact(function, ahead)))
        return NULL;
    struct assignment *found = NULL;
    for (size_t i = ARRAY_SEEK(&variable->assignments, point, first);
         i < variable->assignments.count; i++) {
        struct assignment *assignment = &variable->assignments.items[i];
        if (assignment->point >= function->points.items[last].run.end)
            break;
        if (!may_have_made(assignment, call) ||
            (assignment->point == first && assignment->first_record && !record->is_fragment))
            continue;
        if (found)
            return NULL;
        found = assignment;
    }
    if (!found || found->source->value.kind == ASSIGN_UNKNOWN)
        return NULL;
    for (const struct flow_loop *loop = function->graph.nodes.items[found->point].loop; loop;
         loop = loop->parent)
        if (!is_intact(function, loop))
            return NULL;
    return is_straight(function, first, found->point, last) ? found : NULL;
}

/* The only assignment that the source says gives the record's constant or sum. */
static struct assignment *find_by_value(const struct llvm_value *call)
{
    struct assignment *found = NULL;
    FOR_EACH (assignment, &info_of(call)->record->variable->assignments) {
        if (!assigns_constant(assignment, call->operands) && !assigns_sum(assignment, call))
            continue;
        if (found)
            return NULL;
        found = assignment;
    }
    return found;
}

struct assignment *find_assignment(const struct llvm_value *call)
{
    const struct record *record = info_of(call)->record;
    struct variable *variable = record->variable;
    struct assignment *first = variable->assignments.items;
    const struct llvm_value *value = operand_value(call, 0);
    if (record->is_repeat)
        return NULL;
    if (variable->assignments.count == 1 ||
        (first->source->value.kind == ASSIGN_PARAMETER && value && value->opcode == LLVM_ARGUMENT &&
         record->is_first && !record->addend))
        return first;
    struct assignment *found = find_between(call);
    return found || record->is_fragment ? found : find_by_value(call);
}

struct assignment *find_stored(const struct variable *variable, const struct llvm_value *store)
{
    uint32_t point = info_of(store)->point;
    if (point == NO_POINT)
        return NULL;
    struct index_range run = variable->instance->function->points.items[point].run;
    size_t at = ARRAY_SEEK(&variable->assignments, point, run.begin);
    return ARRAY_SEEK(&variable->assignments, point, run.end) == at + 1
               ? &variable->assignments.items[at]
               : NULL;
}
