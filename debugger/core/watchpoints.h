/* Watched ranges and variables, and the accesses to them that have not been reported yet. */
#ifndef DEBUGGER_CORE_WATCHPOINTS_H
#define DEBUGGER_CORE_WATCHPOINTS_H

#include "debugger/core/history.h"
#include "debugger/core/storage.h"
#include "debugger/core/tracking.h"

enum watch_kind {
    WATCH_WRITES,
    WATCH_READS,
    WATCH_ACCESSES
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
};

struct watchpoint {
    enum watch_kind kind;
    /* The front end's name for it. */
    uint64_t label;
    uint64_t size;
    bool is_enabled;
    /* What is watched: the variable if there is one, or else `size` bytes of storage. */
    struct tracked_variable *variable;
    struct storage storage;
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
    /* If not NULL, it is kept up to date and stops nothing: what a function is about to return. */
    struct tracked_variable *result;
};

void watchpoints_deinit(struct watchpoints *watchpoints);

/* The record with that kind, label and size. If there is none, a disabled one is added for the
 * caller to fill in, and `*is_new` is set. NULL if memory ran out. */
struct watchpoint *watchpoints_get(struct watchpoints *watchpoints, enum watch_kind kind,
                                   uint64_t label, uint64_t size, bool *is_new);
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
/* After going back to just before the last hit: gives its variables the values that they had. */
void watchpoints_undo_hit(struct watchpoints *watchpoints);
void watchpoints_clear_hits(struct watchpoints *watchpoints);

#endif
