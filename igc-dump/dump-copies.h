/* ocloc's output often lies beside the dumps of the same compile. Only dump-tree.c uses this. */
#ifndef IGC_DUMP_DUMP_COPIES_H
#define IGC_DUMP_DUMP_COPIES_H

#include "igc-dump/dump-tree.h"

/* Finds the kernels that only a binary holds and that have the name and the code of a dumped one.
 * They become DUMP_COPY, and are removed unless `keeps_them`. */
void dump_mark_copies(struct dump_tree *tree, bool keeps_them);

#endif
