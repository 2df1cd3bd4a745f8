/* Stores a program's launches in a capture. Of its memory, only the allocations that a launch is
 * given or touches are stored. */
#ifndef RUNTIME_CAPTURE_RECORDER_H
#define RUNTIME_CAPTURE_RECORDER_H

#include "emulator/guard.h"
#include "runtime/launch.h"

struct recorder_options {
    const char *path;
    /* Only launches of the kernel with this name, in the source or the binary; NULL for all. */
    const char *kernel;
    /* Only this one of those, counted from 1; 0 for all. */
    uint64_t launch;
};

/* Whether they choose the next launch of a kernel that the source calls `name`. `match_count`
 * begins at 0, and is kept from one launch to the next. */
bool recorder_options_choose(const struct recorder_options *options,
                             const struct loaded_kernel *kernel, const char *name,
                             uint64_t *match_count);

struct recorder;

/* The options' texts are borrowed. */
struct recorder *recorder_create(const struct recorder_options *options, struct error *error);
/* Leaves no file unless it was finished. */
void recorder_destroy(struct recorder *recorder);

/* Returns whether the launch is to be stored. If so, recorder_watch must hear of all its accesses,
 * from one host thread, and recorder_end must follow. */
bool recorder_begin(struct recorder *recorder, const struct launch *launch);
/* `context` is the recorder. */
void recorder_watch(void *context, const struct emu_batch *batch);
void recorder_end(struct recorder *recorder, bool has_finished);

/* Writes the file, and gives how many launches are in it. It fails if any that was asked for is
 * missing; the file then has those before that, if there are any. */
bool recorder_finish(struct recorder *recorder, size_t *launch_count, struct error *error);

#endif
