/* This process's connection to igcdbg, which is opened by the first request. Any thread may use
 * it. A process that was forked after that cannot, as with a real driver. */
#ifndef DRIVER_CLIENT_CONNECTION_H
#define DRIVER_CLIENT_CONNECTION_H

#include "runtime/protocol/protocol.h"

/* Sends a request and waits for the reply. `result` may be NULL. */
bool connection_request(enum protocol_kind kind, const struct buffer *body, uint64_t *result,
                        struct error *error);

/* Zeroed device memory, which has the same address for the host and for kernels. */
void *connection_allocate(size_t size, struct error *error);
/* Sends PROTOCOL_FREE or PROTOCOL_UNLOAD. If that fails, igcdbg has let go already. */
void connection_release(enum protocol_kind kind, uint64_t what);

#endif
