/* C's expressions and declarations, for the reader of its statements. */
#ifndef DWARF_SOURCE_C_EXPRESSIONS_H
#define DWARF_SOURCE_C_EXPRESSIONS_H

#include "dwarf/source/reader.h"

struct c_name {
    const struct token *token; /* that declares it */
    uint32_t rank;             /* of an array; else 0 */
    struct c_name *hidden;     /* the same name further out; may be null */
};

struct c_label {
    const struct token *name;
    uint32_t node;       /* NO_POINT until it has been read */
    struct points gotos; /* from before that */
};

/* A reader's `context`. */
struct c_context {
    const struct source *source;
    bool has_hidden_macros;
    uint32_t region;              /* of the statement around the one being read */
    ARRAY(struct c_name *) names; /* in scope, innermost last */
    void *visible;                /* a tsearch tree of those that are not hidden */
    ARRAY(struct c_label) labels;
    struct points *cases; /* the edges from the innermost `switch`; may be null */
    bool has_default;
};

extern const struct syntax c_syntax;

/* Adds its branches, its calls and its assignments to the graph. */
void c_expression(struct reader *reader, struct phrase phrase);
bool c_is_declaration(struct phrase phrase);
/* `kind` is what a name without an initialiser gets. */
void c_declaration(struct reader *reader, struct phrase phrase, enum assignment_kind kind);
/* Ends the scope of all but the first `count` names. */
void c_close_scope(struct reader *reader, size_t count);
/* For unknown syntax: each variable that it names may be assigned. */
void c_assign_all(struct reader *reader, struct phrase phrase);
bool c_is_variable(const struct reader *reader, const struct token *token);

#endif
