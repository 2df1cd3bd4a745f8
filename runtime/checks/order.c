#include "runtime/checks/order.h"

#include <stdlib.h>
#include <string.h>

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
        order->group_start = order->barrier = order_tick(order);
        order->failed |= !ARRAY_APPEND(NULL, &order->group_starts, order->group_start);
        memset(order->threads, 0, order->thread_count * sizeof *order->threads);
    }
}

void order_open_barrier(struct order *order)
{
    uint64_t acquired = 0;
    for (unsigned i = 0; i < order->thread_count; i++)
        if (order->threads[i].acquired_globally > acquired)
            acquired = order->threads[i].acquired_globally;
    for (unsigned i = 0; acquired && i < order->thread_count; i++)
        order->threads[i].acquired_globally = acquired;
    order->barrier = order_tick(order);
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

void order_synchronise(struct order *order, unsigned thread, bool is_global, bool acquires)
{
    struct thread_times *times = &order->threads[thread];
    /* The operation itself is released, but is not acquired: its lanes do not wait for each other.
     */
    uint64_t before = order->now;
    times->released = order_tick(order);
    if (acquires)
        times->acquired = before;
    if (!is_global)
        return;
    if (acquires)
        times->acquired_globally = before;
    if (!order->released_globally)
        order->released_globally =
            calloc(order->group_total, (order->thread_count + 1) * sizeof(uint64_t));
    order->failed |= !order->released_globally;
    if (order->failed)
        return;
    uint64_t *releases = releases_of(order, order->group_starts.count - 1);
    releases[thread] = times->released;
    releases[order->thread_count] = order->barrier;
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
    const struct thread_times *times = &order->threads[stamp_thread(current)];
    if (earlier >= order->group_start)
        return earlier < times->acquired &&
               earlier < order->threads[stamp_thread(earlier)].released;
    if (earlier >= times->acquired_globally || !order->released_globally)
        return false;
    const uint64_t *releases = releases_of(order, order_group_of(order, earlier));
    return earlier < releases[stamp_thread(earlier)] || earlier < releases[order->thread_count];
}
