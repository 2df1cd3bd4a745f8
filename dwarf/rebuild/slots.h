/* Stage: finds the stack slots of the variables that live in memory.
 * Reads:    the dbg.declare calls, the IR that computes their addresses, and IGC's claims.
 * Produces: each version's `is_in_memory`, `claimed`, `address` and `affine`; each address value's
 *           `slot`. It asks for the registers that an address needs to be tracked. */
#ifndef DWARF_REBUILD_SLOTS_H
#define DWARF_REBUILD_SLOTS_H

#include "dwarf/rebuild/variables.h"

/* Consecutive stores that together assign one version. */
struct store_group {
    struct version *version;
    const struct llvm_value *first, *last;
    uint64_t size;
    bool has_value;                 /* not all are zeros */
    bool is_declared;               /* the version's dbg.declare comes right before them */
    const struct version *declared; /* by the last dbg.declare since the last store */
};

void find_slots(struct rebuild *rebuild, struct machine_function *function);

/* The version whose stack slot an address points into; may be null. Accepts null. */
struct version *slot_at(const struct llvm_value *address);
/* Makes updates of stores and dbg.declare calls. find_updates gives it the values of a basic block
 * in order, with one `group` that starts zeroed. */
void add_slot_updates(struct rebuild *rebuild, struct store_group *group,
                      const struct llvm_value *value);

#endif
