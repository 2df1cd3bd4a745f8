/* Stage: finds what changes each variable's value, and which assignments each change stands for.
 * Reads:    the records, the stores to stack slots, the loops' iterations, and the assignments.
 * Produces: each variable's `updates` and `is_fully_recorded`. */
#ifndef DWARF_REBUILD_UPDATES_H
#define DWARF_REBUILD_UPDATES_H

#include "dwarf/rebuild/variables.h"

enum {
    SLOT_LIMIT = 3 /* stack slots that hold one value at once */
};

/* A variable's value: slices of IR values plus an addend, or the contents of stack slots. It may
 * have neither, and then only says which assignments the code has passed. */
struct binding {
    const struct definition_set *set; /* it is the value of whichever of these came last */
    uint32_t point;                   /* the latest at which it was assigned or merged */
    const struct part *parts;         /* ascending */
    uint32_t part_count;
    int64_t addend;
    const struct model_type *type;
    const struct version *slots[SLOT_LIMIT]; /* whose memory holds it; the first was written last */
    bool is_zero;                            /* its slots hold zero */
    enum evidence evidence;
};

enum update_kind {
    UPDATE_ITERATION, /* a binding from within `loop` is lost; this one takes effect before */
    UPDATE_BIND,      /* replaces the binding */
    UPDATE_IF_NEXT,   /* the same, but only if `assignment` is the next that the source makes */
    UPDATE_FRAGMENT,  /* replaces some of its parts */
    UPDATE_PART,      /* a store to some of its slot */
    UPDATE_COPY,      /* a store of the same value to one more slot */
    UPDATE_ZERO,      /* a zero that may be a filler: it only takes its slot from the binding */
    UPDATE_ZERO_COPY, /* the same, but a copy if the variable is zero */
    UPDATE_CHECK, /* stands for nothing known: the value is lost unless it is this one already */
};

/* It takes effect after the IR instruction at `position`. */
struct update {
    uint32_t position;
    enum update_kind kind;
    struct binding binding;
    const struct assignment *assignment; /* may be null */
    const struct flow_loop *loop;
    /* Its value is computed by what it stands for, once for each time that the source does that. So
     * it is right wherever a register has it, even before this update or after the next. */
    bool is_own;
    struct model_range fragment; /* of the variable's bytes */
};

void find_updates(struct rebuild *rebuild, struct machine_function *function);

/* Makes the update stand for an assignment, which may be null. */
void stand_for(const struct variable *variable, struct update *update,
               const struct assignment *assignment);
bool have_same_parts(const struct binding *left, const struct binding *right);

static inline bool has_value(const struct binding *binding)
{
    return binding->part_count || binding->slots[0] || binding->is_zero;
}

#endif
