/* The ranges that GDB has asked to watch, and the accesses to them that it has not heard of yet. */
#ifndef DEBUGGER_GDB_WATCHPOINTS_H
#define DEBUGGER_GDB_WATCHPOINTS_H

#include "debugger/gdb/history.h"
#include "debugger/gdb/shadows.h"

/* As in the "Z" packets. */
enum watch_kind {
    WATCH_WRITES = 2,
    WATCH_READS,
    WATCH_ACCESSES
};

/* What GDB's address stands for. */
struct watched_place {
    /* If so, `address` counts from the start of the general registers of the frame at `depth`. */
    bool is_register;
    unsigned depth;
    /* If set, it is watched as a register is, but `depth` and `address` mean nothing. */
    struct shadow *shadow;
    enum emu_space space;
    uint64_t address;
};

/* What one instruction did to a watched range. */
struct watch_hit {
    unsigned thread;
    uint32_t offset, lanes;
    bool writes;
    /* Those of the lanes that are still to be reported, and which of them comes first. */
    uint32_t pending;
    unsigned first_lane;
    uint64_t first_address;
    /* The watchpoint's owner is to be told too, if GDB does not stop. */
    bool tells_owner;
};

struct watchpoint {
    enum watch_kind kind;
    uint64_t address, size;
    /* GDB takes its watchpoints out at every stop, so the record outlives that. */
    bool is_inserted;
    struct watched_place place;
    /* The work item that was selected when it was set. Local memory is watched only in its group,
     * and private memory and registers only in its hardware thread. */
    uint64_t launch_number, group_index;
    struct lane owner;
    struct watch_hit hit;
};

/* A zeroed struct is empty. */
struct watchpoints {
    ARRAY(struct watchpoint) all;
    /* Of the running launch. */
    uint64_t launch_number;
    bool has_hits;
};

void watchpoints_deinit(struct watchpoints *watchpoints);

/* The record of that range, which is added, not inserted and with `*is_new` set, if there is none.
 * NULL if memory ran out. */
struct watchpoint *watchpoints_get(struct watchpoints *watchpoints, enum watch_kind kind,
                                   uint64_t address, uint64_t size, bool *is_new);
/* Forgets ranges outside global memory whose owner has finished, so that they can be set anew. */
void watchpoints_forget_finished(struct watchpoints *watchpoints,
                                 const struct execution *execution);
bool watchpoint_owner_is_running(const struct watchpoints *watchpoints,
                                 const struct watchpoint *watchpoint,
                                 const struct execution *execution);

/* As history_run, but it may end sooner. If it sets `*was_hit`, the last instruction that ran is
 * the one that hit, and earlier hits are forgotten. */
enum emu_stop watchpoints_run(struct watchpoints *watchpoints, struct history *history,
                              unsigned thread, struct emu_control *control, struct emu_fault *fault,
                              bool *was_hit);
/* After going back to just before the last hit: gives its shadows the values that they had. */
void watchpoints_undo_hit(struct watchpoints *watchpoints);
void watchpoints_clear_hits(struct watchpoints *watchpoints);

#endif
