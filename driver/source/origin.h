/* Finds where a program's OpenCL C was written, so that breakpoints, reports and the compiler's
 * messages can use the lines that the user sees. docs/sources.md has the rules. */
#ifndef DRIVER_SOURCE_ORIGIN_H
#define DRIVER_SOURCE_ORIGIN_H

#include "driver/source/evidence.h"

/* The source from `offset` on is at that line. */
struct source_mark {
    size_t offset;
    uint32_t line;
};

/* A part of the source that stands in one file or cell. */
struct source_piece {
    /* A real path, or the name of a cell. */
    const char *name;
    /* NULL for a file. */
    const char *cell_text;
    /* Ascending; there is one wherever the source or the file goes to another line. */
    ARRAY(struct source_mark) marks;
};

/* A zeroed struct is empty. */
struct source_origin {
    /* The last is first. They reach to the source's end. */
    ARRAY(struct source_piece) pieces;
    /* There is text before them, or there are none: text that was made at run time. */
    bool is_generated;
    /* If so, for each of `line_count` lines of the source: "FILE:LINE" of the template that it came
     * from, or NULL. */
    const char **written_in;
    size_t line_count;
    /* If other places would do as well as a piece: a sentence that says so, the first time. */
    const char *doubt;
    struct arena arena;
};

/* Any thread may call it; the frames that count are its own. */
void source_origin_find(struct source_origin *origin, const char *source);
void source_origin_deinit(struct source_origin *origin);

#endif
