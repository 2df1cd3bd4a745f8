/* The happens-before order of accesses, which holds whatever the schedule.
 *
 * Work-groups run one after another, and a clock ticks at each event that orders accesses. An
 * access is known by its stamp, which has that clock in its top bits, so that most questions are
 * one comparison.
 *
 * A barrier orders what its producers did before they signalled, and what a thread does after its
 * wait. If every thread signalled and has touched nothing since, that is all up to one time. A
 * split or named barrier needs a time for each thread: a vector clock.
 *
 * Atomic operations order accesses leniently: each releases what its sub-group has done, and each
 * whose result is used acquires all that has been released, at whatever address. That can hide a
 * race, but cannot invent one. */
#ifndef RUNTIME_CHECKS_ORDER_H
#define RUNTIME_CHECKS_ORDER_H

#include "base/array.h"
#include "emulator/emulator.h"

#define ORDER_MAX_THREADS 128

/* From the lowest bit: lane, thread, whether the access is scalar or otherwise counts for all of
 * the thread's lanes, site, clock. */
enum {
    STAMP_THREAD_SHIFT = 5,
    STAMP_ITEM_MASK = 0xfff,
    STAMP_WHOLE_THREAD = 0x1000,
    STAMP_SITE_SHIFT = 13,
    STAMP_SITE_LIMIT = 0x8000,
    STAMP_CLOCK_SHIFT = 28,
};

static inline unsigned stamp_lane(uint64_t stamp)
{
    return stamp % EMU_MAX_LANES;
}

static inline unsigned stamp_thread(uint64_t stamp)
{
    return (stamp & STAMP_ITEM_MASK) >> STAMP_THREAD_SHIFT;
}

static inline unsigned stamp_site(uint64_t stamp)
{
    return (stamp >> STAMP_SITE_SHIFT) % STAMP_SITE_LIMIT;
}

/* Each time is a stamp with only a clock. What came before it has a lower stamp. */
struct thread_times {
    uint64_t sub_group_barrier;
    /* By any atomic operation. */
    uint64_t released;
    /* Its last signal, and whether it has accessed memory since. */
    uint64_t signalled;
    bool has_accessed;
};

/* What is known to be over: to a thread, or to those that will pass a barrier. Times only grow, and
 * those left from an earlier work-group say nothing of this one. */
struct known_times {
    /* Of all threads. */
    uint64_t all;
    /* By any atomic operation, and by one on global memory. */
    uint64_t acquired, acquired_globally;
    /* Only used once `has_vectors` is set. */
    uint64_t by_thread[ORDER_MAX_THREADS];
};

/* The owner sets the first two fields, and zeroes the rest. */
struct order {
    uint64_t group_total;
    unsigned thread_count;

    uint64_t now, group_start;
    /* The `all` of the thread that makes the access. */
    uint64_t barrier;
    struct thread_times threads[ORDER_MAX_THREADS];
    struct known_times known[ORDER_MAX_THREADS];
    /* By barrier: from the signals so far, and from those before it last opened. */
    struct known_times gathered[GPU_BARRIERS], opened[GPU_BARRIERS];
    bool has_vectors;
    /* In the running group: the latest `acquired_globally` that an atomic operation has passed on,
     * and whether one was on local memory. */
    uint64_t relayed;
    bool has_local_atomics;
    /* By group. */
    ARRAY(uint64_t) group_starts;
    /* By group and thread; NULL until there is an atomic operation on global memory. */
    uint64_t *released_globally;
    /* Memory ran out. */
    bool failed;
};

void order_deinit(struct order *order);

/* Groups must come in rising order. The one that is running already changes nothing. */
void order_enter_group(struct order *order, uint64_t group);
void order_signal_barrier(struct order *order, unsigned thread, unsigned name);
void order_open_barrier(struct order *order, unsigned name, bool is_for_all);
void order_pass_barrier(struct order *order, unsigned thread, unsigned name);
void order_pass_sub_group_barrier(struct order *order, unsigned thread);
/* Before an atomic operation, and after it. */
uint64_t order_tick(struct order *order);
void order_synchronise(struct order *order, unsigned thread, bool is_global, bool acquires);

uint64_t order_group_of(const struct order *order, uint64_t stamp);
/* Use order_precedes. */
bool order_precedes_by_atomics(const struct order *order, uint64_t earlier, uint64_t current);

/* Before the stamps of a thread's access are made and compared. */
static inline void order_begin_access(struct order *order, unsigned thread)
{
    order->barrier = order->known[thread].all;
    order->threads[thread].has_accessed = true;
}

/* For two stamps of the running group. */
static inline bool order_precedes_by_barriers(const struct order *order, uint64_t earlier,
                                              uint64_t current)
{
    return earlier < order->barrier ||
           (order->has_vectors &&
            earlier < order->known[stamp_thread(current)].by_thread[stamp_thread(earlier)]);
}

/* `earlier` is not 0, and `current` is of the running group. */
static inline bool order_precedes(const struct order *order, uint64_t earlier, uint64_t current)
{
    if (earlier >= order->group_start) {
        uint64_t difference = (earlier ^ current) & STAMP_ITEM_MASK;
        if (difference == 0 || order_precedes_by_barriers(order, earlier, current))
            return true;
        if (difference < EMU_MAX_LANES &&
            ((earlier | current) & STAMP_WHOLE_THREAD ||
             earlier < order->threads[stamp_thread(current)].sub_group_barrier))
            return true;
    }
    return order_precedes_by_atomics(order, earlier, current);
}

#endif
