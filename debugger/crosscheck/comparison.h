/* Compares what the two builds have left in memory. Of the elements that differ by more than the
 * tolerance, the first, the worst and the last of each allocation are examined. */
#ifndef DEBUGGER_CROSSCHECK_COMPARISON_H
#define DEBUGGER_CROSSCHECK_COMPARISON_H

#include "debugger/crosscheck/examination.h"

/* What earlier launches of a kernel have shown of one argument. */
struct precedent {
    size_t argument;
    /* Of the floats that it stores there, if its declared type is another; or TYPE_NONE. */
    enum isa_type type;
    /* How many of its elements were examined and excused, the weightiest excuse, and the worst
     * distance.
     */
    unsigned excused_count;
    /* Differences since it has had enough excuses. */
    uint64_t repeat_count;
    enum verdict excuse;
    double worst_distance;
};

ARRAY_STRUCT(precedents, struct precedent);

/* The owner sets the examination's first four fields and the precedents, and zeroes the rest. */
struct comparison {
    /* After VERDICT_DIFFERENT, that of the element to report. */
    struct examination examination;
    struct precedents *precedents;

    /* Of that element's allocation: its layout, and how many of its elements differ. */
    struct layout layout;
    uint64_t differing_count;
};

/* The sandbox must have kept the reference's result. */
enum verdict comparison_run(struct comparison *comparison);

#endif
