/* Finds the data races of one launch, and its uses of memory that was never written. Its
 * work-groups must run in order, on one host thread. */
#ifndef RUNTIME_CHECKS_RACES_H
#define RUNTIME_CHECKS_RACES_H

#include "runtime/checks/finding.h"
#include "runtime/checks/kernel-facts.h"

struct races;

/* The facts are borrowed. NULL if memory ran out. */
struct races *races_create(const struct launch *launch, const struct kernel_facts *facts);
/* Adds what was found, and frees the rest. False if memory ran out on the way. */
bool races_finish(struct races *races, struct findings *findings);

/* As in struct emu_guard. The marks last as long as the struct. */
void races_watch(struct races *races, const struct emu_batch *batch);
void races_note_barrier(struct races *races, struct emu_thread *thread,
                        enum emu_barrier_event event, unsigned name);
const uint8_t *races_marks(const struct races *races);
void races_pass_mark(struct races *races, struct emu_thread *thread);

#endif
