/* Sorts the findings of a launch by their causes, so that one cause gives one report. */
#ifndef RUNTIME_CHECKS_CAUSES_H
#define RUNTIME_CHECKS_CAUSES_H

#include "runtime/checks/report.h"

/* A finding, with its report. */
struct symptom {
    const struct finding *finding;
    struct report report;
    /* With those of the findings that say the same. 0 if it is not to be shown. */
    uint64_t count;
    /* It has the cause of an earlier one, which leads to it through `next`. */
    bool is_secondary;
    struct symptom *next;
};

/* Work-groups may run in any order, but the reports come in one. */
void causes_sort(struct findings *findings);
/* For symptoms in that order. One with a count of 0 can still explain others away. */
void causes_link(struct symptom *symptoms, size_t count);

/* Appends the report of a cause, but for its origin. */
void cause_put_text(const struct symptom *first, struct buffer *text);
/* Appends what its repeats have in common: the summary of each symptom, on a line of its own. */
void cause_put_summary(const struct symptom *first, struct buffer *summary);

#endif
