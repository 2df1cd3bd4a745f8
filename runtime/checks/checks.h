/* Runs launches with their faults caught, and their races if asked, and prints the reports. */
#ifndef RUNTIME_CHECKS_CHECKS_H
#define RUNTIME_CHECKS_CHECKS_H

#include "emulator/guard.h"
#include "runtime/checks/kernel-facts.h"

struct shown_report {
    const char *summary;
    /* What there has been of it in later launches. */
    uint64_t repeats, launches;
};

/* Those of one program. The owner sets the first field and zeroes the rest. */
struct checks {
    bool finds_races;
    /* A report is printed once. */
    ARRAY(struct shown_report) shown;
    uint64_t left_out;
    ARRAY(struct kernel_facts *) kernels;
    struct arena arena;
};

/* Someone else who wants to hear of each message, as a guard's `watch` does. */
struct watcher {
    void (*watch)(void *context, const struct emu_batch *batch);
    void *context;
};

/* As launch_run, but it goes on after a bad access or barrier, and prints what it found, and why it
 * failed, on standard error. With a watcher, which may be NULL, work-groups run in order. */
bool checks_run(struct checks *checks, const struct launch *launch, unsigned jobs,
                const struct watcher *watcher, const volatile sig_atomic_t *cancel,
                struct error *error);
void checks_forget_kernel(struct checks *checks, uint64_t kernel_id);
/* Prints the counts of repeats, and frees everything. Returns whether there was any finding. */
bool checks_finish(struct checks *checks);

#endif
