/* The packets that set the program going. */
#ifndef DEBUGGER_GDB_RESUME_H
#define DEBUGGER_GDB_RESUME_H

#include "debugger/gdb/session.h"

/* "vCont;"; `text` is its list of actions. */
void resume_forwards(struct session *session, const char *text);
/* "b", followed by "s" for a step or "c" to continue. */
void resume_backwards(struct session *session, const char *text);

#endif
