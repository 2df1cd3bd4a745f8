/* Where a front end's commands are carried out. A front end decides when each is due, and calls
 * these, or memory.h's copy and fill. All have ended when they return. */
#ifndef DRIVER_CLIENT_WORK_H
#define DRIVER_CLIENT_WORK_H

#include "driver/client/memory.h"

/* Runs what kernel_encode_launch made, and delivers its output and reports (outcome.h). Returns
 * false if it is for the front end to tell of a failure, with its own code. */
bool work_launch(const struct buffer *launch, struct error *error);
/* For a launch that the front end refuses. igcdbg refuses it too, and tells the user why. */
void work_explain_refusal(const struct buffer *launch, struct error *error);
/* Whether an argument of the launch may point into the allocation. */
bool work_launch_uses(const struct buffer *launch, struct allocation allocation);

/* The device's clock, in nanoseconds. */
uint64_t work_clock(void);

#endif
