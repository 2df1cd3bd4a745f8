/* Rewrites a script's expectations from what a run printed. */
#ifndef CLI_SCRIPT_UPDATE_H
#define CLI_SCRIPT_UPDATE_H

#include "cli/script/run.h"

/* Replaces the expectations of each command that failed, or of all if the script has none. The rest
 * of the file stays as it is. Every command of the run must be complete. */
bool script_update(const struct script_run *run, struct error *error);

#endif
