/* The program on the host: starting it, waiting for its launches, and its end. */
#ifndef DEBUGGER_GDB_PROCESS_H
#define DEBUGGER_GDB_PROCESS_H

#include "debugger/gdb/session.h"

/* The packets that set up, start and end a run. `text` is what follows the packet's name. */
void process_change_environment(struct session *session, const char *text);
void process_reset_environment(struct session *session, const char *text);
void process_set_folder(struct session *session, const char *text);
void process_start(struct session *session, const char *text);
void process_kill(struct session *session, const char *text);

/* Lets a paused program go on, and hands it the signal if there is one. */
void process_continue(struct session *session, enum gdb_signal signal);

/* Returns true once a launch is ready to run and GDB has its symbols. Otherwise there is something
 * to tell GDB first, and the reply has been made. */
bool process_await_launch(struct session *session);
/* `failure` is NULL if the launch ran to its end. */
void process_finish_launch(struct session *session, const struct error *failure);

#endif
