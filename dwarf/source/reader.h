/* What the readers of all languages share: building a function's graph in the order in which its
 * code executes. The reader keeps the open edges, from which control comes to the next node. */
#ifndef DWARF_SOURCE_READER_H
#define DWARF_SOURCE_READER_H

#include "dwarf/source/tokens.h"

struct reader;

/* What the shared code must know of a language's expressions. */
struct syntax {
    const char *or_word, *and_word;
    const char *const *looser; /* the operators that bind less tightly than those */
    const char *true_word;
    void (*read_expression)(struct reader *reader, struct phrase phrase);
    /* The operand, if the phrase is a logical negation; else an empty phrase. */
    struct phrase (*negated)(struct phrase phrase);
};

/* The edges that leave by `break` and `continue`. */
struct exits {
    struct points breaks, continues;
    uint32_t header;
    bool is_switch; /* `continue` passes it by */
    struct exits *outer;
};

struct reader {
    const struct syntax *syntax;
    void *context; /* the language's own */
    struct arena *arena;
    struct source_function *function;
    struct points open, returns;
    struct exits *exits; /* may be null */
    bool is_closed;      /* the last node has its one event */
    uint32_t block, depth;
    uint32_t first_node, first_line, last_line; /* of the statement being read */
};

/* Starts the function's graph. Its parameters are to be assigned next. */
void reader_start(struct reader *reader);
/* Ends it with an exit node on that line, which may be 0. */
void reader_finish(struct reader *reader, uint32_t line);
/* False past the nesting limit. Else reader_leave must follow. */
bool reader_enter(struct reader *reader);
void reader_leave(struct reader *reader);

/* Begins a simple statement, or the header of a compound one. */
void reader_begin_statement(struct reader *reader, struct phrase phrase);
/* Both give the node that control is then at. The first adds none if it is on that line already. */
uint32_t reader_visit(struct reader *reader, uint32_t line);
uint32_t reader_add_node(struct reader *reader, uint32_t line);
/* The fields for its node and its statement are filled in. */
void reader_assign(struct reader *reader, uint32_t line, struct source_assignment assignment);
void reader_call(struct reader *reader, const struct token *name, bool is_method);

/* Adds the open edges to `to`. A fork also keeps them open. */
void reader_jump(struct reader *reader, struct points *to);
void reader_fork(struct reader *reader, struct points *to);
/* Opens those edges as well. */
void reader_join(struct reader *reader, struct points from);
/* Carries out `break` or `continue`. */
void reader_exit(struct reader *reader, bool is_continue);

/* A loop's first node is its header; a node on the same line comes before that. */
void reader_open_loop(struct reader *reader, struct exits *exits, uint32_t line);
/* Leads the open edges and the `continue`s to a latch. The `break`s are left to the caller. */
void reader_close_loop(struct reader *reader, struct exits *exits, uint32_t line);
/* Leads the open edges back to a header, through a new latch. */
void reader_go_back(struct reader *reader, uint32_t header, uint32_t line);

/* Leaves open the edges for true, and adds those for false to `if_false`. */
void reader_condition(struct reader *reader, struct phrase phrase, struct points *if_false);
/* Reads `test`, and then one of the other two. */
void reader_choice(struct reader *reader, struct phrase test, struct phrase first,
                   struct phrase second);
/* Reads an expression whose loosest operator is a logical one; false if it is another. */
bool reader_short_circuit(struct reader *reader, struct phrase phrase);

/* For qsort and bsearch, on pointers to texts. */
int compare_texts(const void *left, const void *right);

#endif
