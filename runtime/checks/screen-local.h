/* The screen's record of local memory, for the work-groups that one host thread runs.
 *
 * Between most barriers it is only read. So reads are put off until there is a write, and are
 * dropped if the next barrier comes first. Or they are waived, and a write is then too late. */
#ifndef RUNTIME_CHECKS_SCREEN_LOCAL_H
#define RUNTIME_CHECKS_SCREEN_LOCAL_H

#include "runtime/checks/screen-request.h"

/* The owner sets the first field and zeroes the rest. */
struct screened_local {
    size_t size;
    struct cells cells;
    /* For each byte, 1 once the running group has written it. */
    uint8_t *is_written;
    /* Since the last barrier. */
    bool has_change, has_waived;
    /* Bytes in a row that are known to be written. */
    struct emu_surface written;
    ARRAY(struct deferred_read) deferred;
};

void screened_local_deinit(struct screened_local *local);

void screened_local_begin_group(struct screened_local *local);
/* For one that orders all accesses so far. */
void screened_local_pass_barrier(struct screened_local *local);
/* As a guard's `waive`. It holds until the next barrier or group. */
struct emu_surface screened_local_waive(struct screened_local *local, uint64_t address);
/* False if it is suspect, or memory ran out. */
bool screened_local_add(struct screened_local *local, const struct screened_request *screened);

#endif
