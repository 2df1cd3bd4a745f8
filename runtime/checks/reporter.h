/* Decides what becomes of the findings of one run: which are suppressed, and who gets the others.
 */
#ifndef RUNTIME_CHECKS_REPORTER_H
#define RUNTIME_CHECKS_REPORTER_H

#include <pthread.h>

#include "runtime/checks/causes.h"
#include "runtime/checks/suppression.h"
#include "runtime/delivery.h"

struct shown_report {
    const char *summary;
    /* What there has been of it in later launches. */
    uint64_t repeats, launches;
};

/* A report on its way to the user. */
struct issued_report {
    enum kind kind;
    /* The summary is the same for all repeats. */
    const char *summary, *text;
    /* Each may be NULL. A launch that failed as a whole has no symptom. */
    const struct launch *launch;
    const struct kernel_facts *facts;
    const struct symptom *symptom;
};

/* The owner sets the fields up to the gap, and zeroes the rest. */
struct reporter {
    /* It may be NULL. The reporter keeps the counts in it. */
    struct suppressions *suppressions;
    /* Each report has a line with a suppression for it. */
    bool prints_suppressions;
    /* Hears of each report that fails the run, and of each repeat. It may be NULL. */
    void (*listen)(void *context, const struct issued_report *report);
    void *context;

    /* A report that the program does not take is printed, once. */
    ARRAY(struct shown_report) shown;
    /* The findings that were not printed, and those of them that were not even issued. */
    uint64_t left_out, lost;
    /* A launch has failed or timed out, and that was printed. */
    bool has_failure;
    /* A bit for each kind of report that has been issued. The owner may clear it. */
    unsigned issued_kinds;
    struct arena arena;
    /* The lock is for these and the suppressions, which the threads of launches use too. */
    pthread_mutex_t lock;
    ARRAY(struct kernel_facts *) kernels;
    struct open_dumps dumps;
};

/* Good until the kernel is forgotten. NULL if memory ran out. */
const struct kernel_facts *reporter_facts(struct reporter *reporter,
                                          const struct loaded_kernel *kernel);
void reporter_forget_kernel(struct reporter *reporter, uint64_t kernel_id);

/* Tries the findings of one launch against the suppressions. The owner sets the first two fields,
 * and zeroes the rest. */
struct sieve {
    struct reporter *reporter;
    const struct launch *launch;
    /* Once there has been a finding: whether any suppression is for this kernel and caller. */
    const struct kernel_facts *facts;
    bool is_concerned;
};

/* Whether it is suppressed; it is then counted. Any thread may ask. A fault must be tried each time
 * that it happens, since one instruction may overrun by a little and then by much. */
bool sieve_suppresses(struct sieve *sieve, const struct finding *finding);

/* Reports those that are not suppressed, and leaves them in another order. */
void reporter_show_findings(struct sieve *sieve, struct findings *findings);
/* For a report that the caller has put into words itself. False if it is suppressed. */
bool reporter_show_symptom(struct reporter *reporter, const struct launch *launch,
                           const struct symptom *symptom);
/* Why a launch did not run to its end. */
void reporter_show_failure(struct reporter *reporter, const struct launch *launch, enum kind kind,
                           const char *text);
/* Tells the listener of a failure that the server reports itself: see `note_refusal` there. */
void reporter_note_refusal(struct reporter *reporter, const struct launch *launch,
                           const char *sentence);
/* As reporter_show_failure, if nothing is wrong with the kernel as far as is known. */
void reporter_show_note(const struct launch *launch, const char *text);

/* Appends the suppressions that together match a cause, each after `before`. */
void reporter_put_suppressions(const struct kernel_facts *facts, const struct symptom *first,
                               const char *before, struct buffer *text);
/* Appends what a suppression that has matched has taken. A debugger runs code again to go back, so
 * for it only launches are worth counting. */
void reporter_put_suppressed(const struct suppression *suppression, bool counts_each,
                             struct buffer *text);

/* Prints the counts of repeats and of what was suppressed. Returns whether a finding was printed.
 */
bool reporter_finish(struct reporter *reporter);
/* Leaves it as its owner set it up, for another run. */
void reporter_deinit(struct reporter *reporter);

#endif
