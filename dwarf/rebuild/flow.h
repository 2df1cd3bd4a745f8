/* Stages: make one control-flow graph of all the source that a function of the code has, with each
 * inlined call in its place, and find what reaches each point of it. */
#ifndef DWARF_REBUILD_FLOW_H
#define DWARF_REBUILD_FLOW_H

#include "dwarf/rebuild/variables.h"

struct point_info {
    const struct instance *frame; /* the function or inlined call; may be null */
    struct index_range run;       /* the points around it that are on the same line of that frame */
};

/* A point at which control may come to a line. */
struct line_entry {
    uint32_t line, point;
};

struct line_entries {
    const struct line_entry *items; /* ascending by point */
    size_t count;
};

/* Reads:    each instance's `definition` and call line.
 * Produces: the function's `graph` and `points`; each instance's `node_points`, `entries` and
 *           `call`. */
void build_flow(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    that graph, the source's assignments, the lines of the variables' versions, and the
 *           early IR.
 * Produces: each variable's `assignments`, `reaching` and `escape`; each version's `assignment`, if
 *           its line tells. */
void find_assignments(struct rebuild *rebuild, struct machine_function *function);

/* For a line of a scope; none if the graph does not have it. All the lines of a call that has no
 * source come to the point of that call. */
struct line_entries entries_of(const struct instance *instance, uint32_t line);

/* Whether Numba declares the assignment's version on the lines of its statement. It declares the
 * result of a closure on that closure's `return`, and all its calls share their lines. */
bool is_declared_in_place(const struct variable *variable, const struct assignment *assignment);

/* Whether a version is yet to be told by its value which assignment it stands for. */
static inline bool may_be_assignment(const struct version *version)
{
    return !version->assignment && version->number < version->variable->assignments.count;
}

#endif
