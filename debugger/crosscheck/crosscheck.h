/* Runs each launch a second time in another build, on a copy of its memory, and reports the first
 * value in which the two part. docs/crosscheck.md has the method. */
#ifndef DEBUGGER_CROSSCHECK_CROSSCHECK_H
#define DEBUGGER_CROSSCHECK_CROSSCHECK_H

#include "debugger/crosscheck/numbers.h"
#include "debugger/crosscheck/reference-build.h"
#include "runtime/capture/recorder.h"
#include "runtime/checks/checks.h"

/* The texts are borrowed. */
struct crosscheck_options {
    struct recipe reference;
    /* Relative, or TOLERANCE_BY_TYPE. */
    double tolerance;
    /* Only the launches that it chooses are compared. With a path, the first that differs is
     * captured there by `recorder`. */
    struct recorder_options choice;
    struct recorder *recorder;
    /* The capture that is being replayed, or NULL. */
    const char *replay;
    /* The path of igcdbg-compile. */
    const char *compiler;
    struct checks *checks;
    /* As for the program's own launches; 0 seconds for no limit. */
    unsigned jobs;
    double timeout_seconds;
    /* Asked often. Once it holds, the launch is given up. */
    bool (*is_cancelled)(void);
};

struct crosscheck;
struct compared_launch;

struct crosscheck *crosscheck_create(const struct crosscheck_options *options, struct error *error);
/* It takes NULL. */
void crosscheck_destroy(struct crosscheck *crosscheck);

/* Before the launch runs: builds and runs its reference. NULL if it is not to be compared, or
 * cannot be, which is then said. */
struct compared_launch *crosscheck_begin(struct crosscheck *crosscheck,
                                         const struct launch *launch);
/* How long the program's own build may take, in milliseconds, before it counts as endless. */
int64_t crosscheck_patience(const struct compared_launch *compared);
/* After it has run: compares, reports, and frees it. One that was interrupted is not compared. */
void crosscheck_end(struct compared_launch *compared, bool has_finished, bool is_interrupted);
/* Must hear of each of the program's kernels that is unloaded. */
void crosscheck_forget_kernel(struct crosscheck *crosscheck, uint64_t kernel_id);

/* Prints the counts. Fails if the reference that the user chose could not be built. */
bool crosscheck_finish(const struct crosscheck *crosscheck);
bool crosscheck_has_captured(const struct crosscheck *crosscheck);

#endif
