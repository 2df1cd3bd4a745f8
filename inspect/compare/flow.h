/* Where each instruction's operands come from. That is what tells a renamed register from another
 * value: `a[i] = x` and `a[i] = y` differ in nothing but a register. */
#ifndef INSPECT_COMPARE_FLOW_H
#define INSPECT_COMPARE_FLOW_H

#include "inspect/compare/form.h"

/* Writers that are no instruction. */
enum {
    FLOW_INPUT = -1,
    FLOW_UNKNOWN = -2
};

struct origin {
    int32_t writer;
    uint16_t part; /* the byte of what that wrote; for an input, the cell */
    bool is_address;
};

struct flow_node {
    struct form form;
    const struct origin *origins;
    size_t origin_count;
    uint64_t value; /* a hash of the instruction and of all that leads to it, with no registers */
    int32_t target; /* the instruction that a branch goes to; FLOW_UNKNOWN for the others */
    uint32_t branches_before;
    /* It works out an address, or a scalar, from no loaded value, as code does to find a variable's
     * slot in the frame. */
    bool may_find_slot;
    bool is_loaded, feeds_data, feeds_address;
};

/* One build of a kernel. */
struct flow {
    const struct model *model;
    const struct kernel_listing *listing;
    uint32_t payload_end;    /* code before this offset loads the inputs; may be 0 */
    bool has_moved_inputs;   /* the other build has them in other registers */
    struct flow_node *nodes; /* one for each instruction */
    size_t count;
};

/* Fills `nodes` and `count` from `arena`. False if memory ran out. */
bool flow_trace(struct flow *flow, struct arena *arena);

#endif
