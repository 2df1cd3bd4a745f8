/* Finds uses of local and global memory that was never written. A load of such bytes is followed
 * (emulator/taint.h), and is reported once its value decides a branch or an address, or is stored
 * in global memory after arithmetic. A copy from global memory leaves its target as unwritten as it
 * was. One from local memory is reported, since nothing else could have written that.
 *
 * Work-groups must run one after another. */
#ifndef RUNTIME_CHECKS_UNWRITTEN_H
#define RUNTIME_CHECKS_UNWRITTEN_H

#include "runtime/checks/conflicts.h"

struct unwritten;

/* The accessors are borrowed. NULL if memory ran out. */
struct unwritten *unwritten_create(const struct launch *launch, const struct accessors *accessors);
/* It takes NULL. Returns false if memory ran out on the way. */
bool unwritten_destroy(struct unwritten *unwritten);

/* Before any of the calls below, for the thread's group. */
void unwritten_enter_group(struct unwritten *unwritten, uint64_t group);
/* Whether unwritten_step has to come before each of the group's instructions. */
bool unwritten_is_following(const struct unwritten *unwritten);
void unwritten_step(struct unwritten *unwritten, struct emu_thread *thread);
/* The first is for every batch. The second comes after it, unless the memory is the thread's own.
 */
void unwritten_transfer(struct unwritten *unwritten, const struct emu_batch *batch);
void unwritten_watch(struct unwritten *unwritten, const struct emu_batch *batch, uint32_t accessor);

/* Leaves out the reads that a race explains. */
void unwritten_report(const struct unwritten *unwritten, const struct conflicts *conflicts,
                      struct findings *findings);

#endif
