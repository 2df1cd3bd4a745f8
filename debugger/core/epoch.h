/* What history is made of. Only history.c changes it. */
#ifndef DEBUGGER_CORE_EPOCH_H
#define DEBUGGER_CORE_EPOCH_H

#include "debugger/core/history.h"

struct overwritten {
    uint8_t *target;
    size_t size;
};

/* A change of the user's, and where its thread then was. */
struct edit {
    struct edit *next;
    uint64_t group_index, executed;
    uint32_t offset;
    struct storage storage;
    size_t size;
    uint8_t bytes[];
};

struct epoch {
    struct epoch *previous, *next;
    uint64_t group_index, length;
    /* NULL at the start of the work-group. */
    struct execution_snapshot *snapshot;
    /* The one that began it, or NULL. */
    struct edit *edit;
    struct schedule schedule;
    ARRAY(struct overwritten) writes;
    struct buffer old_bytes;
};

#endif
