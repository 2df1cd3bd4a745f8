/* The launches that a process has enqueued and not yet sent.
 *
 * A process may die with no notice, by _exit or a crash, and their reports are still due. So the
 * driver keeps copies in the last bytes of the window. The server reads them only after the process
 * has gone, and trusts nothing there. One thread writes at a time. */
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
    /* How many launches have not been sent, whether or not they have a record. */
    _Atomic uint32_t launch_count;
    /* Bytes of `records` in use. */
    _Atomic uint64_t size;
    /* Each is a 32-bit size, a 32-bit flag that it has been withdrawn, and a PROTOCOL_LAUNCH. */
    uint8_t records[];
};

/* NULL if it cannot be mapped. It is unmapped with window_unmap and BACKLOG_SIZE. */
struct backlog *backlog_map(const struct window *window, struct error *error);

/* Returns the record, or NULL if there is no room. */
uint8_t *backlog_add(struct backlog *backlog, const struct buffer *launch);
void backlog_withdraw(uint8_t *record);

/* Copies the next launch that has not been withdrawn, and moves `*position`, which begins at 0,
 * past it. False after the last. */
bool backlog_read(const struct backlog *backlog, uint64_t *position, struct buffer *launch);

#endif
