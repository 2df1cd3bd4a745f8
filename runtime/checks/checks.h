/* Runs launches with their faults caught, and their races if asked, and reports them. */
#ifndef RUNTIME_CHECKS_CHECKS_H
#define RUNTIME_CHECKS_CHECKS_H

#include "emulator/guard.h"
#include "runtime/checks/reporter.h"
#include "runtime/schedule.h"

/* Those of one program. The owner sets them up. */
struct checks {
    bool finds_races, finds_nans;
    /* For each launch. */
    uint8_t fill;
    struct reporter reporter;
};

/* Someone else who wants to hear of each message, as a guard's `watch` does. */
struct watcher {
    void (*watch)(void *context, const struct emu_batch *batch);
    void *context;
};

struct checked_launch;

/* As schedule_start, but the launch goes on after a bad access or barrier. With a watcher, which
 * may be NULL, work-groups run in order. A failure is reported too. */
struct checked_launch *checks_start(struct checks *checks, const struct launch *launch,
                                    const struct schedule_options *options,
                                    const struct watcher *watcher, struct error *error);
struct schedule *checks_schedule(const struct checked_launch *checked);
/* As schedule_is_running. Under the race check a launch may run more than once, and this starts the
 * next run, with another schedule. */
bool checks_is_running(struct checked_launch *checked);
/* As schedule_stop, and frees it. It reports what was found and why the launch failed. If that was
 * still running, a report of `kind` gives the `reason` and says where its work items are. */
enum schedule_outcome checks_end(struct checked_launch *checked, enum report_kind kind,
                                 const char *reason, struct error *error);

/* As in the source, where that is known. */
const char *checks_kernel_name(struct checks *checks, const struct loaded_kernel *kernel);

#endif
