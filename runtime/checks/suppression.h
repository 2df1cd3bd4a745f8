/* Patterns for reports that are to be left out. docs/reports.md has their syntax. */
#ifndef RUNTIME_CHECKS_SUPPRESSION_H
#define RUNTIME_CHECKS_SUPPRESSION_H

#include "runtime/checks/kernel-facts.h"
#include "runtime/checks/report.h"

/* The texts are for fnmatch. What is NULL or 0 asks for nothing. */
struct suppression {
    const char *kind;
    /* Of the kernel, or of a frame's function or file. */
    const char *name;
    const char *kernel, *function, *file, *caller, *access, *memory;
    uint32_t line, overrun;

    /* As it was written. */
    const char *text;
    /* "FILE:LINE", or the library that a default one is for. */
    const char *origin;
    bool is_default;
    /* How often it has matched, in how many launches, and the last of them. */
    uint64_t count, launches, last_launch;
};

/* A zeroed struct is empty. The first that matches takes a report. */
struct suppressions {
    ARRAY(struct suppression) all;
    struct arena arena;
};

bool suppressions_read(struct suppressions *suppressions, const char *path, struct error *error);
/* Those for the known harmless reports of libraries. */
bool suppressions_add_defaults(struct suppressions *suppressions, struct error *error);
/* Adds one line of a file, which may be empty or a comment. */
bool suppressions_add(struct suppressions *suppressions, const char *text, const char *origin,
                      bool is_default, struct error *error);
void suppressions_deinit(struct suppressions *suppressions);

/* False if a report of that kind means that its launch has no result. */
bool kind_can_be_suppressed(enum kind kind);

/* Whether any could match a report of the kernel. */
bool suppressions_concern(const struct suppressions *suppressions, const struct kernel_facts *facts,
                          const struct launch *launch);
/* `report` need only be classified. NULL if none matches. */
struct suppression *suppressions_match(const struct suppressions *suppressions,
                                       const struct launch *launch,
                                       const struct kernel_facts *facts,
                                       const struct finding *finding, const struct report *report);

/* Appends a narrow pattern that matches the report. */
void suppression_put_for(const struct kernel_facts *facts, const struct finding *finding,
                         const struct report *report, struct buffer *text);

#endif
