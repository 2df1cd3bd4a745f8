/* Sets of names, and what one build has gained and lost of them. All live in the arena given. */
#ifndef INSPECT_COMPARE_WORD_LIST_H
#define INSPECT_COMPARE_WORD_LIST_H

#include "base/array.h"
#include "dwarf/model/model.h"

ARRAY_STRUCT(word_list, const char *); /* sorted, each once */

struct word_change {
    struct word_list lost, gained;
};

/* Without `-s FILE`, which only names the source. `-D X` is "-DX". The text may be null. */
struct word_list word_list_of_options(const char *options, struct arena *arena);
/* The functions that have code, inlined or not, other than the kernel. */
struct word_list word_list_of_scopes(const struct model *model, struct arena *arena);
/* The variables that have a location: the kernel's as "name", the others as "function:name". */
struct word_list word_list_of_variables(const struct model *model, struct arena *arena);

/* The result has copies of the words. */
struct word_change word_list_compare(struct word_list before, struct word_list after,
                                     struct arena *arena);

#endif
