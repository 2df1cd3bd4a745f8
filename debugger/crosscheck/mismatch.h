/* Puts a difference between the builds into words. */
#ifndef DEBUGGER_CROSSCHECK_MISMATCH_H
#define DEBUGGER_CROSSCHECK_MISMATCH_H

#include "debugger/crosscheck/comparison.h"
#include "runtime/checks/causes.h"

/* The owner sets the fields up to the gap, and zeroes the rest. */
struct mismatch {
    struct comparison *comparison;
    /* Such as "the unoptimised build". */
    const char *reference_name;
    /* A bit for each kind of report that the checks gave for the unoptimised build. */
    unsigned checked_kinds;
    bool was_checked;
    /* They gave some for the program's own build. */
    bool has_own_findings;

    /* The build whose code the finding's site is in. */
    const struct twin *twin;
    struct finding finding;
    struct symptom symptom;
};

/* Writes the symptom's report. */
void mismatch_describe(struct mismatch *mismatch);
void mismatch_deinit(struct mismatch *mismatch);

#endif
