/* One connected process: its memory and modules, and the answers to its requests. */
#ifndef RUNTIME_CLIENT_H
#define RUNTIME_CLIENT_H

#include "runtime/delivery.h"
#include "runtime/module.h"
#include "runtime/protocol/protocol.h"

/* The owner sets the first four fields, and zeroes the rest. */
struct client {
    /* The second is -1 until PROTOCOL_SIDE. */
    int socket, side;
    struct machine *machine;
    struct recipient recipient;
    /* NULL until it has said hello. */
    struct heap *heap;
    ARRAY(struct module *) modules;
    /* The launch that it has sent, or NULL. */
    struct launch *launch;
    /* At this processor time it is told PROTOCOL_RUNNING; 0 until client_note_running. */
    int64_t long_at;
    bool knows_launch_is_long;
    /* What it has let go of during the launch, which may still use that. */
    ARRAY(uint64_t) freed;
    ARRAY(struct module *) unloaded;
    /* If it has died and left the launch to go on: until when, as from clock_milliseconds. */
    int64_t orphan_deadline;
    /* Once it has gone: how far its backlog has been read, and how many launches came of that. */
    uint64_t backlog_position;
    uint32_t inherited_count;
    /* Its latest launch was stopped, so those in its backlog would lack their input. */
    bool was_stopped;
};

/* Closes the sockets too. */
void client_deinit(struct client *client);

enum client_outcome {
    CLIENT_ANSWERED,
    /* It waits until client_finish_launch. */
    CLIENT_LAUNCHED,
    /* It asked for a launch that cannot start, and has been told so. Why has been printed. */
    CLIENT_REFUSED,
    CLIENT_GONE,
};

/* Reads one request: from the socket, or from the backlog after the process has gone. */
enum client_outcome client_serve(struct client *client);
/* Reads and answers one request from the second socket. */
void client_serve_side(struct client *client);
/* For now and then while its launch runs. Returns false once it need not be called any more. */
bool client_note_running(struct client *client);
/* Whether its launches are to go on if it dies now. */
bool client_is_unattended(const struct client *client);
/* `kind` is that of the reply, and `sentence` goes with any but PROTOCOL_DONE. Returns false if the
 * launch ran to its end but failed an assertion, and that has been printed. */
bool client_finish_launch(struct client *client, enum protocol_kind kind, const char *sentence);

#endif
