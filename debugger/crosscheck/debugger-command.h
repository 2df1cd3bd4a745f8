/* The command line that opens the debugger where two builds part. */
#ifndef DEBUGGER_CROSSCHECK_DEBUGGER_COMMAND_H
#define DEBUGGER_CROSSCHECK_DEBUGGER_COMMAND_H

#include "debugger/crosscheck/mismatch.h"

/* Appends it as lines of a report, for a capture that has the launch. If that is NULL, it says how
 * to get one, unless the user `has_asked` already. */
void debugger_command_put(const struct mismatch *mismatch, const char *capture, bool has_asked,
                          struct buffer *text);

#endif
