/* What the commands and hooks of igcdbg.gdb ask of the stub, through "monitor".
 *
 * GDB's command language has no strings and cannot read a reply. So a command sends its arguments
 * one by one, then its name, and then sources the answer: a file of GDB commands. */
#ifndef DEBUGGER_GDB_MONITOR_H
#define DEBUGGER_GDB_MONITOR_H

#include "debugger/gdb/session.h"

/* The "qRcmd" packet. */
void monitor_run(struct session *session, const char *text);

#endif
