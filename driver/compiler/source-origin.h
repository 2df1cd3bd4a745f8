/* Finds the file that a program's OpenCL C came from, so that breakpoints and the compiler's
 * messages can use the lines that the user sees. */
#ifndef DRIVER_COMPILER_SOURCE_ORIGIN_H
#define DRIVER_COMPILER_SOURCE_ORIGIN_H

#include "base/arena.h"
#include "base/buffer.h"

struct source_origin {
    /* Absolute. */
    const char *path;
    /* The line of the source that begins at `offset` is line `line` of the file. */
    size_t offset, line;
};

/* Looks in the files on the process's command line, and then in the .py and .cl files around
 * those and the working folder. The path lives in `arena`; it is NULL if nothing was found. */
struct source_origin source_origin_find(const char *source, struct arena *arena);

/* Appends the source, with a #line directive that names its origin. */
void source_origin_mark(const char *source, const struct source_origin *origin,
                        struct buffer *marked);

#endif
