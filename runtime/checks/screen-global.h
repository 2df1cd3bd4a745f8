/* The screen's record of global memory, which all host threads share.
 *
 * Most allocations are only read, and keeping tags for those would cost more than all the rest. So
 * reads are skipped until an allocation is written. If some have been skipped by then, the launch
 * has to run again. */
#ifndef RUNTIME_CHECKS_SCREEN_GLOBAL_H
#define RUNTIME_CHECKS_SCREEN_GLOBAL_H

#include <pthread.h>

#include "runtime/checks/screen-request.h"
#include "runtime/checks/shadow.h"

struct screened_area;

/* The owner sets the first two fields and zeroes the rest. */
struct screened_memory {
    const struct launch *launch;
    pthread_mutex_t lock;
    ARRAY(struct screened_area *) areas;
    /* How often the launch has had to run again. */
    unsigned retries;
};

/* What one host thread keeps for itself. It must outlive the tags. Zero it. */
struct screened_view {
    struct plane_pool pool;
    ARRAY(struct screened_area *) areas;
};

void screened_memory_deinit(struct screened_memory *memory);
void screened_view_deinit(struct screened_view *view);

enum screen_verdict screened_memory_add(struct screened_memory *memory, struct screened_view *view,
                                        const struct screened_request *screened);

/* As a guard's `waive`. It holds for the whole run. */
struct emu_surface screened_memory_waive(struct screened_memory *memory, struct screened_view *view,
                                         uint64_t address);

/* Once nothing runs, one of these. The first restores the bytes that were written, and drops the
 * tags. The second notes those bytes as written. */
void screened_memory_undo(struct screened_memory *memory);
void screened_memory_commit(const struct screened_memory *memory);

#endif
