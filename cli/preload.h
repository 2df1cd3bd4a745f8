/* Loads the models of a tree's kernels on other cores, a few ahead of the one that is printed. */
#ifndef CLI_PRELOAD_H
#define CLI_PRELOAD_H

#include "dwarf/model/model.h"
#include "igc-dump/dump-tree.h"

/* Null, which the other two accept, with one kernel or no memory. A variant must not be
 * changed before preload_next has returned its model. */
struct preload *preload_start(const struct dump_tree *tree);
void preload_stop(struct preload *preload);

/* Hands over the next kernel's model. Null if the caller is to load it, and so learn any error. */
struct model *preload_next(struct preload *preload);

#endif
