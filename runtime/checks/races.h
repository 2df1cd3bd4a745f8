/* Finds data races, and reads of local memory that was never written, in one launch. Its
 * work-groups must run in order, on one host thread. */
#ifndef RUNTIME_CHECKS_RACES_H
#define RUNTIME_CHECKS_RACES_H

#include "runtime/checks/finding.h"
#include "runtime/launch.h"

struct races;

/* Without `knows_sub_group_barriers`, the lanes of one thread are not checked against each other.
 * NULL if memory ran out. */
struct races *races_create(const struct launch *launch, bool knows_sub_group_barriers);
/* Adds what was found, and frees the rest. False if memory ran out on the way. */
bool races_finish(struct races *races, struct findings *findings);

/* As in struct emu_guard. */
void races_watch(struct races *races, const struct emu_batch *batch);
void races_note_barrier(struct races *races, struct emu_thread *thread,
                        enum emu_barrier_event event, unsigned name);
void races_pass_sub_group_barrier(struct races *races, struct emu_thread *thread);

#endif
