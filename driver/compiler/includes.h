/* Finds the files that an OpenCL C source may include, without running the preprocessor. */
#ifndef DRIVER_COMPILER_INCLUDES_H
#define DRIVER_COMPILER_INCLUDES_H

#include "base/buffer.h"

/* Appends the path and text of every file that any #include in the source could name, whichever
 * conditions hold and whichever folder is searched first. Returns false if the source's meaning
 * depends on more than that: on a name made by a macro, say, or on the time. */
bool includes_describe(const char *source, const char *options, struct buffer *description);

#endif
