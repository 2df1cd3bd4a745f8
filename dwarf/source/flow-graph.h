/* A control-flow graph of source code. A node's index is a point: the state just before that node.
 *
 * Nodes are numbered so that every stored edge goes forward. Each loop has one back edge, from its
 * latch to its header, which is implied. So each analysis is a single pass. */
#ifndef DWARF_SOURCE_FLOW_GRAPH_H
#define DWARF_SOURCE_FLOW_GRAPH_H

#include "base/array.h"

#define NO_POINT UINT32_MAX

ARRAY_STRUCT(points, uint32_t);

struct flow_loop {
    uint32_t header, latch;
    /* flow_analyse */
    uint32_t last; /* its last node: the latch, unless a `goto` makes loops overlap */
    struct flow_loop *parent;
    bool has_side_entry; /* a jump from outside lands past its header */
    bool has_side_exit;  /* a jump from its body leaves it, as `break` does */
};

/* A node's place in a tree of dominators. */
struct tree_place {
    uint32_t parent;
    uint32_t first, size; /* its subtree, in preorder */
};

struct flow_node {
    uint32_t line; /* may be 0 */
    struct points predecessors;
    /* flow_analyse */
    struct points successors;
    bool is_reachable;
    struct flow_loop *loop; /* the innermost; may be null */
    struct tree_place dominators, postdominators;
};

struct flow_graph {
    ARRAY(struct flow_node) nodes; /* the first is the entry, and the last the exit */
    ARRAY(struct flow_loop) loops; /* after flow_analyse, by header with outer ones first */
    /* flow_analyse: the headers, and the nodes that do not simply follow the one before them */
    struct points leaders;
};

/* Fills the fields that are marked so. Only `arena` tells whether memory ran out. */
void flow_analyse(struct flow_graph *graph, struct arena *arena);

/* Whether every path from the entry to `point` passes `other`. */
bool flow_dominates(const struct flow_graph *graph, uint32_t other, uint32_t point);
/* Whether every path from `point` passes `other`, within this iteration or after its loop. */
bool flow_postdominates(const struct flow_graph *graph, uint32_t other, uint32_t point);
/* The nearest point that dominates, or postdominates, both. One of them may be NO_POINT. */
uint32_t flow_common_dominator(const struct flow_graph *graph, uint32_t left, uint32_t right);
uint32_t flow_common_postdominator(const struct flow_graph *graph, uint32_t left, uint32_t right);

static inline bool flow_loop_holds(const struct flow_loop *loop, uint32_t point)
{
    return loop->header <= point && point <= loop->last;
}

/* The innermost loop that holds both points; may be null. */
struct flow_loop *flow_common_loop(const struct flow_graph *graph, uint32_t left, uint32_t right);

#endif
