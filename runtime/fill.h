/* Stands in for the garbage that a GPU leaves in a work-group's memories. */
#ifndef RUNTIME_FILL_H
#define RUNTIME_FILL_H

#include "runtime/launch.h"

/* For a group that has just been started: sets its local, private and scratch memory, and the
 * registers that hold no payload, to the launch's `fill`. */
void fill_group(const struct launch *launch, struct emu_group *group);

#endif
