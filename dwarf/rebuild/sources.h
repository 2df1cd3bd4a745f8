/* The source files. Each is read when a stage first needs it. */
#ifndef DWARF_REBUILD_SOURCES_H
#define DWARF_REBUILD_SOURCES_H

#include "dwarf/rebuild/scopes.h"
#include "dwarf/source/c-source.h"

/* Gives the instance of a function its `source` and `definition`. Both stay null if the source is
 * a library's, is missing or has changed; the last two get a note. */
void attach_source(struct rebuild *rebuild, struct instance *instance);
/* Not checked against the dump; null if it cannot be read. */
const struct python_source *read_source_at(struct rebuild *rebuild, const char *recorded_path);
/* May be null. */
const struct c_source *find_c_source(struct rebuild *rebuild, const struct model_file *file);
/* Whether Numba or IGC made up the name of a Python kernel's variable. */
bool is_temporary(const char *name);

#endif
