#include "dwarf/rebuild/flow.h"

/* An inlined call, at the node of its caller's graph that makes it. */
struct site {
    uint32_t node;
    struct instance *callee;
};

struct splicer {
    struct rebuild *rebuild;
    struct machine_function *function;
};

static uint32_t add_point(struct splicer *splicer, const struct instance *frame, uint32_t line,
                          struct points from)
{
    struct machine_function *function = splicer->function;
    APPEND(splicer->rebuild, &function->graph.nodes, {.line = line, .predecessors = from});
    APPEND(splicer->rebuild, &function->points, {.frame = frame});
    return function->graph.nodes.count - 1;
}

static struct points just(struct splicer *splicer, uint32_t point)
{
    struct points points = {0};
    APPEND(splicer->rebuild, &points, point);
    return points;
}

static bool has_usable_source(const struct instance *instance)
{
    return instance->definition && !instance->definition->is_unread && !instance->is_shared;
}

/* The first call on the line that has the callee's name and is not taken; failing that, as for a
 * call under another name, the line's first node. */
static uint32_t find_call(const struct source_function *caller, const struct instance *callee,
                          bool *is_taken)
{
    const char *name = callee->definition ? callee->definition->called_as : callee->scope->name;
    uint32_t line = callee->scope->call_line;
    FOR_EACH (call, &caller->calls) {
        if (call->line == line && !is_taken[call->node] && strcmp(call->name, name) == 0) {
            is_taken[call->node] = true;
            return call->node;
        }
    }
    FOR_EACH (node, &caller->graph.nodes)
        if (line && node->line == line)
            return node - caller->graph.nodes.items;
    return NO_POINT;
}

ARRAY_STRUCT(sites, struct site);

static struct sites find_sites(struct splicer *splicer, const struct instance *caller)
{
    struct sites sites = {0};
    bool *is_taken = NEW_ARRAY(splicer->rebuild, bool, caller->definition->graph.nodes.count);
    for (size_t i = 0; is_taken && i < caller->callees.count; i++)
        APPEND(splicer->rebuild, &sites,
               {find_call(caller->definition, caller->callees.items[i], is_taken),
                caller->callees.items[i]});
    ARRAY_SORT_BY(&sites, node);
    return sites;
}

static uint32_t splice(struct splicer *splicer, struct instance *frame, uint32_t from);

/* Gives the point at which the caller goes on. */
static uint32_t splice_call(struct splicer *splicer, struct instance *callee, uint32_t point)
{
    struct machine_function *function = splicer->function;
    const struct instance *caller = function->points.items[point].frame;
    uint32_t line = function->graph.nodes.items[point].line;
    callee->call = COPY(splicer->rebuild->scratch, struct line_entry, line, point);
    return has_usable_source(callee)
               ? add_point(splicer, caller, line, just(splicer, splice(splicer, callee, point)))
               : point;
}

/* Copies the graph of a frame's source to follow a point, and gives its exit. */
static uint32_t splice(struct splicer *splicer, struct instance *frame, uint32_t from)
{
    struct rebuild *rebuild = splicer->rebuild;
    const struct flow_graph *own = &frame->definition->graph;
    struct index_range *places = NEW_ARRAY(rebuild, struct index_range, own->nodes.count);
    struct sites sites = find_sites(splicer, frame);
    for (uint32_t i = 0, site = 0; i < own->nodes.count; i++) {
        struct points before = i ? (struct points){0} : just(splicer, from);
        FOR_EACH (node, &own->nodes.items[i].predecessors)
            APPEND(rebuild, &before, places ? places[*node].end - 1 : 0);
        uint32_t first = add_point(splicer, frame, own->nodes.items[i].line, before), last = first;
        for (; site < sites.count && sites.items[site].node == i && !has_failed(rebuild); site++)
            last = splice_call(splicer, sites.items[site].callee, last);
        if (has_failed(rebuild))
            return 0;
        places[i] = (struct index_range){first, last + 1};
    }
    FOR_EACH (loop, &own->loops)
        APPEND(rebuild, &splicer->function->graph.loops,
               {.header = places[loop->header].begin, .latch = places[loop->latch].end - 1});
    frame->node_points = places;
    return splicer->function->graph.nodes.count - 1;
}

static bool are_alike(const struct machine_function *function, uint32_t left, uint32_t right)
{
    return function->points.items[left].frame == function->points.items[right].frame &&
           function->graph.nodes.items[left].line == function->graph.nodes.items[right].line;
}

static bool is_entry(const struct machine_function *function, uint32_t point)
{
    const struct flow_node *node = &function->graph.nodes.items[point];
    if (node->loop && (node->loop->header == point || node->loop->latch == point))
        return true;
    FOR_EACH (from, &node->predecessors)
        if (!are_alike(function, *from, point))
            return true;
    return false;
}

static void index_lines(struct rebuild *rebuild, struct machine_function *function)
{
    uint32_t count = function->graph.nodes.count;
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && are_alike(function, begin, end))
            end++;
        for (uint32_t point = begin; point < end; point++) {
            struct point_info *info = &function->points.items[point];
            uint32_t line = function->graph.nodes.items[point].line;
            info->run = (struct index_range){begin, end};
            if (line && is_entry(function, point))
                APPEND(rebuild, &((struct instance *)info->frame)->entries, {line, point});
        }
    }
    FOR_EACH (instance, &function->instances)
        ARRAY_SORT_BY(&(*instance)->entries, line);
}

/* A function with source that is called from one without starts a part of the graph of its own. */
void build_flow(struct rebuild *rebuild, struct machine_function *function)
{
    struct splicer splicer = {rebuild, function};
    FOR_EACH (instance, &function->instances)
        if ((*instance)->parent && (*instance)->scope->kind == MODEL_SCOPE_INLINED)
            APPEND(rebuild, &((struct instance *)function_of((*instance)->parent))->callees,
                   *instance);
    struct points exits = just(&splicer, add_point(&splicer, NULL, 0, (struct points){0}));
    FOR_EACH (each, &function->instances) {
        struct instance *instance = *each;
        if (has_usable_source(instance) && !has_failed(rebuild) &&
            (!instance->parent || !function_of(instance->parent)->definition))
            APPEND(rebuild, &exits, splice(&splicer, instance, 0));
    }
    add_point(&splicer, NULL, 0, exits);
    flow_analyse(&function->graph, rebuild->scratch);
    if (!has_failed(rebuild))
        index_lines(rebuild, function);
}

struct line_entries entries_of(const struct instance *instance, uint32_t line)
{
    for (; instance && !instance->node_points; instance = instance->parent) {
        if (instance->call)
            return (struct line_entries){instance->call, 1};
        line = instance->scope->kind == MODEL_SCOPE_BLOCK ? line : 0;
    }
    if (!instance || !instance->entries.count)
        return (struct line_entries){0};
    size_t first = ARRAY_SEEK(&instance->entries, line, line), end = first;
    while (end < instance->entries.count && instance->entries.items[end].line == line)
        end++;
    return (struct line_entries){instance->entries.items + first, end - first};
}
