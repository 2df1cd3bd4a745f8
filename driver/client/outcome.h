/* Tells the program how a launch went. */
#ifndef DRIVER_CLIENT_OUTCOME_H
#define DRIVER_CLIENT_OUTCOME_H

#include "runtime/protocol/protocol.h"

/* Passes on the kernel's output and the reports. Call it in the thread that is to have the
 * exception, if there is one: the front end then takes the launch for done. Returns false if it is
 * for the front end to tell of a failure, with its own code. */
bool outcome_deliver(const struct launch_reply *reply, struct error *error);
/* For a front end that fails the call anyway: the same with no exception. `error` is always set. */
void outcome_deliver_refusal(const struct launch_reply *reply, struct error *error);

#endif
