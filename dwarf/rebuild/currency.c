/* The tests behind is_current. They have no control-flow graph of the source: they work from line
 * numbers and Python's indentation, and each rules out one way in which the bound value may differ
 * from the source's. A case that none foresees passes as current. */
#include "dwarf/rebuild/currency.h"

#include "dwarf/rebuild/loops.h"

enum {
    NEARBY = 64 /* IR instructions, or assignments */
};

static bool encloses(const struct python_statement *statement, uint32_t line)
{
    return statement->line <= line && line <= statement->last_line;
}

/* Whether a walk up through the enclosing statements is still within the function. */
static bool is_inside(const struct python_statement *statement)
{
    return statement && statement->kind != PYTHON_DEF;
}

/* Whether control can flow from a statement to a later line without taking a back edge. */
static bool leads_to(const struct python_statement *from, uint32_t line)
{
    enum python_exit exit = PYTHON_NO_EXIT;
    for (const struct python_statement *outer = from->kind == PYTHON_ARM ? from : from->parent;
         is_inside(outer); outer = outer->parent) {
        if (encloses(outer, line))
            break;
        if (outer->head && line <= outer->head->chain_end && outer != from)
            return false;
        if (exit == PYTHON_NO_EXIT && outer->kind == PYTHON_ARM && outer != from)
            exit = outer->exit;
        if (outer->kind == PYTHON_LOOP && exit == PYTHON_LOOP_EXIT)
            return true;
    }
    return exit == PYTHON_NO_EXIT;
}

/* Whether every path to a later line passes the statement. With `do_loops_run`, each loop is
 * assumed to have at least one iteration. */
static bool dominates(const struct python_statement *statement, uint32_t line, bool do_loops_run)
{
    for (const struct python_statement *outer = statement ? statement->parent : NULL;
         is_inside(outer); outer = outer->parent)
        if ((outer->kind == PYTHON_ARM || !do_loops_run) && !encloses(outer, line))
            return false;
    return true;
}

/* The innermost loop that holds both lines; may be null. */
static const struct python_statement *common_loop(const struct variable *variable, uint32_t line,
                                                  uint32_t other)
{
    for (const struct python_statement *outer = statement_at(variable, line); is_inside(outer);
         outer = outer->parent)
        if (outer->kind == PYTHON_LOOP && encloses(outer, other))
            return outer;
    return NULL;
}

/* Whether the update stands for an assignment of the source. */
static bool assigns(const struct update *update)
{
    return update->kind != UPDATE_ZERO && update->kind != UPDATE_ITERATION;
}

/* Whether an assignment may execute between a point and a later line: one that stands between them,
 * or a later one in a loop around the line. With `trusts_loops`, a loop-carried assignment that the
 * IR records is left to the data-flow analysis, which has seen it arrive through a phi. */
static bool is_overwritten(const struct variable *variable, uint32_t point, uint32_t line,
                           bool trusts_loops)
{
    uint32_t from = POINT_LINE(point);
    const struct python_statement *start = statement_at(variable, from);
    uint32_t last = line;
    for (const struct python_statement *outer = statement_at(variable, line); is_inside(outer);
         outer = outer->parent)
        last = outer->kind == PYTHON_LOOP ? outer->last_line : last;
    for (size_t i = seek_assignment(variable, from + POINT_IS_AFTER(point));
         i < variable->assignments.count; i++) {
        const struct python_statement *statement = variable->assignments.items[i].statement;
        bool is_recorded = trusts_loops && variable->is_recorded[i];
        if (statement->line > last)
            break;
        const struct python_statement *loop = common_loop(variable, statement->line, from);
        if (statement->line < line) {
            bool is_carried = is_recorded && loop && !encloses(loop, line) &&
                              !POINT_IS_AFTER(point) && starts_loop(variable->instance, loop->line);
            if (!is_carried && leads_to(statement, line) &&
                (!start || !POINT_IS_AFTER(point) || leads_to(start, statement->line)))
                return true;
        } else if ((loop = common_loop(variable, line, statement->line)) && !encloses(loop, from) &&
                   !is_recorded) {
            return true;
        }
    }
    return false;
}

/* For an instruction whose line is above the binding's: whether it starts the next iteration of an
 * unrolled loop, rather than was sunk from earlier in the same iteration. */
static bool has_next_iteration(const struct variable *variable, uint32_t position)
{
    const struct llvm_block *block = block_at(variable, position);
    for (size_t i = ARRAY_SEEK(&variable->updates, position, position);
         variable->is_unrolled && i < variable->updates.count &&
         variable->updates.items[i].position < block->end;
         i++)
        if (variable->updates.items[i].kind == UPDATE_BIND)
            return true;
    return variable->is_unrolled && block->successors.count > 1;
}

/* Whether a value assigned at `point` is still the source's on an earlier line, which only a back
 * edge can reach. */
static bool survives_back_edge(const struct variable *variable, uint32_t point, uint32_t line,
                               uint32_t position)
{
    if (!variable->instance->source)
        return starts_loop(variable->instance, line);
    const struct python_statement *loop = common_loop(variable, line, POINT_LINE(point));
    if (!loop || (loop->line != line && !has_next_iteration(variable, position)))
        return false;
    for (size_t i = seek_assignment(variable, loop->line); i < variable->assignments.count; i++) {
        uint32_t own = variable->assignments.items[i].line;
        if (own > loop->last_line)
            break;
        if (POINT_IS_AFTER(point) && (own < line || POINT_AFTER(own) > point) &&
            (own < line || leads_to(statement_at(variable, POINT_LINE(point)), own)))
            return false;
    }
    return true;
}

/* Whether a new iteration of an unrolled loop starts between `begin` and the update, as shown by a
 * line that is not past the update's own. */
static bool starts_iteration(const struct variable *variable, uint32_t begin,
                             const struct update *update)
{
    const struct llvm_value *values = variable->instance->function->ir->values;
    for (uint32_t i = update->position; i-- > begin;) {
        uint32_t line = values[i].variable == LLVM_NONE
                            ? value_line_in(function_of(variable->instance), &values[i])
                            : 0;
        if ((line && line <= POINT_LINE(update->binding.point)) || update->position - i > NEARBY)
            return true;
    }
    return false;
}

/* Whether the instruction was moved above an assignment that the source makes before it:
 *     x = a + 1    # the dbg.value of x comes after ...
 *     y = b * 2    # ... this multiplication
 */
static bool is_hoisted(const struct variable *variable, const struct binding *binding,
                       uint32_t line, uint32_t position)
{
    const struct llvm_block *block = block_at(variable, position);
    for (size_t i = ARRAY_SEEK(&variable->updates, position, position);
         i < variable->updates.count && variable->updates.items[i].position < block->end; i++) {
        const struct update *update = &variable->updates.items[i];
        uint32_t point = update->binding.point;
        if (!assigns(update))
            continue;
        if (point >= POINT_BEFORE(line) || starts_loop(variable->instance, POINT_LINE(point)))
            return false;
        if (point == binding->point)
            return POINT_IS_AFTER(point) && variable->is_unrolled &&
                   !starts_iteration(variable, position, update);
        return point > binding->point && !variable->instance->source;
    }
    return false;
}

/* Whether the instruction is on a loop's header line, and assignments of the loop's body follow it
 * in its basic block. The increment and the exit test may be placed above those, while the source
 * runs them afterwards. */
static bool is_early_latch(const struct variable *variable, uint32_t line, uint32_t position)
{
    const struct python_statement *statement = statement_at(variable, line);
    const struct llvm_block *block = block_at(variable, position);
    for (size_t i = ARRAY_SEEK(&variable->updates, position, position);
         i < variable->updates.count && variable->updates.items[i].position < block->end; i++) {
        const struct update *update = &variable->updates.items[i];
        if (update->kind == UPDATE_KILL ||
            (assigns(update) && POINT_IS_AFTER(update->binding.point) &&
             update->binding.point > POINT_AFTER(line)))
            return statement ? statement->kind == PYTHON_LOOP
                             : is_in_loop(function_of(variable->instance), line, block);
    }
    return false;
}

/* A value from just before a loop has the same point as one from the loop's header. Inside the loop
 * it is stale, if the loop has an assignment that the IR does not record. */
static bool misses_loop(const struct variable *variable, const struct binding *binding,
                        uint32_t line)
{
    const struct python_statement *loop = statement_at(variable, POINT_LINE(binding->point));
    const struct llvm_value *value = binding->parts->slice.value;
    if (POINT_IS_AFTER(binding->point) || !loop || loop->kind != PYTHON_LOOP ||
        !encloses(loop, line) ||
        (value && is_in_loop(variable->instance, loop->line, value->block)))
        return false;
    for (size_t i = seek_assignment(variable, loop->line);
         i < seek_assignment(variable, loop->last_line + 1); i++)
        if (!variable->is_recorded[i])
            return true;
    return false;
}

bool is_current(const struct variable *variable, const struct binding *binding, uint32_t line,
                uint32_t position)
{
    uint32_t point = binding->point;
    if (variable->instance->is_shared)
        return false;
    if (line == UNKNOWN_LINE)
        return variable->assignments.count <= 1;
    line = statement_line(variable, line);
    if (is_hoisted(variable, binding, line, position) || is_early_latch(variable, line, position))
        return false;
    if (point == 0)
        return variable->assignments.count == 0;
    const struct python_statement *statement = statement_at(variable, POINT_LINE(point));
    if (binding->is_induction &&
        (!statement || line == statement->line || !encloses(statement, line)))
        return false;
    if (line < POINT_LINE(point))
        return binding == variable->argument || survives_back_edge(variable, point, line, position);
    if (binding->may_be_stale && line > POINT_LINE(point))
        return false;
    return (binding->is_merged || dominates(statement, line, true)) &&
           !is_overwritten(variable, point, line, true) && !misses_loop(variable, binding, line);
}

const struct python_assignment *recomputable_assignment(const struct variable *variable,
                                                        const struct span *span, uint32_t line)
{
    line = statement_line(variable, line);
    size_t end = line == UNKNOWN_LINE ? 0 : seek_assignment(variable, line);
    for (size_t i = end; i-- > 0 && end - i < NEARBY;) {
        const struct python_assignment *assignment = &variable->assignments.items[i];
        const struct python_statement *statement = assignment->statement;
        uint32_t point = POINT_AFTER(statement->line);
        /* If the IR has bound nothing since, no iteration of a loop has assigned it yet. */
        bool is_untouched =
            span && !span->is_lost && (!span->binding || span->binding->point <= point);
        if (statement->line < line && is_recomputable(assignment) &&
            (variable->instance->source || (is_untouched && variable->assignments.count == 1)) &&
            dominates(statement, line, false) &&
            !is_overwritten(variable, point, line, is_untouched && !variable->is_unrolled))
            return assignment;
    }
    return NULL;
}
