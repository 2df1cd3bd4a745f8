/* One connected process: its memory and modules, and the answers to its requests. */
#ifndef RUNTIME_CLIENT_H
#define RUNTIME_CLIENT_H

#include "runtime/delivery.h"
#include "runtime/module.h"
#include "runtime/protocol/protocol.h"

/* The owner sets the first three fields, and zeroes the rest. */
struct client {
    int socket;
    struct machine *machine;
    struct recipient recipient;
    /* NULL until it has said hello. */
    struct heap *heap;
    ARRAY(struct module *) modules;
    /* The launch that it waits for, or NULL. */
    struct launch *launch;
};

/* Closes the socket too. */
void client_deinit(struct client *client);

enum client_outcome {
    CLIENT_ANSWERED,
    /* It waits until client_finish_launch. */
    CLIENT_LAUNCHED,
    /* It asked for a launch that cannot start, and has been told so. Why has been printed. */
    CLIENT_REFUSED,
    CLIENT_GONE,
};

/* Reads one request. */
enum client_outcome client_serve(struct client *client);
/* `kind` is that of the reply, and `sentence` goes with any but PROTOCOL_DONE. Returns false if the
 * launch ran to its end but failed an assertion, and that has been printed. */
bool client_finish_launch(struct client *client, enum protocol_kind kind, const char *sentence);

#endif
