/* The source files. Each is read when a stage first needs it. */
#ifndef DWARF_REBUILD_SOURCES_H
#define DWARF_REBUILD_SOURCES_H

#include "dwarf/rebuild/scopes.h"

/* Gives the instance of a function its `source` and `definition`. Both stay null if the source is
 * a library's, is missing or has changed; the last two get a note. */
void attach_source(struct rebuild *rebuild, struct instance *instance);
/* Not checked against the dump; null if it cannot be read. */
const struct source *read_source_at(struct rebuild *rebuild, const char *recorded_path);

#endif
