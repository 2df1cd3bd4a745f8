/* Where in a kernel's code a breakpoint on a line or a function belongs. These are the addresses
 * that GDB chooses from the symbols that dwarf/write/ makes of the same model. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_PLACES_H
#define DEBUGGER_CORE_SOURCE_LEVEL_PLACES_H

#include "base/array.h"
#include "dwarf/model/model.h"

/* Offsets in the code. One may be there twice. */
ARRAY_STRUCT(places, uint32_t);

/* Both append to `places`. If memory runs out, `arena` says so. */

/* A line with no code stands for the next that has some, but unlike in GDB only within a function:
 * a line of the host's, or of a kernel that is still to be compiled, has no place. */
void places_of_line(const struct model *model, const struct model_file *file, uint32_t line,
                    struct arena *arena, struct places *places);
/* Each copy of the function, inlined or not, after its prologue. */
void places_of_function(const struct model *model, const char *name, struct arena *arena,
                        struct places *places);

#endif
