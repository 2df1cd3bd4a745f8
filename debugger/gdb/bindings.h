/* Python expressions that GDB holds on to: in a condition, a display, a watchpoint or a dprintf.
 *
 * GDB gets `py3("a[i, 1] > 0")` in place of the text. That is a macro, which drops its argument and
 * reads an address of the binding's own. The stub evaluates the expression when that is read. */
#ifndef DEBUGGER_GDB_BINDINGS_H
#define DEBUGGER_GDB_BINDINGS_H

#include "debugger/core/expression/expression.h"

struct binding {
    /* As the user wrote it. */
    const char *text;
    /* If not NULL, the function whose frame it is about. Else the innermost that knows its names.
     */
    const char *function;
    bool is_condition;
    /* It is for a "%s", so C's strings are read as such. */
    bool is_string;
    enum meaning meaning;
    /* Of what GDB reads; DTYPE_NONE for the value's text. */
    enum dtype dtype;
    /* If not NULL, the C that the macro stands for, in place of a read. */
    const char *replacement;

    /* These two are the table's. */
    struct expression *expression;
    struct buffer value;
};

/* A zeroed struct is empty. */
struct bindings {
    ARRAY(struct binding) all;
    /* What is at ADDRESS_RESULT. */
    struct buffer result;
    /* What "print" is about to show. */
    struct buffer printed;
    struct arena arena;
};

void bindings_deinit(struct bindings *bindings);

/* The binding that is like `wanted`, which is added if need be. NULL if its text cannot be parsed
 * and it has no replacement, or if there is no room. It is good until the next call. */
const struct binding *bindings_get(struct bindings *bindings, const struct binding *wanted);
/* Appends the command that defines its macro, and returns the text that calls that. */
const char *bindings_define(const struct bindings *bindings, const struct binding *binding,
                            struct buffer *commands, struct arena *arena);
/* Puts the user's texts back in place of all such calls. */
void bindings_unwrap(const char *text, struct buffer *plain);

/* The C for the numbers of that dtype and shape at an address. `layout` may be NULL. */
const char *bindings_lvalue(enum dtype dtype, const struct array_layout *layout, uint64_t address,
                            struct arena *arena);
/* Puts a value at ADDRESS_RESULT, and returns the C for it. One that GDB could not hold as numbers
 * is kept as `text`. */
const char *bindings_set_result(struct bindings *bindings, const struct object *object,
                                const char *text, struct arena *arena);

/* What a work item reads at an address from ADDRESS_RESULT on; `execution` is NULL for the host. A
 * condition that fails holds, and `note` says why. */
struct span bindings_find(struct bindings *bindings, const struct execution *execution,
                          struct lane lane, uint64_t address, struct buffer *note);
/* The expression of the condition at that address, or NULL. */
struct expression *bindings_condition_at(const struct bindings *bindings, uint64_t address);

#endif
