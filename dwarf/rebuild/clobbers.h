/* The writes that state_apply does not see: those of a callee, those through an address register,
 * those to the accumulators on the side, and those that other lanes make while one lane waits. */
#ifndef DWARF_REBUILD_CLOBBERS_H
#define DWARF_REBUILD_CLOBBERS_H

#include "dwarf/rebuild/register-state.h"

/* Indexes the writes of all the code. Null if memory ran out. */
struct clobbers *clobbers_find(struct rebuild *rebuild);
/* Applies what an instruction writes besides its destination. */
void clobbers_apply(const struct clobbers *clobbers, struct register_state *state, uint32_t index);
/* Applies what other lanes may write while one that left the branch at `from` waits at `to`. */
void clobbers_diverge(const struct clobbers *clobbers, struct register_state *state, uint32_t from,
                      uint32_t to);

#endif
