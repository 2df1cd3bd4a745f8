/* The accesses that a launch has made to local memory, or to global memory, and their order. Each
 * new one is compared with them, and what it races with is noted. */
#ifndef RUNTIME_CHECKS_LEDGER_H
#define RUNTIME_CHECKS_LEDGER_H

#include "runtime/checks/conflicts.h"
#include "runtime/checks/order.h"
#include "runtime/checks/shadow.h"

struct ledger {
    const struct launch *launch;
    bool is_local;
    struct accessors *accessors;
    struct conflicts *conflicts;
    struct order order;
    /* The offset of the last barrier that has ordered this memory in the running group, or 0. */
    uint32_t last_barrier;
    /* The last whose flags have left it out, and the time at which that opened. */
    struct site unfenced_barrier;
    uint64_t unfenced_time;
    struct plane_pool pool;
    /* Of local memory, or of each allocation that has been touched. */
    ARRAY(struct shadow) shadows;
    /* Memory ran out. */
    bool failed;
};

/* On a zeroed struct. The accessors and the conflicts are borrowed. False if memory ran out. */
bool ledger_init(struct ledger *ledger, const struct launch *launch, bool is_local,
                 struct accessors *accessors, struct conflicts *conflicts);
void ledger_deinit(struct ledger *ledger);

/* As order_enter_group. False if memory has run out. */
bool ledger_enter_group(struct ledger *ledger, uint64_t group);
/* For the reports: a barrier has opened. It is for the caller to tell the order. */
void ledger_note_barrier(struct ledger *ledger, const struct site *site, bool is_fenced);
/* If `is_per_thread`, the access races with none of the same hardware thread. */
void ledger_add(struct ledger *ledger, const struct emu_batch *batch, uint32_t accessor,
                bool is_per_thread);

#endif
