/* How the editor is told of a source file. One that it can open has its path. The text of any
 * other is handed over by reference: a notebook's cell, a generated program, a capture's file. */
#ifndef DEBUGGER_DAP_SOURCES_H
#define DEBUGGER_DAP_SOURCES_H

#include "base/array.h"
#include "debugger/dap/request.h"

struct source {
    const char *path;
    bool is_on_disk;
    /* Otherwise its text, if that was found. Its reference is its position, counted from 1. */
    const char *text;
    size_t size;
};

/* A zeroed struct knows none. */
struct sources {
    ARRAY(struct source) all;
    /* The paths that the editor has named files by. */
    ARRAY(const char *) named;
    /* Of a capture: the folder under which the sources have their own paths. */
    const char *captured;
    struct arena arena;
};

void sources_deinit(struct sources *sources);

/* The editor's own path for the file, if it has named it through other links than the program.
 * It would take the two for different files, and show no breakpoints in the second. */
const char *sources_editors_path(const struct sources *sources, const char *path);
/* The protocol's Source. NULL if the path is, or if there is nothing to show for it. */
json_t *sources_describe(struct sources *sources, const char *path);
/* The one that a reference stands for, or NULL. */
const struct source *sources_find(const struct sources *sources, int64_t reference);
/* The path that the argument "source" stands for; "" if the request has failed. */
const char *sources_read_path(struct sources *sources, struct request *request);

#endif
