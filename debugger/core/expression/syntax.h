/* Expressions as trees. One text can have two, since Python and C differ in what binds first. */
#ifndef DEBUGGER_CORE_EXPRESSION_SYNTAX_H
#define DEBUGGER_CORE_EXPRESSION_SYNTAX_H

#include "debugger/core/expression/ufunc.h"

enum grammar {
    /* With C's own operators, casts and literals besides. */
    GRAMMAR_PYTHON,
    /* GDB's, without calls. */
    GRAMMAR_C,
};

/* After each, its children. */
enum node_kind {
    NODE_NUMBER,
    NODE_STRING,
    NODE_NAME,
    NODE_NONE,
    NODE_ELLIPSIS,
    /* The items. In C a tuple is the comma operator. */
    NODE_TUPLE,
    NODE_LIST,
    /* Start, stop and step. */
    NODE_SLICE,
    /* The object, and for a subscript its index. */
    NODE_ATTRIBUTE,
    NODE_SUBSCRIPT,
    /* The function, and its arguments. */
    NODE_CALL,
    /* One operand. */
    NODE_KEYWORD,
    NODE_UNARY,
    NODE_NOT,
    NODE_DEREFERENCE,
    NODE_ADDRESS,
    NODE_CAST,
    /* Two operands. */
    NODE_BINARY,
    NODE_AT,
    NODE_IN,
    NODE_IS,
    NODE_AND,
    NODE_OR,
    /* Comparisons, each of which has its left operand in common with the one before. */
    NODE_CHAIN,
    /* The condition, then the value if it holds, and the value if not. */
    NODE_CONDITIONAL,
    /* The target and the value; only at the top. */
    NODE_ASSIGN,
    NODE_AUGMENT,
    /* C that only GDB can evaluate, which `text` describes. */
    NODE_FOREIGN,
};

struct node {
    enum node_kind kind;
    /* Of NODE_UNARY, NODE_BINARY and NODE_AUGMENT. */
    enum ufunc ufunc;
    /* `not in` and `is not`. */
    bool is_negated;
    /* `&&` and `||`, which give a truth value and not one of their operands. */
    bool gives_truth;
    /* Of a cast. Its type is `dtype`, or if that is DTYPE_NONE the one named by `text`. */
    bool is_to_pointer;
    enum dtype dtype;
    /* A name, or a string's contents. */
    const char *text;
    struct number number;
    const struct node **children;
    size_t count;
    /* Of the tree below, in nodes. */
    unsigned height;
};

/* The tree lives in the arena. */
const struct node *syntax_parse(const char *text, enum grammar grammar, struct arena *arena,
                                struct error *error);

#endif
