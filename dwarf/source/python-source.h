/* The outline of a Python source file: its statements, its functions, and in each function the
 * assignments and calls. Lines count from 1. */
#ifndef DWARF_SOURCE_PYTHON_SOURCE_H
#define DWARF_SOURCE_PYTHON_SOURCE_H

#include <stdint.h>

#include "base/array.h"

enum {
    PYTHON_DEPTH_LIMIT = 100 /* of indentation, as in Python itself */
};

enum python_statement_kind {
    PYTHON_SIMPLE,
    PYTHON_ARM, /* if, elif or else */
    PYTHON_LOOP,
    PYTHON_DEF,
    PYTHON_OTHER_BLOCK,
};

enum python_exit {
    PYTHON_NO_EXIT,
    PYTHON_LOOP_EXIT, /* break or continue */
    PYTHON_RETURN,    /* or raise */
};

/* One logical line. */
struct python_statement {
    enum python_statement_kind kind;
    uint32_t line;
    uint32_t last_line;                    /* with all that is indented below it */
    const struct python_statement *parent; /* null at the top of the file */
    struct python_statement *head;         /* for an arm, the `if` of its chain */
    uint32_t chain_end;                    /* in that `if`: the last line of its last arm */
    bool is_jump;                          /* it has a break, a continue, a return or a raise */
    enum python_exit exit;                 /* how its indented statements end */
    struct python_function *function;      /* whose body it is in; may be null */
};

enum python_value_kind {
    PYTHON_COMPUTED,
    PYTHON_ZERO,      /* 0, 0.0, False, or a cast of one such as float32(0) */
    PYTHON_GLOBAL_ID, /* of dimension `number` */
    PYTHON_LOCAL_ID,
    PYTHON_RANGE, /* the counter of a loop with the constant `step` */
};

struct python_assignment {
    const char *name;
    const struct python_statement *statement;
    uint32_t line; /* that statement's first */
    enum python_value_kind kind;
    int64_t number; /* for a range, its start */
    int64_t step;
    bool has_constant_start;
};

struct python_call {
    const char *name; /* the last part, in `module.name(...)` */
    bool is_method;   /* it has such parts */
    uint32_t line;
    uint32_t block; /* rises wherever control may branch or join */
};

struct python_function {
    const char *name;
    const char *called_as; /* the same, but for a lambda */
    uint32_t first_line;   /* of its first decorator, or of `def` */
    uint32_t body_line;
    const struct python_statement *statement;
    struct python_function *parent;
    bool is_always_inlined; /* a decorator says inline="always" */
    bool is_decorated;
    bool has_debug; /* a decorator says debug=True */
    ARRAY(const char *) parameters;
    ARRAY(const char *) nonlocals;
    ARRAY(const char *) names; /* in a nested function: all that its body mentions, with repeats */
    ARRAY(struct python_assignment) assignments; /* in the order of the text */
    ARRAY(struct python_call) calls;             /* in the order in which they are made */
};

struct python_line {
    const char *text;                         /* up to its line break, without indentation */
    const struct python_statement *statement; /* that it is part of; null for a blank line */
};

struct python_source {
    ARRAY(struct python_line) lines; /* the first is line 1 */
    ARRAY(struct python_function *) functions;
    ARRAY(const char *) imports; /* the first name after each `import` or `from` at the top */
};

/* Fills a zeroed `source`, which points into `text`. It takes any text: what is not Python only
 * gives a poor outline. Only `arena` tells whether memory ran out. */
void python_parse(const char *text, struct arena *arena, struct python_source *source);

/* Null if there is none on that line, or if `source` is null. */
const struct python_statement *python_statement_at(const struct python_source *source,
                                                   uint32_t line);
/* The innermost function whose decorators, header or body are on that line; may be null. */
const struct python_function *python_function_at(const struct python_source *source, uint32_t line);
/* Whether the name is one of its parameters, or assigned in it. */
bool python_is_local(const struct python_function *function, const char *name);

#endif
