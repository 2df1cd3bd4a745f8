/* The source files. Each is read when a stage first needs it. */
#ifndef DWARF_REBUILD_SOURCES_H
#define DWARF_REBUILD_SOURCES_H

#include "dwarf/rebuild/scopes.h"

/* Gives the instance of a function its `source` and `definition`. Both stay null if the source is
 * a library's, is missing or has changed; the last two get a note. */
void attach_source(struct rebuild *rebuild, struct instance *instance);

struct source_check {
    /* A line of the source that cannot be as it was compiled, or 0. */
    uint32_t (*find_misfit)(void *context, const struct model_file *file,
                            const struct source *source);
    void *context;
    const char *loss; /* ends "it was not found, so" */
};

/* Null, with a note, if it is missing, fails the check or differs from what the listing quotes. */
const struct source *read_checked_source(struct rebuild *rebuild, const struct model_file *file,
                                         const struct source_check *check);
/* Not checked against the dump; null if it cannot be read. */
const struct source *read_source_at(struct rebuild *rebuild, const char *recorded_path);

#endif
