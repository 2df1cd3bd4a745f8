/* The writes that facts_apply does not see: those of a callee, those through an address register,
 * and those that other lanes make while one lane waits for them. */
#ifndef DWARF_REBUILD_CLOBBERS_H
#define DWARF_REBUILD_CLOBBERS_H

#include "dwarf/rebuild/register-state.h"

struct clobbers;

/* Lives in the scratch arena. Null if memory ran out. */
struct clobbers *clobbers_find(struct rebuild *rebuild);
/* For a call or an indirect write. */
void clobbers_apply(const struct clobbers *clobbers, struct register_state *state, uint32_t index);
/* For a lane that leaves the branch at step `from` for step `to`. */
void clobbers_diverge(const struct clobbers *clobbers, struct register_state *state, uint32_t from,
                      uint32_t to);

#endif
