/* A source file as the readers of all languages give it: its functions, and for each a control-flow
 * graph with the assignments and calls at its nodes. Lines and columns count from 1.
 *
 * The readers take any text. Syntax that they do not know may assign every name in it. */
#ifndef DWARF_SOURCE_SOURCE_H
#define DWARF_SOURCE_SOURCE_H

#include "dwarf/source/flow-graph.h"

enum {
    /* Of statements, brackets and operators together. A function that nests deeper has no graph. */
    SOURCE_DEPTH_LIMIT = 200
};

enum assignment_kind {
    ASSIGN_COMPUTED,
    ASSIGN_PARAMETER,
    ASSIGN_INTEGER,   /* the constant `number`, perhaps through a cast that keeps it */
    ASSIGN_REAL,      /* the constant `real` */
    ASSIGN_SUM,       /* the variable `operand`, or if that is null an element, plus `number` */
    ASSIGN_GLOBAL_ID, /* a work item's index in dimension `number` */
    ASSIGN_LOCAL_ID,
    ASSIGN_RANGE,     /* a loop's counter, with the constant `step`, and maybe from `number` */
    ASSIGN_UNDEFINED, /* a declaration without a value, or `del` */
    ASSIGN_FUNCTION,  /* a `def`, a named lambda, a class or an import, which hold no data */
    ASSIGN_UNKNOWN,   /* unknown syntax, which may assign it */
    ASSIGN_ESCAPE,    /* its address is taken, so that anything may assign it from here on */
};

struct source_value {
    enum assignment_kind kind;
    int64_t number, step;
    double real;
    bool has_constant_start;
    bool is_arithmetic; /* it ends in `+`, `-` or a bitwise operator, or is augmented */
    const char *operand;
    int64_t last_number; /* with which its expression ends, as in `(i << 2) & 255`; or 0 */
    /* Of the operator that is evaluated last, which is where Clang locates the result; or 0. */
    uint32_t line, column;
};

struct source_assignment {
    const char *name;               /* null if it may be any variable */
    uint32_t declared_line;         /* in a language with declarations; else 0 */
    uint32_t node;                  /* after which it holds; no other assignment has this node */
    uint32_t first_node;            /* of its statement, or of a compound statement's header */
    uint32_t first_line, last_line; /* likewise */
    bool is_declaration;
    bool is_partial;  /* of a member or an element */
    bool is_indirect; /* as in `name[i] = ` or `*name = `, which leave a pointer as it is */
    struct source_value value;
};

struct source_call {
    const char *name; /* the last part, in `module.name(...)` */
    bool is_method;   /* it has such parts */
    uint32_t line, node;
    uint32_t block; /* rises wherever control may branch or join */
};

struct source_function {
    const char *name;
    const char *called_as; /* the same, but for a lambda */
    uint32_t first_line;   /* of its first decorator, or of its header */
    uint32_t line;         /* of `def`, or of its name */
    uint32_t body_line;    /* in Python: of its first statement that is no docstring */
    uint32_t last_line;
    struct source_function *parent;
    bool is_always_inlined; /* a decorator says inline="always" */
    bool is_decorated;
    bool has_debug; /* a decorator says debug=True */
    bool is_unread; /* it nests too deeply, or `#if` cuts through it: its graph is false */
    ARRAY(const char *) parameters;
    ARRAY(const char *) nonlocals; /* and globals */
    ARRAY(const char *) escaped;   /* names that a closure may assign where no call shows it */
    ARRAY(const char *) names; /* in a nested function: all that its body mentions, with repeats */
    ARRAY(struct source_assignment) assignments; /* by node; the parameters come first */
    ARRAY(struct source_call) calls;             /* by node */
    ARRAY(const char *) locals;                  /* the names that hold data; sorted */
    struct flow_graph graph;                     /* not analysed */
};

struct source_line {
    const char *text;    /* up to its line break, without indentation */
    uint32_t first_line; /* of the statement or header that it is part of; 0 if there is none */
    bool is_nested;      /* that is inside a compound statement of its function */
    bool has_jump;       /* it has a loop's header, a break, a continue, a return or a raise */
};

struct source {
    ARRAY(struct source_line) lines;           /* for Python; the first is line 1 */
    ARRAY(struct source_function *) functions; /* in the order of the text */
    ARRAY(const char *) imports; /* the first name after each `import` or `from` at the top */
};

/* Each fills a zeroed `source`, which points into `text`. Only `arena` tells whether memory ran
 * out. */
void python_read(const char *text, struct arena *arena, struct source *source);
void c_read(const char *text, struct arena *arena, struct source *source);

/* Null if `source` is null, or has no statement on that line. */
const struct source_line *source_line_at(const struct source *source, uint32_t line);
/* The innermost function whose decorators, header or body are on that line; may be null. */
const struct source_function *source_function_at(const struct source *source, uint32_t line);
/* The function of that name whose decorators or header are on that line; may be null. */
const struct source_function *source_find_function(const struct source *source, const char *name,
                                                   uint32_t line);
/* Whether the name is one of its parameters, or is given data in it. */
bool source_is_local(const struct source_function *function, const char *name);
bool source_is_nonlocal(const struct source_function *function, const char *name);

#endif
