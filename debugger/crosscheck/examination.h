/* Finds out why one element differs between the two builds. */
#ifndef DEBUGGER_CROSSCHECK_EXAMINATION_H
#define DEBUGGER_CROSSCHECK_EXAMINATION_H

#include "debugger/crosscheck/elements.h"
#include "debugger/crosscheck/parting.h"

/* In the order of their weight. */
enum verdict {
    VERDICT_SAME,
    VERDICT_ROUNDING,
    VERDICT_ATOMIC_ORDER,
    /* The result depends on where private memory or constants are. */
    VERDICT_ADDRESSES,
    /* The work-group that writes the element was not found in time. */
    VERDICT_UNKNOWN,
    VERDICT_DIFFERENT,
};

/* The owner sets the fields up to the gap, and zeroes the rest. */
struct examination {
    /* The program's own build, and the reference. */
    struct twin *subject, *reference;
    double tolerance;
    /* The program's launch ran to its end. */
    bool has_finished;
    const struct allocation_copy *copy;
    /* Its offset is its address. If the kernel turns out to store floats there, it becomes one. */
    struct element element;
    /* The mean size of the floats around it. */
    double scale;

    /* What one work-group does in each build. If none differs when it runs alone, these are of the
     * first that writes the element, and `is_between_groups`. */
    struct solo subject_solo, reference_solo;
    bool is_between_groups;
    /* They have no members if the group could not be traced. */
    struct slice subject_slice, reference_slice;
    /* After VERDICT_DIFFERENT. It may be empty. */
    struct parting parting;
};

enum verdict examination_judge(struct examination *examination);
void examination_deinit(struct examination *examination);

#endif
