/* The lines on which an OpenCL C source may assign each name. Macros are not expanded. */
#ifndef DWARF_SOURCE_C_SOURCE_H
#define DWARF_SOURCE_C_SOURCE_H

#include <stdint.h>

#include "base/array.h"

struct c_assignment {
    const char *name;
    uint32_t line;
    uint32_t function; /* how many braces have closed at the top of the file before it */
    bool is_indirect;  /* as in `name[i] = ` or `*name = `, which leave a pointer as it is */
};

struct c_source {
    ARRAY(struct c_assignment) assignments; /* by name, and then by line */
    ARRAY(uint32_t) functions;              /* `function` for each line, from line 1 */
};

/* Fills a zeroed `source`. It takes any text; only `arena` tells whether memory ran out. */
void c_parse(const char *text, struct arena *arena, struct c_source *source);

/* The assignments of a name from a line to the end of its function. Returns how many there are. */
size_t c_find_assignments(const struct c_source *source, const char *name, uint32_t line,
                          const struct c_assignment **first);

#endif
