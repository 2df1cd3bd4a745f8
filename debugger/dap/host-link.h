/* The socket to driver/python/_igcdbg/editor in the program. It lies in the session's private
 * folder. Nothing here waits, since the program cannot read while a launch holds Python's lock. */
#ifndef DEBUGGER_DAP_HOST_LINK_H
#define DEBUGGER_DAP_HOST_LINK_H

#include "debugger/dap/wire.h"

/* Begin with HOST_LINK_CLOSED. */
struct host_link {
    /* An epoll descriptor, to which it adds its own. */
    int activity;
    int listener, peer;
    /* The peer's process. */
    int process;
    struct wire wire;
    struct buffer unsent;
};

#define HOST_LINK_CLOSED ((struct host_link){.listener = -1, .peer = -1})

bool host_link_listen(struct host_link *link, const char *session_folder, struct error *error);
void host_link_close(struct host_link *link);
/* Until this is called, a process that connects waits. */
void host_link_watch(struct host_link *link, int activity);

/* True if there is a new peer. While there is one, any other process is turned away. */
bool host_link_accept(struct host_link *link);
/* Takes the message. With no peer it is dropped. */
void host_link_send(struct host_link *link, json_t *message);
/* NULL if no whole message has come; `peer` is then -1 if it has gone. */
json_t *host_link_receive(struct host_link *link);

#endif
