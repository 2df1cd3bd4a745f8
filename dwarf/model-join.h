/* Makes one model of a kernel and of the shared functions that are loaded after it. */
#ifndef DWARF_MODEL_JOIN_H
#define DWARF_MODEL_JOIN_H

#include "dwarf/model/model.h"

/* Moves the functions of `shared`, but for its dummy kernel, into `model`, whose code they follow
 * directly. All that `shared` points to must be in `model`'s arena. False if memory ran out. */
bool model_join(struct model *model, struct model *shared);

#endif
