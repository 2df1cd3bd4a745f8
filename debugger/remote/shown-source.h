/* GDB reads source files itself, and passes their escape sequences on to the terminal. */
#ifndef DEBUGGER_REMOTE_SHOWN_SOURCE_H
#define DEBUGGER_REMOTE_SHOWN_SOURCE_H

#include "dwarf/model/model.h"

/* The file that GDB is to read for `path`: that itself, unless its name or its text has control
 * characters. Then it is a copy within `folder`, in which those are escaped. */
const char *shown_source(const char *path, const char *folder, struct arena *arena);

/* A copy of the model with such files. It borrows all else. If memory runs out, `arena` says so. */
struct model shown_source_model(const struct model *model, const char *folder, struct arena *arena);

#endif
