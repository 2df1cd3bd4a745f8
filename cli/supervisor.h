/* Carries out the launches of `igcdbg run`, and looks after those that take long: it keeps their
 * time, shows their progress, and stops them. Several processes may have one each. */
#ifndef CLI_SUPERVISOR_H
#define CLI_SUPERVISOR_H

#include "debugger/crosscheck/crosscheck.h"
#include "runtime/capture/recorder.h"
#include "runtime/checks/checks.h"
#include "runtime/server.h"

/* The owner sets the fields up to the gap, and zeroes the rest. */
struct supervisor {
    struct server *server;
    struct checks checks;
    /* NULL if nothing is captured. */
    struct recorder *recorder;
    /* NULL if nothing is compared. */
    struct crosscheck *crosscheck;
    /* As in struct schedule_options. */
    unsigned jobs;
    void (*wake)(void);
    /* For each launch; 0 for no limit. */
    double timeout_seconds;

    ARRAY(struct running_launch) running;
    /* A launch that was cancelled has not run to its end. */
    bool has_cancelled;
    bool shows_progress;
    int64_t next_progress;
};

/* For a SERVER_LAUNCH. */
void supervisor_start(struct supervisor *supervisor, const struct launch *launch);
/* Answers the launches that have ended or are out of time. Returns the milliseconds within which it
 * must be called again, or -1; it must also be called after `wake`. */
int supervisor_tend(struct supervisor *supervisor);
/* For a SERVER_INTERRUPT. */
void supervisor_interrupt(struct supervisor *supervisor, const struct launch *launch);
/* For a signal to igcdbg itself: interrupts those of the present launches that are still running
 * after that time. */
void supervisor_cancel_all_after(struct supervisor *supervisor, int64_t milliseconds);
/* Interrupts all, and frees what it holds of them. */
void supervisor_stop(struct supervisor *supervisor);

#endif
