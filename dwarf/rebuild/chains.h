/* The rebuild of a language whose compiler gives lines, but neither variables nor the names of the
 * functions that it inlined. Each stretch of code has a chain of calls, which is read (chains.c),
 * completed and named (chain-paths.c), and made into scopes (chain-scopes.c) and into a line table
 * (chain-lines.c). */
#ifndef DWARF_REBUILD_CHAINS_H
#define DWARF_REBUILD_CHAINS_H

#include "dwarf/rebuild/code.h"

enum {
    CHAIN_LIMIT = 64 /* frames; a longer chain counts as none */
};

struct chain_choice {
    uint32_t line, statement;
};

/* A function, and where it is. */
struct chain_frame {
    const struct model_file *file;
    uint32_t line; /* 0 if it is not known */
    uint32_t site; /* tells the call that it is making from others on that line; may be 0 */
    const struct source_function *definition; /* may be null */
    const char *name;                         /* may be null */
    enum evidence evidence;                   /* of the frame, and of the line of its call */
    uint32_t statement;                 /* the first line of that of `line`; 0 without the source */
    ARRAY(struct chain_choice) choices; /* if `line` is 0: it is one of these */
};

struct chain {
    const struct model_scope *function;
    ARRAY(struct chain_frame) frames; /* the function of the machine code comes first */
    uint32_t column;                  /* in the last */
    bool may_lack_frames;             /* just before the last */
};

/* Code up to the next span: one instruction, or without IR one row of IGC's line table. */
struct code_span {
    uint32_t offset;
    const struct chain *chain; /* null if it has no line */
    bool is_not_stmt;
    const struct llvm_value *value; /* may be null */
    bool is_access;                 /* mark_moved_spans */
    /* find_chain_scopes */
    struct inlined_call *call;
    const struct model_scope *scope;
    const struct model_file *file;
    uint32_t line;
};

ARRAY_STRUCT(spans, struct code_span);
ARRAY_STRUCT(chains, struct chain *);

/* Replaces the model's inlined scopes, variables and line table. */
void rebuild_from_chains(struct rebuild *rebuild);

/* Reads:    the function's IR, and the early IR.
 * Produces: the `location` of each dpas and 2-D block access, where they leave no doubt of it. */
void locate_builtins(struct rebuild *rebuild, const struct machine_function *function);

/* Reads:    the sources, and MLIR beside the dump.
 * Produces: each frame's `definition` and `name`, and the lines and frames that the IR lacks, as
 * far as all possible paths of calls agree on them; the names of the machine's functions. */
void complete_chains(struct rebuild *rebuild, const struct chains *chains);

/* Reads:    the `choices` of each span's chain, and the operands of its value.
 * Produces: a chain with the line, where the order of statements leaves only one choice. */
void choose_calls(struct rebuild *rebuild, const struct llvm_function *ir, struct spans *spans,
                  struct chain *const *by_node);

/* Reads:    the function's spans, of which the last only marks its end.
 * Produces: its inlined scopes and the source's variables; each span's `scope`, `file` and `line`.
 */
void find_chain_scopes(struct rebuild *rebuild, struct function *function, struct spans *spans);

/* Reads:    the same, and the listing if there is one.
 * Produces: `is_not_stmt` for code that the optimiser has moved away from the rest of its line. */
void mark_moved_spans(struct rebuild *rebuild, struct spans *spans);

/* Reads:    the same, after that.
 * Produces: the scopes' ranges. For a debugger, moved code goes with the code before it, and the
 *           first instruction of a call with the line that makes it. */
void publish_chain_ranges(struct rebuild *rebuild, struct spans *spans);

#endif
