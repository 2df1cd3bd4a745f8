/* Stages: build each function's tree of scopes, and give each IR value its scope and line. There
 * are three kinds of evidence: the IR's metadata (instances.c), the traces of Numba's own inlining
 * (closures.c, closure-code.c), and those of callees without debug information (callees.c). */
#ifndef DWARF_REBUILD_SCOPES_H
#define DWARF_REBUILD_SCOPES_H

#include "dwarf/rebuild/code.h"
#include "dwarf/source/source.h"

/* Stands for a line of a scope that is executing, when it is not known which. */
#define UNKNOWN_LINE (UINT32_MAX / 4)

/* One concrete instance of a scope: a function, one inlined call of a function, or a block. Here a
 * closure is any function that Numba inlined before it made LLVM IR. */
struct instance {
    struct model_scope *scope;
    struct machine_function *function;
    struct instance *parent;
    struct model_scope **child_link; /* the end of the scope's list of children */
    uint32_t metadata;               /* its DISubprogram, or LLVM_NONE */
    uint32_t depth;
    bool is_shared; /* by several calls on one line, which the IR does not tell apart */
    const struct source *source;              /* null if it is missing or stale */
    const struct source_function *definition; /* likewise */

    struct instance *ir_scope; /* set only in a closure: the function that the IR takes it for */
    uint32_t first_line, body_line, last_line; /* of a closure; `body_line` may be 0 */
    bool is_guessed;                           /* like the last value that was given to it */
    /* For what LLVM inlined into a closure: the call of that closure that it belongs to, and a copy
     * for each other such call. */
    struct instance *closure_call, *next_copy;
    ARRAY(struct instance *) closures; /* of which this is the `ir_scope` */

    /* kept.h */
    bool is_kept;
    const char *records; /* an open metadata tuple; may be null */
    /* flow.h */
    ARRAY(struct instance *) callees;
    const struct line_entry *call;         /* where its caller's graph makes it; may be null */
    const struct index_range *node_points; /* by node of `definition`; null if not in the graph */
    ARRAY(struct line_entry) entries;      /* by line */
    /* variables.h */
    ARRAY(struct variable *) variables;
    /* lines.h */
    ARRAY(struct model_range) ranges;
    struct index_range code; /* has all its instructions and its children's */
};

/* Reads:    the `scope` and `inlinedAt` chains of each value's DILocation.
 * Produces: the function's `claimed` and `instances`; each value's `instance` and `line`. */
void find_instances(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the names of the function's versions, and the calls in the source.
 * Produces: an instance for each call of a closure. Its versions move there, under their own names.
 */
void find_closures(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    each value's line, and the dbg.value calls and stores of the closures' variables.
 * Produces: a closure's call as the `instance` of each value that belongs to it. */
void place_closures(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    the functions that the SPIR-V names, the calls in the source, and the values' names.
 * Produces: a note and an instance for each callee without debug information, with its values if
 *           they can be told apart. The second takes those that the first found no call of. */
void find_nodebug_callees(struct rebuild *rebuild, struct machine_function *function);
void note_other_callees(struct rebuild *rebuild, struct machine_function *function);
/* The first of those for one caller, whose `function` may be null. */
void find_callees_of(struct rebuild *rebuild, struct instance *caller);

/* Returns `parent` if it cannot add one. With a null parent, makes the function's own instance. */
struct instance *add_instance(struct rebuild *rebuild, struct machine_function *function,
                              struct instance *parent, struct model_scope scope);
/* The instance of a metadata scope, in the call at the DILocation `inlined_at` or in none. Adds it
 * if it is new. */
struct instance *instance_of(struct rebuild *rebuild, struct machine_function *function,
                             uint32_t scope, uint32_t inlined_at);
/* The DILocation itself, or for code inlined from a library's file, that of the user's call. */
uint32_t outside_library(struct rebuild *rebuild, uint32_t location);
/* Itself, or the function or inlined call around a block. */
const struct instance *function_of(const struct instance *instance);
/* The line that `outer` is on while `inner` is on `line`; 0 unless `outer` is or holds `inner`. It
 * is UNKNOWN_LINE if that is a call whose line is not known. */
uint32_t line_in(const struct instance *outer, const struct instance *inner, uint32_t line);
/* The same while a value executes; 0 also if that has no line. */
uint32_t value_line_in(const struct instance *outer, const struct llvm_value *value);

#endif
