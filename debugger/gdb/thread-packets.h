/* The packets that list and describe threads. */
#ifndef DEBUGGER_GDB_THREAD_PACKETS_H
#define DEBUGGER_GDB_THREAD_PACKETS_H

#include "debugger/gdb/session.h"

void thread_packet_is_alive(struct session *session, const char *text);
/* A GDB with an XML parser gets names as well; the others use the next two. */
void thread_packet_document(struct session *session, const char *text);
void thread_packet_list(struct session *session, const char *text);
void thread_packet_describe(struct session *session, const char *text);

#endif
