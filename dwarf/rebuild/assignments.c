/* Gives each variable its assignments in the function's graph, and their reaching definitions. */
#include "dwarf/rebuild/early-ir.h"
#include "dwarf/rebuild/flow.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

ARRAY_STRUCT(variables, struct variable *);

static void add_assignment(struct rebuild *rebuild, struct variable *variable,
                           const struct instance *frame, const struct source_assignment *source)
{
    const struct model_type *type =
        variable->versions.count ? model_strip_type(variable->versions.items[0]->type) : NULL;
    if (source->is_indirect && type && type->kind == MODEL_TYPE_POINTER)
        return;
    if (!frame->node_points) {
        variable->escape = 0;
        return;
    }
    uint32_t point = frame->node_points[source->node].end - 1;
    if (source->value.kind != ASSIGN_ESCAPE) {
        APPEND(
            rebuild, &variable->assignments,
            {source, frame, point, frame->node_points[source->first_node].begin, .version = NULL});
        return;
    }
    for (const struct flow_loop *loop = frame->function->graph.nodes.items[point].loop;
         loop && loop->header > frame->node_points->begin; loop = loop->parent)
        point = loop->header;
    variable->escape = point < variable->escape ? point : variable->escape;
}

/* For a language in which an assignment makes a variable, of its function or of one around it. */
static void add_by_name(struct rebuild *rebuild, struct instance *frame)
{
    FOR_EACH (source, &frame->definition->assignments) {
        struct instance *owner = owner_of(frame, source->name);
        struct variable *variable = owner ? find_variable(rebuild, owner, source->name) : NULL;
        if (variable && function_of(owner)->node_points)
            add_assignment(rebuild, variable, frame, source);
    }
    FOR_EACH (name, &frame->definition->escaped) {
        struct variable *variable = find_variable(rebuild, frame, *name);
        if (variable)
            variable->escape = 0;
    }
}

static int compare_declarations(const void *left, const void *right)
{
    const struct model_variable *a = (*(struct variable *const *)left)->model;
    const struct model_variable *b = (*(struct variable *const *)right)->model;
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->name, b->name);
}

/* Among variables that are sorted so; may be null. */
static struct variable **find_declared(struct variables variables, const char *name, uint32_t line)
{
    struct model_variable model = {.name = name, .line = line};
    const struct variable *key = &(struct variable){.model = &model};
    return name ? bsearch(&key, variables.items, variables.count, sizeof key, compare_declarations)
                : NULL;
}

static bool is_sure_store(const struct assignment *assignment)
{
    enum assignment_kind kind = assignment->source->value.kind;
    return kind != ASSIGN_UNDEFINED && kind != ASSIGN_UNKNOWN;
}

static bool is_assigned_on(const struct variable *variable, uint32_t line)
{
    FOR_EACH (assignment, &variable->assignments)
        if (is_sure_store(assignment) && assignment->source->first_line <= line &&
            line <= assignment->source->last_line)
            return true;
    return false;
}

/* A macro from a header or a build option may assign a variable that the source does not even name
 * there. But the early IR has a dbg.value for each store, apart from those for its phis. A variable
 * escapes if it has more of them than assignments, or one on a line that has none. So does a number
 * that is left in memory there, though the source did not seem to take its address. */
static void find_unseen_stores(struct rebuild *rebuild, const struct instance *frame,
                               struct variables variables)
{
    const struct llvm_module *module = early_module(rebuild);
    const struct llvm_function *early =
        early_definition(rebuild, frame->scope->name, frame->scope->line);
    size_t *stores = early ? NEW_ARRAY(rebuild, size_t, variables.count) : NULL;
    if (!stores)
        return;
    FOR_EACH_VALUE (call, early) {
        if (call->variable == LLVM_NONE || strstr(call->detail, "DW_OP_LLVM_fragment"))
            continue;
        const struct llvm_value *value = operand_value(call, 0);
        struct variable **found = find_declared(
            variables, metadata_string(module, call->variable, "name", rebuild->scratch),
            metadata_number(module, call->variable, "line"));
        if (!found || (value && value->opcode == LLVM_PHI && value->block == call->block))
            continue;
        if (call->opcode == LLVM_DEBUG_DECLARE) {
            if ((*found)->escape == NO_POINT && is_scalar((*found)->versions.items[0]->type))
                (*found)->escape = 0;
            continue;
        }
        stores[found - variables.items]++;
        uint32_t line = value == call - 1 ? metadata_number(module, value->location, "line") : 0;
        if (line && !is_assigned_on(*found, line))
            (*found)->escape = 0;
    }
    for (size_t i = 0; i < variables.count; i++) {
        size_t count = 0;
        FOR_EACH (assignment, &variables.items[i]->assignments)
            count += is_sure_store(assignment);
        if (stores[i] > count)
            variables.items[i]->escape = 0;
    }
}

/* For a language with declarations. Two of one name on one line cannot be told apart. */
static void add_by_declaration(struct rebuild *rebuild, struct instance *frame,
                               struct variables variables)
{
    ARRAY_SORT(&variables, compare_declarations);
    FOR_EACH (source, &frame->definition->assignments) {
        if (!source->name) {
            FOR_EACH (variable, &variables)
                if ((*variable)->assignments.count)
                    add_assignment(rebuild, *variable, frame, source);
            continue;
        }
        struct variable **found = find_declared(variables, source->name, source->declared_line);
        if (found && source->is_declaration && (*found)->assignments.count)
            (*found)->escape = 0;
        else if (found)
            add_assignment(rebuild, *found, frame, source);
    }
    find_unseen_stores(rebuild, frame, variables);
}

static void add_declared(struct rebuild *rebuild, struct machine_function *function)
{
    struct variables *by_frame = NEW_ARRAY(rebuild, struct variables, function->graph.nodes.count);
    FOR_EACH (variable, &function->variables) {
        const struct instance *frame = function_of((*variable)->instance);
        if (frame->node_points && by_frame)
            APPEND(rebuild, &by_frame[frame->node_points->begin], *variable);
    }
    FOR_EACH (frame, &function->instances)
        if (by_frame && (*frame)->node_points && by_frame[(*frame)->node_points->begin].count)
            add_by_declaration(rebuild, *frame, by_frame[(*frame)->node_points->begin]);
}

bool is_declared_in_place(const struct variable *variable, const struct assignment *assignment)
{
    const struct point_info *points = variable->instance->function->points.items;
    for (uint32_t point = assignment->first_point; point < assignment->point; point++)
        if (points[point].frame != assignment->frame && points[point].frame->ir_scope)
            return false;
    return assignment->frame == variable->instance &&
           assignment->source->value.kind != ASSIGN_UNKNOWN &&
           assignment->source->value.kind != ASSIGN_UNDEFINED;
}

static int compare_versions(const void *left, const void *right)
{
    const struct version *a = *(struct version *const *)left, *b = *(struct version *const *)right;
    return a->line != b->line ? COMPARE(a->line, b->line) : strverscmp(a->suffix, b->suffix);
}

/* Numba declares a version on the line that assigns it. A phi's is on the line of something else,
 * often of an earlier version, but its number is higher than those of the assignments. */
static void pair_versions(struct rebuild *rebuild, struct variable *variable)
{
    size_t count = variable->versions.count;
    struct version **sorted =
        count ? arena_copy(rebuild->scratch, variable->versions.items, count * sizeof *sorted)
              : NULL;
    if (!sorted)
        return;
    qsort(sorted, count, sizeof *sorted, compare_versions);
    size_t next = 0;
    FOR_EACH (assignment, &variable->assignments) {
        if (!is_declared_in_place(variable, assignment))
            continue;
        while (next < count && sorted[next]->line < assignment->source->first_line)
            next++;
        struct version *best = NULL;
        for (size_t i = next; i < count && sorted[i]->line <= assignment->source->last_line; i++)
            if (may_be_assignment(sorted[i]) &&
                (!best || strverscmp(sorted[i]->suffix, best->suffix) < 0))
                best = sorted[i];
        if (best) {
            best->assignment = assignment;
            assignment->version = best;
        }
    }
}

static void analyse(struct rebuild *rebuild, struct variable *variable)
{
    const struct instance *frame = function_of(variable->instance);
    if (!variable->assignments.count)
        return;
    ARRAY_SORT_BY(&variable->assignments, point);
    variable->reaching.graph = &frame->function->graph;
    FOR_EACH (assignment, &variable->assignments)
        APPEND(rebuild, &variable->reaching.definitions, assignment->point);
    uint32_t end = frame->node_points[frame->definition->graph.nodes.count - 1].end;
    if (!reaching_find(&variable->reaching, end, rebuild->scratch))
        variable->assignments.count = 0;
    else if (rebuild->language->version_mark)
        pair_versions(rebuild, variable);
}

void find_assignments(struct rebuild *rebuild, struct machine_function *function)
{
    if (rebuild->language->is_declared)
        add_declared(rebuild, function);
    FOR_EACH (instance, &function->instances)
        if ((*instance)->definition && !rebuild->language->is_declared)
            add_by_name(rebuild, *instance);
    FOR_EACH (variable, &function->variables)
        analyse(rebuild, *variable);
}
