/* Which launch this is, and where the program made it. */
#ifndef RUNTIME_PROTOCOL_LAUNCH_ORIGIN_H
#define RUNTIME_PROTOCOL_LAUNCH_ORIGIN_H

#include <stdint.h>

#include "base/array.h"

/* Frames beyond this many are left out. */
#define LAUNCH_FRAME_LIMIT 64

/* No text is NULL, and all are outside text. */
struct launch_frame {
    /* An absolute path, or Python's name for code that is in no file, such as "<string>". That of
     * a notebook's cell may look like a path. */
    const char *file;
    /* "<module>" at the top level. */
    const char *function;
    /* The line without its indentation; "" if it is not known. */
    const char *text;
    uint32_t line;
};

struct launch_origin {
    /* Among all launches of the run, counted from 1, as for `run --capture --launch`. */
    uint64_t number;
    /* The Python frames that made it, innermost first, without those of libraries. There are none
     * if the thread that enqueued it runs no Python. */
    ARRAY(struct launch_frame) frames;
};

#endif
