/* Carries out the tasks that are ready, and calls the listeners that are due. This is for
 * waiting.c; the caller has order_lock, which some of these give up for a while. */
#ifndef DRIVER_CLIENT_ENGINE_H
#define DRIVER_CLIENT_ENGINE_H

#include "driver/client/order.h"

bool engine_is_lockstep(void);
/* This thread has come here from a task or a callback. */
bool engine_is_calling(void);

/* Works in the calling thread, on the tasks up to that number, until a launch is long or a callback
 * has used the driver. What is left goes to the driver's threads. `before_launch` is called first,
 * without the lock. */
void engine_run_here(uint64_t last, void (*before_launch)(void *context), void *context);

/* Whether a task up to that number may yet end, with no help from the program. */
bool engine_is_busy(uint64_t last);
/* The running launch if it is long, or else NULL. `*age` is how many milliseconds of the emulator
 * it has had: time at a breakpoint does not count. */
const struct task *engine_long_launch(int64_t *age);
/* How many listeners have returned. */
uint64_t engine_called_count(void);
/* The failures of the present tasks are not to be raised at just any bytecode. */
void engine_spare_program(void);

#endif
