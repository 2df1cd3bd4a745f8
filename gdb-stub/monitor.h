/* "monitor" commands: what the commands and hooks of igcdbg.gdb ask of the stub. */
#ifndef GDB_STUB_MONITOR_H
#define GDB_STUB_MONITOR_H

#include "gdb-stub/session.h"

/* The "qRcmd" packet. */
void monitor_run(struct session *session, const char *text);

#endif
