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

/* A function, and where it is. */
struct chain_frame {
    const struct model_file *file;
    uint32_t line;  /* 0 if it is not known */
    uintptr_t site; /* tells the call that it is making from others on that line; may be 0 */
    const struct source_function *definition; /* may be null */
    const char *name;                         /* may be null */
    enum evidence evidence;                   /* of the frame, and of the line of its call */
    ARRAY(uint32_t) choices;                  /* if `line` is 0: it is one of these */
};

struct chain {
    ARRAY(struct chain_frame) frames; /* the function of the machine code comes first */
    uint32_t column;                  /* in the last */
    bool may_lack_frames;             /* just before the last */
};

/* Code up to the next span: one instruction, or without IR one row of IGC's line table. */
struct code_span {
    uint32_t offset;
    const struct chain *chain; /* null if it has no line */
    bool is_not_stmt;
    /* publish_chain_scopes */
    const struct model_scope *scope;
    const struct model_file *file;
    uint32_t line;
};

ARRAY_STRUCT(spans, struct code_span);
ARRAY_STRUCT(chains, struct chain *);

/* Replaces the model's inlined scopes, variables and line table. */
void rebuild_from_chains(struct rebuild *rebuild);

/* Reads:    the sources, and MLIR beside the dump.
 * Produces: each frame's `definition` and `name`, and the lines and frames that the IR lacks, as
 * far as all possible paths of calls agree on them; the names of the machine's functions. */
void complete_chains(struct rebuild *rebuild, const struct chains *chains);

/* Reads:    the function's spans, of which the last only marks its end.
 * Produces: its inlined scopes and the source's variables; each span's `scope`, `file` and `line`.
 */
void publish_chain_scopes(struct rebuild *rebuild, struct function *function, struct spans *spans);

/* Reads:    the same, and the listing if there is one.
 * Produces: `is_not_stmt` for code that the optimiser has moved away from the rest of its line. */
void mark_moved_spans(struct rebuild *rebuild, struct spans *spans);

#endif
