/* The packets that set the program going. */
#ifndef GDB_STUB_RESUME_H
#define GDB_STUB_RESUME_H

#include "gdb-stub/session.h"

/* "vCont"; `text` is its list of actions. */
void resume_forwards(struct session *session, const char *text);
/* "b", followed by "s" for a step or "c" to continue. */
void resume_backwards(struct session *session, const char *text);

#endif
