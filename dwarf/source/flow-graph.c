#include "dwarf/source/flow-graph.h"

static int compare_loops(const void *left, const void *right)
{
    const struct flow_loop *a = left, *b = right;
    return a->header != b->header ? COMPARE(a->header, b->header) : COMPARE(b->latch, a->latch);
}

/* A backward `goto` out of a loop makes two loops overlap. The one that starts first is then taken
 * to hold all of the other. */
static void nest_loops(struct flow_graph *graph)
{
    ARRAY_SORT(&graph->loops, compare_loops);
    struct flow_loop *open = NULL;
    FOR_EACH (loop, &graph->loops) {
        while (open && open->last < loop->header)
            open = open->parent;
        loop->parent = open;
        loop->last = loop->latch;
        for (; open && open->last < loop->last; open = open->parent)
            open->last = loop->last;
        open = loop;
    }
    open = NULL;
    for (uint32_t point = 0, next = 0; point < graph->nodes.count; point++) {
        while (open && open->last < point)
            open = open->parent;
        while (next < graph->loops.count && graph->loops.items[next].header == point)
            open = &graph->loops.items[next++];
        graph->nodes.items[point].loop = open;
    }
}

static void link_node(struct flow_graph *graph, uint32_t point, struct arena *arena)
{
    struct flow_node *node = &graph->nodes.items[point];
    node->is_reachable = point == 0;
    FOR_EACH (from, &node->predecessors) {
        node->is_reachable |= graph->nodes.items[*from].is_reachable;
        ARRAY_APPEND(arena, &graph->nodes.items[*from].successors, point);
        for (struct flow_loop *loop = node->loop; loop && *from < loop->header; loop = loop->parent)
            loop->has_side_entry |= point != loop->header;
        const struct flow_node *source = &graph->nodes.items[*from];
        for (struct flow_loop *loop = source->loop; loop && point > loop->last; loop = loop->parent)
            loop->has_side_exit |= source->line != graph->nodes.items[loop->header].line;
    }
    /* Code that only a back edge leads to. */
    for (const struct flow_loop *loop = node->loop; loop && !node->is_reachable;
         loop = loop->parent)
        node->is_reachable = loop->header == point && point && node->predecessors.count == 0;
    if (node->predecessors.count != 1 || node->predecessors.items[0] + 1 != point ||
        (node->loop && node->loop->header == point))
        ARRAY_APPEND(arena, &graph->leaders, point);
}

static struct tree_place *place_of(const struct flow_graph *graph, uint32_t point, bool is_post)
{
    struct flow_node *node = &graph->nodes.items[point];
    return is_post ? &node->postdominators : &node->dominators;
}

/* The nearest common ancestor. In either tree, a parent is nearer to the root's end of the graph.
 */
static uint32_t meet(const struct flow_graph *graph, uint32_t left, uint32_t right, bool is_post)
{
    if (left == NO_POINT || right == NO_POINT)
        return left == NO_POINT ? right : left;
    while (left != right) {
        uint32_t *deeper = (left > right) != is_post ? &left : &right;
        *deeper = place_of(graph, *deeper, is_post)->parent;
    }
    return left;
}

/* Numbers a tree in preorder, so that a test for an ancestor is two comparisons. */
static void number_tree(struct flow_graph *graph, bool is_post)
{
    uint32_t last = graph->nodes.count - 1;
    for (uint32_t i = last + 1; i-- > 0;) {
        struct tree_place *place = place_of(graph, is_post ? last - i : i, is_post);
        place->size++;
        if (i == 0)
            break;
        struct tree_place *parent = place_of(graph, place->parent, is_post);
        place->first = parent->size + 1;
        parent->size += place->size;
    }
    for (uint32_t i = 1; i <= last; i++) {
        struct tree_place *place = place_of(graph, is_post ? last - i : i, is_post);
        place->first += place_of(graph, place->parent, is_post)->first;
    }
}

static void find_dominators(struct flow_graph *graph)
{
    FOR_EACH (node, &graph->nodes) {
        uint32_t parent = NO_POINT;
        /* From the last, so that the many ways out of a long function are not each walked whole. */
        for (size_t i = node->predecessors.count; i-- > 0;)
            if (graph->nodes.items[node->predecessors.items[i]].is_reachable)
                parent = meet(graph, parent, node->predecessors.items[i], false);
        node->dominators.parent = parent == NO_POINT ? 0 : parent;
    }
    number_tree(graph, false);
}

/* Where all the ways out of a loop meet, which is what follows its latch. */
static uint32_t after_loop(const struct flow_graph *graph, const struct flow_loop *loop)
{
    uint32_t after = NO_POINT;
    for (uint32_t point = loop->header; point <= loop->last; point++)
        FOR_EACH (next, &graph->nodes.items[point].successors)
            if (*next > loop->last)
                after = meet(graph, after, *next, true);
    return after;
}

static void find_postdominators(struct flow_graph *graph)
{
    uint32_t exit = graph->nodes.count - 1;
    for (uint32_t point = exit + 1; point-- > 0;) {
        struct flow_node *node = &graph->nodes.items[point];
        uint32_t parent = NO_POINT;
        if (node->loop && node->loop->latch == point)
            parent = after_loop(graph, node->loop);
        FOR_EACH (next, &node->successors)
            parent = meet(graph, parent, *next, true);
        node->postdominators.parent = parent == NO_POINT ? exit : parent;
    }
    number_tree(graph, true);
}

void flow_analyse(struct flow_graph *graph, struct arena *arena)
{
    if (graph->nodes.count == 0 || arena->failed)
        return;
    nest_loops(graph);
    for (uint32_t point = 0; point < graph->nodes.count; point++)
        link_node(graph, point, arena);
    find_dominators(graph);
    find_postdominators(graph);
}

static bool is_ancestor(const struct tree_place *ancestor, const struct tree_place *place)
{
    return place->first - ancestor->first < ancestor->size;
}

bool flow_dominates(const struct flow_graph *graph, uint32_t other, uint32_t point)
{
    return is_ancestor(place_of(graph, other, false), place_of(graph, point, false));
}

bool flow_postdominates(const struct flow_graph *graph, uint32_t other, uint32_t point)
{
    return is_ancestor(place_of(graph, other, true), place_of(graph, point, true));
}

uint32_t flow_common_dominator(const struct flow_graph *graph, uint32_t left, uint32_t right)
{
    return meet(graph, left, right, false);
}

uint32_t flow_common_postdominator(const struct flow_graph *graph, uint32_t left, uint32_t right)
{
    return meet(graph, left, right, true);
}

struct flow_loop *flow_common_loop(const struct flow_graph *graph, uint32_t left, uint32_t right)
{
    struct flow_loop *loop = graph->nodes.items[left].loop;
    while (loop && !flow_loop_holds(loop, right))
        loop = loop->parent;
    return loop;
}
