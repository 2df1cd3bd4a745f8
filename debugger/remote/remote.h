/* The part of GDB's remote protocol that the stubs for stock GDB and for gdb-oneapi share: setting
 * up, starting and ending a run, and selecting a thread. */
#ifndef DEBUGGER_REMOTE_REMOTE_H
#define DEBUGGER_REMOTE_REMOTE_H

#include "debugger/core/inferior.h"
#include "debugger/remote/connection.h"
#include "debugger/remote/options.h"

/* GDB's numbers, which are not the host's. */
enum gdb_signal {
    GDB_SIGNAL_NONE = 0,
    GDB_SIGNAL_INT = 2,
    GDB_SIGNAL_ILL = 4,
    GDB_SIGNAL_TRAP = 5,
    GDB_SIGNAL_ABRT = 6,
    GDB_SIGNAL_FPE = 8,
    GDB_SIGNAL_BUS = 10,
    GDB_SIGNAL_SEGV = 11,
};

/* One connection. It is the context of its debugger's front end. */
struct remote {
    const struct stub_options *options;
    struct connection connection;
    /* The answer to the packet in hand. */
    struct buffer reply;
    struct buffer last_stop;
    /* The threads of the "Hg" and "Hc" packets. */
    uint32_t selected_thread, resumed_thread;

    struct inferior inferior;
    /* Of the last run. */
    unsigned pid;

    /* From "file", "set environment", "set cwd" and "tty", for the next run. */
    struct arena settings;
    ARRAY(char *) environment;
    const char *program, *working_folder, *terminal;
};

/* Takes over a connected socket. */
void remote_init(struct remote *remote, int descriptor, const struct stub_options *options);
/* Ends the program, and closes the socket. */
void remote_deinit(struct remote *remote);

/* Answers packets until GDB goes away. `handle` makes the reply, or returns false for a packet that
 * is not the stub's own. An empty reply means "unknown". */
void remote_serve(struct remote *remote, bool (*handle)(struct remote *remote, const char *text));

/* For "vRun", whose arguments are `text`. On failure it has made the reply. */
bool remote_start(struct remote *remote, const char *text);
/* Before the program goes on: a signal is the program's between launches, and after a fault it ends
 * the launch with that fault. */
void remote_deliver_signal(struct remote *remote, enum gdb_signal signal);
/* As inferior_await_launch. For INFERIOR_ENDED it has made the reply. */
enum inferior_event remote_await_launch(struct remote *remote);
/* The signal that stands for a stop. It shows the user the report of a fault. */
enum gdb_signal remote_announce_stop(struct remote *remote, const struct stop *stop);

/* These add to the reply. */
void remote_put_thread(struct remote *remote, uint32_t thread);
void remote_put_status(struct remote *remote, bool is_ok);
/* As much of a span as `size` and a packet allow; an error if that is nothing. */
void remote_put_memory(struct remote *remote, struct span span, uint64_t size);
/* Answers a qXfer packet, whose "OFFSET,SIZE" is `text`. */
void remote_put_document(struct remote *remote, const char *text, const struct buffer *xml);

/* The reply is a stop of that thread: selects it, and keeps the reply for "?". */
void remote_keep_stop(struct remote *remote, uint32_t thread);

#endif
