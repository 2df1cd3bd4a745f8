/* Tells the program how a launch went: its output, its reports, and an exception.
 *
 * An exception belongs in the thread that made the launch. If that is one of Python's and has gone
 * on, the outcome is kept until it next calls the driver. */
#ifndef DRIVER_CLIENT_OUTCOME_H
#define DRIVER_CLIENT_OUTCOME_H

#include <pthread.h>

#include "runtime/protocol/protocol.h"

struct outcome {
    struct launch_reply reply;
    /* The thread that made the launch. */
    pthread_t thread;
    bool is_for_python;
    /* The enqueue has returned. An error code would now come to whichever thread waits, and end a
     * SYCL program, so Python gets an exception for any failure. */
    bool is_late;
    /* The program may never call the driver again, as when it polls memory for the kernel's sign.
     */
    bool is_urgent;
};

/* Takes over the reply. Returns false if it is for the front end to tell of a failure, with its own
 * code; otherwise that takes the launch for done. */
bool outcome_deliver(struct outcome *outcome, struct error *error);

/* Delivers what was kept for the calling thread, or if that is Python's perhaps `for_all`. */
void outcome_collect(bool for_all);
/* Delivers all that was kept, with no exceptions. */
void outcome_flush(void);
/* Delivers what is urgent and has been kept for too long. The first gives the time for that, as
 * from clock_milliseconds, or 0. */
int64_t outcome_next_deadline(void);
void outcome_press(void);
/* In a forked child. */
void outcome_forget(void);

#endif
