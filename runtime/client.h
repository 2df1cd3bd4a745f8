/* One connected process: its memory and modules, and the answers to its requests. */
#ifndef RUNTIME_CLIENT_H
#define RUNTIME_CLIENT_H

#include "runtime/module.h"

/* The owner sets the first two fields, and zeroes the rest. */
struct client {
    int socket;
    struct machine *machine;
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
    /* It asked for a launch that cannot start, and has been told so. The error says why. */
    CLIENT_REFUSED,
    CLIENT_GONE,
};

/* Reads one request. */
enum client_outcome client_serve(struct client *client, struct error *error);
/* `failure` is NULL if the launch ran to its end. Returns false if it did, but has failed an
 * assertion, which is reported. */
bool client_finish_launch(struct client *client, const struct error *failure);

#endif
