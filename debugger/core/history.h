/* What it takes to go back within a launch.
 *
 * The emulator is deterministic, so little has to be kept. History is a chain of epochs. Each has a
 * starting state, which is the start of a work-group or a snapshot; the order in which hardware
 * threads then ran; and what they overwrote in global memory. Any moment of an epoch is reached by
 * going back to its start and running again. Going back forgets what came later. */
#ifndef DEBUGGER_CORE_HISTORY_H
#define DEBUGGER_CORE_HISTORY_H

#include "base/array.h"
#include "debugger/core/storage.h"

/* In bytes. Beyond it the oldest epochs are forgotten. */
#define HISTORY_DEFAULT_LIMIT ((size_t)256 << 20)

/* A hardware thread ran this many instructions. */
struct slice {
    unsigned thread;
    uint64_t count;
};

struct schedule {
    ARRAY(struct slice) slices;
};

struct history {
    struct execution *execution;
    size_t limit;
    /* Its beginning is no longer the launch's. */
    bool is_cut;
    /* Memory ran out or the limit is 0, so nothing is recorded and there is no going back. */
    bool is_lost;
    /* While set, the last epoch does not end. */
    bool is_replaying;
    /* Counts all but running on: each new work-group, rewind, and change of the user's. */
    uint64_t turns;

    struct epoch *first, *last;
    /* Of all epochs but the last. */
    size_t size;
    /* The user's changes that history_rewind_to_group has undone, the earliest first. */
    struct edit *undone;
};

/* Begins the first work-group. The execution is borrowed. */
void history_init(struct history *history, struct execution *execution, size_t limit);
void history_deinit(struct history *history);

/* As execution_start_group and execution_run, recorded. */
void history_start_group(struct history *history, uint64_t index);
enum emu_stop history_run(struct history *history, unsigned thread, struct emu_control *control,
                          struct emu_fault *fault);
/* As emu_group_check_deadlock, recorded. */
enum emu_stop history_check_deadlock(struct history *history, struct emu_fault *fault);
/* Makes the user's change to memory or a register, at the present moment of the storage's thread.
 * Going back past it takes it back. False if the bytes are not all writable. */
bool history_write(struct history *history, const struct storage *storage, const void *bytes,
                   size_t size);

/* Goes back to the start of the last epoch. If `schedule` is not NULL, it gets what ran since, and
 * the caller frees its items. */
void history_rewind(struct history *history, struct schedule *schedule);
/* After that: runs the first `ticks` instructions of the schedule again. */
void history_replay(struct history *history, const struct schedule *schedule, uint64_t ticks);
/* Takes back the instruction that has just run; false if history does not have it. */
bool history_undo_instruction(struct history *history);
/* After a rewind: makes the epoch before it the last one, which must then be rewound too.
 * False, with no change, if there is none. */
bool history_drop_epoch(struct history *history);
/* Whether the last epoch begins where its work-group does. */
bool history_epoch_starts_group(const struct history *history);

bool history_has_group(const struct history *history, uint64_t index);
/* Goes back to the start of a work-group that it has. The user's changes since then are made again
 * as their threads come to where they were. */
void history_rewind_to_group(struct history *history, uint64_t index);

#endif
