/* Stages: make the source's variables out of the IR's, and in the end give them to the model. */
#ifndef DWARF_REBUILD_VARIABLES_H
#define DWARF_REBUILD_VARIABLES_H

#include "dwarf/rebuild/addresses.h"
#include "dwarf/rebuild/scopes.h"
#include "dwarf/source/reaching.h"

/* One DILocalVariable in one instance. Numba's SSA form has one for each assignment and each phi of
 * a variable: `acc`, `acc$1` and so on. Clang has one for the whole variable. */
struct version {
    const char *name;
    uint32_t metadata, line;
    struct version *next_of_metadata; /* the same node in another instance */
    struct instance *declared_in;     /* as the IR has it */
    struct instance *instance;        /* the same, or the closure that it belongs to */
    struct variable *variable;        /* null for a temporary */
    const struct model_type *type;
    const char *suffix;  /* such as `$1$2`; may be empty */
    uint32_t number;     /* the first in that */
    bool is_phi;         /* it merges other versions, and stands for no assignment */
    bool has_other_type; /* whose values the variable's type cannot show */
    /* flow.h, points.h */
    struct assignment *assignment; /* that it stands for; may be null */
    /* slots.h */
    bool is_in_memory;
    const struct model_variable *claimed; /* where IGC's DWARF says that it is, if that is safe */
    const struct llvm_operand *address;   /* failing that, its address in the IR; may be null */
    struct affine_address affine;         /* and that address evaluated */
    /* recovery.h */
    bool is_recovered;
};

/* One of the source's assignments, in one instance. */
struct assignment {
    const struct source_assignment *source;
    const struct instance *frame;  /* which is a closure's for a nonlocal name */
    uint32_t point, first_point;   /* after which it holds; and where its statement starts */
    const struct version *version; /* may be null */
    const struct llvm_value *first_record; /* loops.h; may be null */
    int64_t first_addend;                  /* the same, among its records that have one */
    uint32_t iteration;                    /* points.h: in which it was last recorded */
};

/* A variable as the source has it, in one instance. */
struct variable {
    struct model_variable *model;
    struct instance *instance;
    uint32_t parameter; /* counted from 1; 0 for a local */
    ARRAY(struct version *) versions;
    /* flow.h */
    ARRAY(struct assignment) assignments; /* by point; none unless the graph has its function */
    struct reaching reaching;             /* of those */
    uint32_t escape; /* the point from which anything may assign it; else NO_POINT */
    /* arguments.h */
    const struct binding *argument; /* its value on entry; may be null */
    bool is_handle;                 /* such as `item`, which holds no data */
    /* updates.h */
    ARRAY(struct update) updates;       /* ascending by position */
    ARRAY(struct binding) own_bindings; /* of the updates that are `is_own`, by point */
    bool is_fully_recorded;             /* any binding of it stands for all that reaches it */
    bool has_false_bits;
    /* bindings.h */
    ARRAY(struct span) spans;       /* ascending */
    ARRAY(struct index_range) code; /* it is bound only within; ascending and disjoint */
};

/* Reads:    the dbg.value and dbg.declare calls, and each subprogram's retainedNodes.
 * Produces: the function's `versions`; each value's `version` and `assigned_to`. */
void find_versions(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the versions, and the parameters and assignments in the source.
 * Produces: the `variables` of the function and of each instance; each version's `is_phi`, as
 *           far as the IR alone tells. */
void group_versions(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the versions' types.
 * Produces: for each variable, one type that holds them all if there is one; each version's
 *           `has_other_type`. */
void describe_variables(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the located variables, and IGC's claims of arrays in local memory.
 * Produces: the variables of the model's scopes, with each closure's free variables. */
void publish_variables(struct rebuild *rebuild, struct machine_function *function);

/* Adds it if it is new. Null if memory ran out. */
struct variable *variable_named(struct rebuild *rebuild, struct instance *instance,
                                const char *name);

/* May be null. */
struct variable *find_variable(const struct rebuild *rebuild, struct instance *instance,
                               const char *name);
/* The frame whose variable an assignment in `frame` sets, which for a nonlocal name is one around
 * it; may be null. */
struct instance *owner_of(struct instance *frame, const char *name);

/* The basic block at a position in the variable's function. */
static inline const struct llvm_block *block_at(const struct variable *variable, uint32_t position)
{
    return variable->instance->function->ir->values[position].block;
}

#endif
