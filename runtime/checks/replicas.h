/* Where a block has fewer elements than its program has work items, Triton gives each element to
 * several of them. All load it, and only one stores it. An update in place then looks like a race
 * between that store and the others' loads, whose values are thrown away. This tells such pairs. */
#ifndef RUNTIME_CHECKS_REPLICAS_H
#define RUNTIME_CHECKS_REPLICAS_H

#include "base/array.h"
#include "emulator/guard.h"

/* Accessors are numbered by the caller. Zero it, and set `thread_count`. */
struct replicas {
    unsigned thread_count;
    ARRAY(struct replica_accessor) accessors;
    struct arena arena; /* tells whether memory ran out */
};

/* For each message to global memory. `lanes` has a bit for each that takes part. */
void replicas_watch(struct replicas *replicas, uint32_t accessor, const struct emu_batch *batch,
                    uint32_t lanes);
/* The load of that work item has raced with a store of its own work-group. */
void replicas_note_race(struct replicas *replicas, uint32_t load, uint32_t store, unsigned thread,
                        unsigned lane);
/* Whether the store writes back to where its work items have just loaded from, and none of those
 * that raced with it ever takes part in it. */
bool replicas_explain(const struct replicas *replicas, uint32_t load, uint32_t store);

#endif
