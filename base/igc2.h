/* The copy of IGC 2 that igcdbg-get-igc-2 unpacks, for GPUs that IGC 1 does not know. */
#ifndef BASE_IGC2_H
#define BASE_IGC2_H

#include "base/arena.h"

/* For messages. */
#define IGC2_INSTALLER "igcdbg-get-igc-2"

/* The path, in `arena`, of that copy's "ocloc" or "iga64". If there is no copy it is `name` itself,
 * to be looked for in PATH. */
const char *igc2_program(const char *name, struct arena *arena);

#endif
