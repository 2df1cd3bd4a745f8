/* A run that leaves no mark: its faults are passed over, and its writes can be undone. */
#ifndef RUNTIME_REHEARSAL_H
#define RUNTIME_REHEARSAL_H

#include "runtime/journal.h"

/* A zeroed struct may be freed. It must not be moved. */
struct rehearsal {
    /* The owner may set it. Otherwise a stack overflow ends the run. */
    bool forgives_all;

    const struct emu_memory *memory;
    struct journal journal;
    struct emu_guard guard;
};

/* Each puts the rehearsal's guard into the setup. A trace needs the first, which watches every
 * access; with the second, all but writes to global memory keep their speed. */
void rehearsal_watch(struct rehearsal *rehearsal, struct emu_setup *setup);
void rehearsal_admit(struct rehearsal *rehearsal, struct emu_setup *setup);
/* It undoes what is left to undo. */
void rehearsal_deinit(struct rehearsal *rehearsal);

/* Puts global memory back as it was, and is then ready for another run. */
void rehearsal_undo(struct rehearsal *rehearsal);

#endif
