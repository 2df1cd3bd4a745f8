/* The launches that a process has enqueued and not yet sent.
 *
 * A process may die with no notice, by _exit or a crash, and their reports are still due. So the
 * driver keeps copies in the last bytes of the window. The server reads the copies only after the
 * process has gone, and trusts nothing there. One thread writes at a time. */
#ifndef RUNTIME_PROTOCOL_BACKLOG_H
#define RUNTIME_PROTOCOL_BACKLOG_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "runtime/protocol/window.h"

#define BACKLOG_SIZE (UINT64_C(16) << 20)

struct backlog {
    /* Commands are pending, and the program does not wait for them. One that dies while it waits
     * was killed for taking too long, so its launch is stopped. */
    _Atomic uint32_t is_unattended;
    /* How many launches the server has not received, whether or not they have a record. */
    _Atomic uint32_t launch_count;
    /* The handle of the one that is being sent, or 0. The process may die half-way. */
    _Atomic uint64_t in_transit;
    /* Bytes of `records` in use. */
    _Atomic uint64_t size;
    /* Each is a 32-bit size, a 32-bit flag that it has been withdrawn, and a PROTOCOL_LAUNCH. */
    uint8_t records[];
};

/* NULL if it cannot be mapped. It is unmapped with window_unmap and BACKLOG_SIZE. */
struct backlog *backlog_map(const struct window *window, struct error *error);

/* The handle of a launch that is only counted. */
#define BACKLOG_NO_RECORD UINT64_MAX

/* Counts a launch, and keeps a copy unless that is NULL or has no room. Returns its handle. */
uint64_t backlog_add(struct backlog *backlog, const struct buffer *launch);
void backlog_withdraw(struct backlog *backlog, uint64_t handle);
/* Withdraws the launch in transit, if there still is one. Both sides call it. */
void backlog_end_transit(struct backlog *backlog);

/* Copies the next launch that has not been withdrawn, and moves `*position`, which begins at 0,
 * past it. False after the last. */
bool backlog_read(const struct backlog *backlog, uint64_t *position, struct buffer *launch);

#endif
