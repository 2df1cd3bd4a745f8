/* Stages: make the source's variables out of the IR's, and in the end give them to the model. */
#ifndef DWARF_REBUILD_VARIABLES_H
#define DWARF_REBUILD_VARIABLES_H

#include "dwarf/rebuild/addresses.h"
#include "dwarf/rebuild/scopes.h"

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
    const char *suffix; /* such as `$1$2`; may be empty */
    uint32_t number;    /* the first in that */
    bool is_phi;        /* it merges other versions, and stands for no assignment */
    /* slots.h */
    bool is_in_memory;
    const struct model_variable *claimed; /* where IGC's DWARF says that it is, if that is safe */
    const struct llvm_operand *address;   /* failing that, its address in the IR; may be null */
    struct affine_address affine;         /* and that address evaluated */
    /* recovery.h */
    bool is_recovered;
};

/* A variable as the source has it, in one instance. */
struct variable {
    struct model_variable *model;
    struct instance *instance;
    uint32_t parameter; /* counted from 1; 0 for a local */
    ARRAY(struct version *) versions;
    ARRAY(struct python_assignment) assignments; /* by line; only lines without a Python source */
    /* arguments.h */
    const struct binding *argument; /* its value on entry; may be null */
    bool is_handle;                 /* such as `item`, which holds no data */
    /* recovery.h */
    uint16_t valid_bits; /* if not 0, only so many low bits of its computed values are right */
    /* updates.h */
    ARRAY(struct update) updates; /* ascending by position */
    bool is_unrolled;             /* one assignment is in the IR several times */
    bool *is_recorded;            /* by assignment: whether an update stands for it */
    /* bindings.h */
    struct index_range window;      /* ranks: it is unassigned before them, and lost after */
    ARRAY(struct span) spans;       /* ascending, for the blocks in that window */
    ARRAY(struct index_range) code; /* it is bound only within; ascending and disjoint */
    /* locations.h */
    bool is_reassigned;
};

/* Reads:    the dbg.value and dbg.declare calls, and each subprogram's retainedNodes.
 * Produces: the function's `versions`; each value's `version` and `assigned_to`. */
void find_versions(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the versions, and the parameters and assignments in the source.
 * Produces: the `variables` of the function and of each instance; each version's `is_phi`. */
void group_versions(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the versions' types.
 * Produces: for each variable, one type that holds them all. */
void describe_variables(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the located variables, and IGC's claims of arrays in local memory.
 * Produces: the variables of the model's scopes, with each closure's free variables. */
void publish_variables(struct rebuild *rebuild, struct machine_function *function);

/* Adds it if it is new. Null if memory ran out. */
struct variable *variable_named(struct rebuild *rebuild, struct instance *instance,
                                const char *name);

/* The basic block at a position in the variable's function. */
static inline const struct llvm_block *block_at(const struct variable *variable, uint32_t position)
{
    return variable->instance->function->ir->values[position].block;
}

/* Null if that line has none, or if there is no Python source. */
static inline const struct python_statement *statement_at(const struct variable *variable,
                                                          uint32_t line)
{
    return python_statement_at(variable->instance->source, line);
}

/* The first line of the statement that is on a line. */
uint32_t statement_line(const struct variable *variable, uint32_t line);
/* The index of the first assignment on that line or a later one. */
size_t seek_assignment(const struct variable *variable, uint32_t line);
/* The first assignment in the statement that is on a line; may be null. */
const struct python_assignment *assignment_at(const struct variable *variable, uint32_t line);

#endif
