#include "runtime/checks/order.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void order_deinit(struct order *order)
{
    free(order->group_starts.items);
    free(order->released_globally);
}

uint64_t order_tick(struct order *order)
{
    order->now += UINT64_C(1) << STAMP_CLOCK_SHIFT;
    order->failed |= order->now == 0;
    return order->now;
}

void order_enter_group(struct order *order, uint64_t group)
{
    while (order->group_starts.count <= group && !order->failed) {
        order->group_start = order_tick(order);
        order->failed |= !ARRAY_APPEND(NULL, &order->group_starts, order->group_start);
        memset(order->threads, 0, order->thread_count * sizeof *order->threads);
        for (unsigned i = 0; i < order->thread_count; i++) {
            order->known[i].all = order->group_start;
            order->known[i].acquired = order->known[i].acquired_globally = 0;
        }
        order->relayed = 0;
        order->has_local_atomics = false;
        for (unsigned i = 0; i < GPU_BARRIERS; i++)
            order->gathered[i].acquired_globally = order->opened[i].acquired_globally = 0;
    }
}

static void learn(const struct order *order, struct known_times *to, const struct known_times *from)
{
    to->all = MAX(to->all, from->all);
    to->acquired = MAX(to->acquired, from->acquired);
    to->acquired_globally = MAX(to->acquired_globally, from->acquired_globally);
    for (unsigned i = 0; order->has_vectors && i < order->thread_count; i++)
        to->by_thread[i] = MAX(to->by_thread[i], from->by_thread[i]);
}

void order_signal_barrier(struct order *order, unsigned thread, unsigned name)
{
    learn(order, &order->gathered[name], &order->known[thread]);
    order->gathered[name].by_thread[thread] = order_tick(order);
    order->threads[thread].signalled = order->now;
    order->threads[thread].has_accessed = false;
}

void order_open_barrier(struct order *order, unsigned name, bool is_for_all)
{
    struct known_times *gathered = &order->gathered[name];
    /* A thread that has done nothing since its signal is known up to now. */
    uint64_t all = is_for_all ? order->now : 0;
    for (unsigned i = 0; is_for_all && i < order->thread_count; i++)
        if (order->threads[i].has_accessed || order->threads[i].signalled != gathered->by_thread[i])
            all = MIN(all, gathered->by_thread[i]);
    order->has_vectors |= all != order->now;
    gathered->all = MAX(gathered->all, all);
    learn(order, &order->opened[name], gathered);
}

void order_pass_barrier(struct order *order, unsigned thread, unsigned name)
{
    learn(order, &order->known[thread], &order->opened[name]);
}

void order_pass_sub_group_barrier(struct order *order, unsigned thread)
{
    order->threads[thread].sub_group_barrier = order_tick(order);
}

/* A group has one more entry than threads: up to the barrier before its last release, what any of
 * them did is released. */
static uint64_t *releases_of(const struct order *order, uint64_t group)
{
    return order->released_globally + group * (order->thread_count + 1);
}

/* With its own accesses, a thread releases those that it has learnt of within its group. */
static void release_globally(struct order *order, unsigned thread)
{
    if (!order->released_globally)
        order->released_globally =
            calloc(order->group_total, (order->thread_count + 1) * sizeof(uint64_t));
    order->failed |= !order->released_globally;
    if (order->failed)
        return;
    const struct known_times *known = &order->known[thread];
    uint64_t *releases = releases_of(order, order->group_starts.count - 1);
    for (unsigned i = 0; order->has_vectors && i < order->thread_count; i++)
        releases[i] = MAX(releases[i], known->by_thread[i]);
    for (unsigned i = 0; order->has_local_atomics && i < order->thread_count; i++)
        releases[i] = MAX(releases[i], MIN(known->acquired, order->threads[i].released));
    releases[thread] = order->now;
    releases[order->thread_count] = MAX(releases[order->thread_count], known->all);
}

void order_synchronise(struct order *order, unsigned thread, bool is_global, bool acquires)
{
    struct known_times *known = &order->known[thread];
    /* The operation itself is released, but is not acquired: its lanes do not wait for each other.
     */
    uint64_t before = order->now;
    order->threads[thread].released = order_tick(order);
    for (unsigned i = 0; order->has_vectors && i < order->thread_count; i++)
        order->threads[i].released = MAX(order->threads[i].released, known->by_thread[i]);
    order->relayed = MAX(order->relayed, known->acquired_globally);
    order->has_local_atomics |= !is_global;
    if (acquires) {
        known->acquired = before;
        known->acquired_globally = is_global ? before : order->relayed;
    }
    if (is_global)
        release_globally(order, thread);
}

uint64_t order_group_of(const struct order *order, uint64_t stamp)
{
    size_t low = 0, high = order->group_starts.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (order->group_starts.items[middle] <= stamp)
            low = middle;
        else
            high = middle;
    }
    return low;
}

bool order_precedes_by_atomics(const struct order *order, uint64_t earlier, uint64_t current)
{
    const struct known_times *times = &order->known[stamp_thread(current)];
    if (earlier >= order->group_start)
        return earlier < times->acquired &&
               earlier < order->threads[stamp_thread(earlier)].released;
    if (earlier >= times->acquired_globally || !order->released_globally)
        return false;
    const uint64_t *releases = releases_of(order, order_group_of(order, earlier));
    return earlier < releases[stamp_thread(earlier)] || earlier < releases[order->thread_count];
}
