/* Notices the signals that ask a program to stop what it is doing, if the program handles them.
 *
 * Python only runs a handler between two bytecodes, which a thread that waits for an endless launch
 * never comes to. So while a thread waits or a launch runs, a tap stands in front of each such
 * handler. For Python's main thread the tap holds the signal back, so that handover.c can see
 * whether its handler raises.
 */
#ifndef DRIVER_HOST_SIGNALS_H
#define DRIVER_HOST_SIGNALS_H

#include <stdbool.h>

struct signal_watch {
    unsigned arrivals_before, cancellations_before;
    bool holds;
};

/* Any number of threads may watch at once. Only the main thread may ask to `hold`, and must see to
 * signals_release afterwards. */
struct signal_watch signals_watch(bool hold);
void signals_unwatch(const struct signal_watch *watch);
/* A watch that sets no taps, and need not be ended. It notices what those of others do. */
struct signal_watch signals_mark(void);
/* One has come since the watch began, or is still held. */
bool signals_have_arrived(const struct signal_watch *watch);
/* SIGINT has come since the watch began. */
bool signals_have_cancelled(const struct signal_watch *watch);

bool signals_are_held(void);
/* Passes those that are held to their handlers, in the calling thread. */
void signals_release(void);

#endif
