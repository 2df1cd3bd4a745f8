/* The handlers of the packets that stub.c does not answer itself. Each makes the reply. */
#ifndef DEBUGGER_GDB_PACKETS_H
#define DEBUGGER_GDB_PACKETS_H

#include "debugger/gdb/session.h"

/* "vCont;"; `text` is its list of actions. */
void resume_forwards(struct session *session, const char *text);
/* "b", followed by "s" for a step or "c" to continue. */
void resume_backwards(struct session *session, const char *text);

/* The "qRcmd" packet. */
void monitor_run(struct session *session, const char *text);

void thread_packet_is_alive(struct session *session, const char *text);
/* A GDB with an XML parser gets names as well; the others use the next two. */
void thread_packet_document(struct session *session, const char *text);
void thread_packet_list(struct session *session, const char *text);
void thread_packet_describe(struct session *session, const char *text);

#endif
