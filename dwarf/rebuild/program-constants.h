/* Stage: gives each function the `__constant` variables that it can name.
 * Reads:    the IR's globals that have debug information, with their initialisers.
 * Produces: a variable with MODEL_ROLE_GLOBAL for each, in the scopes of the model. */
#ifndef DWARF_REBUILD_PROGRAM_CONSTANTS_H
#define DWARF_REBUILD_PROGRAM_CONSTANTS_H

#include "dwarf/rebuild/context.h"

void publish_program_constants(struct rebuild *rebuild);

#endif
