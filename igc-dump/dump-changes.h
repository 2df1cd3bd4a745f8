/* The emulated device may add traps to a program, or have IGC avoid a bug of its own. It then
 * leaves this file among that build's dumps, with a line for each change. */
#ifndef IGC_DUMP_DUMP_CHANGES_H
#define IGC_DUMP_DUMP_CHANGES_H

#define DUMP_CHANGES_FILE "igcdbg.changes"

#endif
