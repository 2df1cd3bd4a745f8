#include "dwarf/rebuild/currency.h"

#include "dwarf/rebuild/flow.h"

enum {
    NEARBY = 8 /* bindings */
};

/* The step of reaching definitions at the instruction; null if the source does not tell. */
static const struct reaching_step *step_of(const struct variable *variable,
                                           const struct instruction *instruction,
                                           struct index_range *same)
{
    const struct reaching *reaching = &variable->reaching;
    uint32_t point = instruction->point;
    if (!variable->assignments.count)
        return NULL;
    if (point >= variable->escape) {
        narrow_range(same, variable->escape, NO_POINT);
        return NULL;
    }
    const struct reaching_step *step = reaching_step_at(reaching, point);
    narrow_range(same, step->point,
                 step == ARRAY_LAST(&reaching->steps) ? NO_POINT : step[1].point);
    narrow_range(same, 0, variable->escape);
    return step;
}

/* A debugger stops where a line starts, before it has had any effect. Past that, the line may have
 * made any of its assignments. */
static bool is_within_line(const struct variable *variable, const struct definition_set *set,
                           const struct instruction *instruction, const struct reaching_step *step)
{
    const struct reaching *reaching = &variable->reaching;
    uint32_t end = instruction->function->points.items[instruction->point].run.end;
    uint32_t only = reaching_only(reaching, set);
    if (instruction->starts_line || end > variable->escape)
        return false;
    if (only != NO_POINT && instruction->point <= reaching->definitions.items[only] &&
        reaching->definitions.items[only] < end)
        return true;
    while (step < ARRAY_LAST(&reaching->steps) && (++step)->point < end)
        if (sets_equal(set, step->set))
            return true;
    return false;
}

/* A parameter that nothing assigns is the same at any point, also at one that is not known. */
static bool is_unchanging(const struct variable *variable)
{
    return variable->assignments.count == 1 && variable->escape == NO_POINT &&
           variable->assignments.items->source->value.kind == ASSIGN_PARAMETER;
}

/* Without the graph, only the lines tell that a variable's one assignment is not still to come. */
static bool is_past_declaration(const struct variable *variable,
                                const struct instruction *instruction)
{
    uint32_t line = line_in(variable->instance, instruction->instance, instruction->line);
    return line > variable->model->line ||
           (line == variable->model->line && !instruction->starts_line);
}

bool is_current(const struct variable *variable, const struct binding *binding,
                const struct instruction *instruction, struct index_range *same)
{
    if (variable->is_fully_recorded && (binding->slots[0] || variable->parameter))
        return true;
    if (variable->is_fully_recorded) {
        *same = (struct index_range){0};
        return is_past_declaration(variable, instruction);
    }
    if (is_unchanging(variable))
        return sets_equal(binding->set, variable->reaching.single[0]);
    const struct reaching_step *step = step_of(variable, instruction, same);
    if (!step || !binding->set || set_has(binding->set, 0))
        return false;
    if (sets_equal(binding->set, step->set))
        return true;
    bool is_later = is_within_line(variable, binding->set, instruction, step);
    if (step != ARRAY_LAST(&variable->reaching.steps))
        narrow_range(same, 0, instruction->function->points.items[step[1].point - 1].run.begin);
    if (is_later)
        *same = (struct index_range){0};
    return is_later;
}

const struct binding *own_binding(const struct variable *variable,
                                  const struct instruction *instruction, struct index_range *same)
{
    const struct flow_graph *graph = variable->reaching.graph;
    const struct reaching_step *step =
        variable->own_bindings.count ? step_of(variable, instruction, same) : NULL;
    size_t end = step ? ARRAY_SEEK(&variable->own_bindings, point, instruction->point + 1) : 0;
    for (size_t i = end; i-- > 0 && end - i <= NEARBY;) {
        const struct binding *binding = &variable->own_bindings.items[i];
        if (!sets_equal(binding->set, step->set) || set_has(binding->set, 0))
            continue;
        const struct flow_node *node = &graph->nodes.items[binding->point];
        /* A later join may have the same set, and so may what follows its loop. */
        if (reaching_only(&variable->reaching, binding->set) == NO_POINT || node->loop)
            narrow_range(same, instruction->point, instruction->point + 1);
        if (flow_dominates(graph, binding->point, instruction->point) &&
            (!node->loop || flow_loop_holds(node->loop, instruction->point)))
            return binding;
    }
    return NULL;
}

const struct assignment *sole_assignment(const struct variable *variable,
                                         const struct instruction *instruction,
                                         struct index_range *same)
{
    if (is_unchanging(variable))
        return variable->assignments.items;
    const struct reaching_step *step = step_of(variable, instruction, same);
    uint32_t only = step ? reaching_only(&variable->reaching, step->set) : NO_POINT;
    return only == NO_POINT ? NULL : &variable->assignments.items[only];
}
