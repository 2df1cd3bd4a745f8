/* A condition as it is bound to one place in the code: a tree of terms, in which names, types and
 * locations are resolved. A term is computed for all lanes of a thread at once, and allocates
 * nothing.
 *
 * Terms know real scalars and the usual case. A lane that meets anything else, such as an error, is
 * dropped, and is left to evaluate.h. So all answers are the same as there. */
#ifndef DEBUGGER_CORE_EXPRESSION_TERM_H
#define DEBUGGER_CORE_EXPRESSION_TERM_H

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/syntax.h"

/* After each, its operands. */
enum term_kind {
    TERM_CONSTANT,
    TERM_QUERY,
    /* None, or a further offset. */
    TERM_VARIABLE,
    /* A pointer, to which `offset` is added. */
    TERM_LOAD,
    /* An address and an index, in steps of `size` bytes. */
    TERM_STEP,
    /* A Numba array's data; then for each axis, slowest first, its index, its size and, if the
     * array is strided, its stride. It gives the element's address. */
    TERM_ELEMENT,
    /* An integer, which it passes on. */
    TERM_INTEGER,
    TERM_CAST,
    /* One or two. */
    TERM_OPERATOR,
    TERM_CALL,
    /* These four give a truth value. ALL and ANY stop at the operand that decides it, and EVERY is
     * ALL without stopping. */
    TERM_NOT,
    TERM_ALL,
    TERM_ANY,
    TERM_EVERY,
    /* The condition, then the value if it holds, and the value if not. */
    TERM_CHOICE,
};

struct term {
    enum term_kind kind;
    struct term **operands;
    size_t count;
    /* Of the result, unless that depends on the operands. */
    enum dtype dtype;
    union {
        struct number constant;
        struct query query;
        struct {
            const struct model_variable *variable;
            const struct model_location *location;
            uint64_t offset;
            /* As it is kept at the location. */
            enum dtype stored;
        };
        struct {
            uint64_t size;
            /* Of TERM_STEP: how many elements there are, or 0 for any number. */
            uint64_t bound;
            bool is_strided;
        };
        struct {
            enum ufunc ufunc;
            arithmetic *apply;
            /* The operands' dtypes for which `dtype` was last found. */
            enum dtype seen[2];
        };
        struct function function;
    };
};

/* The evaluation must be static. NULL if terms cannot express the tree. */
struct term *term_compile(struct evaluation *evaluation, const struct node *tree);

/* Gives those of `lanes` for which the truth is found, and in `holding` those for which it holds.
 * Another try may decide more. The frame's own lane does not matter. */
uint32_t term_test(struct term *term, const struct frame *frame, uint32_t lanes, uint32_t *holding);

#endif
