/* The model's variables, read as GDB reads them from the DWARF of dwarf/write/host-dwarf.c. */
#ifndef DEBUGGER_GDB_VARIABLES_H
#define DEBUGGER_GDB_VARIABLES_H

#include "debugger/gdb/view.h"

/* The one that the name means at `offset` in a function, which may be an inlined one; or NULL. */
const struct model_variable *variable_find(const struct model_scope *function, uint32_t offset,
                                           const char *name);

/* Fills as many bytes as its type has, from the view's frame at `depth`, which is at `offset`.
 * False unless all of them are known there. */
bool variable_read(const struct view *view, unsigned depth, uint32_t offset,
                   const struct model_variable *variable, uint8_t *bytes);

#endif
