/* The model of a Triton kernel's marked build (docs/triton-debugging.md). igcdbg's adapter has
 * described that build in its SPIR-V, so of IGC's debug information only the lines of the marks are
 * used. */
#ifndef DWARF_MARKED_MARKED_H
#define DWARF_MARKED_MARKED_H

#include "dwarf/read/builder.h"

/* The description in a SPIR-V module, in `arena`; null if it has none. */
const char *marked_find_description(const struct buffer *module, struct arena *arena);

/* Takes the place of build_lines, build_scopes and the rebuild. False, with nothing changed, if the
 * code has no marks. */
bool marked_build(struct builder *builder);

#endif
