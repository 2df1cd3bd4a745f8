/* Takes a report to the program that caused it, where that is better than standard error.
 *
 * A process asks for reports by making the folder "reports-PID" in the session's folder: its
 * mailbox. It then gets those of its own launches, and of its descendants that have no mailbox.
 * Each report is a file, named after what its repeats have in common:
 *
 *     a serial number, a space, "finding" or "note", and a line feed
 *     the text
 *     a NUL for each later launch that repeated it
 *
 * The process removes a file once it has shown it, and until then may keep it under a longer name.
 * If the run is to fail because of it, the process puts its first line into a new file "reported"
 * in the session's folder. driver/python/_igcdbg/reports.py is that side. */
#ifndef RUNTIME_DELIVERY_H
#define RUNTIME_DELIVERY_H

#include <sys/types.h>

#include "base/buffer.h"

struct launch;

#define DELIVERY_ANCESTOR_LIMIT 32

/* Those of one run. The owner sets the first four fields, and zeroes the rest. */
struct deliveries {
    const char *session_folder;
    /* Each finding also goes back with its launch's reply, to be raised. */
    bool raises;
    /* As in struct server_options. */
    void (*note_refusal)(void *context, const struct launch *launch, const char *sentence);
    void *context;
    uint64_t posted_count;
    /* The launches that raised with no mailbox to tell, and the first finding's summary. */
    uint64_t raised_count;
    struct buffer first_raised;
};

/* Prints what is still in a mailbox. If the program `has_succeeded` in spite of a finding,
 * that is mentioned. Frees everything, and returns whether a finding is to fail the run. */
bool deliveries_finish(struct deliveries *deliveries, bool has_succeeded);

/* One connected process. */
struct recipient {
    struct deliveries *deliveries;
    /* Itself first. They are noted early, since it may die before its report is written. */
    pid_t ancestors[DELIVERY_ANCESTOR_LIMIT];
    /* Of its present launch: a mailbox has got something; the findings that are to be raised. */
    bool has_mail;
    struct buffer raised;
    /* It raises nothing, since a signal's handler may raise first. */
    bool is_interrupted;
};

void recipient_init(struct recipient *recipient, struct deliveries *deliveries, int socket);
/* For the next launch. It frees what the recipient holds. */
void recipient_reset(struct recipient *recipient);

enum report_kind {
    REPORT_FINDING,
    /* Nothing is wrong with the kernel, as far as is known. */
    REPORT_NOTE,
};

/* `summary` is the same for all repeats. Returns false if the program does not want the report, so
 * that the caller must print it. */
bool recipient_offer(struct recipient *recipient, enum report_kind kind, const char *summary,
                     const char *text);

#endif
