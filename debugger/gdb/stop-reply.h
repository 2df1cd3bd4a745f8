/* Puts stops into the words of the protocol. Each function makes the reply. */
#ifndef DEBUGGER_GDB_STOP_REPLY_H
#define DEBUGGER_GDB_STOP_REPLY_H

#include "debugger/gdb/session.h"

/* A stop of that thread. `fields` is "" or such as "swbreak:;". */
void stop_reply_thread(struct session *session, uint32_t thread, enum gdb_signal signal,
                       const char *fields);
/* A stop of a work item. */
void stop_reply(struct session *session, const struct stop *stop);

/* GDB checks a watched expression with local variables only in the thread that they belong to. So
 * if it goes on after another work item's write without showing the stop, the write is reported
 * again as the owner's. False, with no reply, if there is no such write. */
bool stop_reply_repeat_write(struct session *session, bool is_backwards);

#endif
