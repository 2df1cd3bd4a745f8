/* Running forwards until there is a stop to report. */
#ifndef GDB_STUB_RESUME_H
#define GDB_STUB_RESUME_H

#include "gdb-stub/session.h"

/* The "vCont" packet; `text` is its list of actions. */
void resume_forwards(struct session *session, const char *text);

#endif
