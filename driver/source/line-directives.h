/* Tells the compiler where each line of a source came from. */
#ifndef DRIVER_SOURCE_LINE_DIRECTIVES_H
#define DRIVER_SOURCE_LINE_DIRECTIVES_H

#include "driver/source/origin.h"

/* Appends the source with #line directives, which give each piece's `name` as its file. Generated
 * text is said to be in `generated_path`. */
void line_directives_add(const char *source, const struct source_origin *origin,
                         const char *generated_path, struct buffer *marked);

#endif
