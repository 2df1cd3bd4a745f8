/* A kernel's functions as one tree: the inlined ones below the function that they are inlined in,
 * and those that are really called below their first caller. */
#ifndef INSPECT_SCOPE_TREE_H
#define INSPECT_SCOPE_TREE_H

#include "inspect/kernel-listing.h"

struct call_site {
    uint32_t offset;
    const struct model_scope *caller; /* the innermost function there */
    const struct model_file *file;    /* null, with line 0, where it has no source line */
    uint32_t line;
};

struct scope_node {
    const struct model_scope *scope;  /* never a block */
    const struct model_scope *parent; /* null for the kernel, and where no call was found */
    uint32_t depth;
    const struct model_file *call_file;
    uint32_t call_line;
    const struct call_site *calls; /* all those of a function that is not inlined */
    size_t call_count;
};

ARRAY_STRUCT(scope_tree, struct scope_node); /* each before its children */

/* Fills a zeroed `tree` from `arena`, where a failure is left. */
void scope_tree_build(const struct model *model, const struct kernel_listing *listing,
                      struct arena *arena, struct scope_tree *tree);

/* The function, inlined or not, that a scope is or is in; null for null. */
const struct model_scope *scope_function(const struct model_scope *scope);

/* Both are 0 if there is no line. */
struct line_span {
    uint32_t first, last;
};

/* The line that a row of the line table has in the function that last asked. */
struct row_line {
    const struct model_scope *function;
    uint32_t line;
};

/* The lines of a function's own source that have code in the range. Code that is inlined into it
 * counts as the line of the call. `rows` is null, or a zeroed item for each of the model's `lines`,
 * which speeds up later calls. */
struct line_span scope_lines_in(const struct model *model, const struct model_scope *function,
                                struct model_range range, struct row_line *rows);

/* The name that `--json` and the documentation give it. */
const char *evidence_name(enum evidence evidence);

#endif
