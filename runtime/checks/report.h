/* Puts a finding into words. */
#ifndef RUNTIME_CHECKS_REPORT_H
#define RUNTIME_CHECKS_REPORT_H

#include "runtime/checks/finding.h"
#include "runtime/checks/kinds.h"
#include "runtime/checks/objects.h"

#define REPORT_FRAME_LIMIT 32

/* A zeroed struct is empty. */
struct report {
    enum kind kind;
    /* Of a single access: "read", "write" or "atomic access", and its bytes; or else NULL and 0. */
    const char *access;
    uint32_t access_size;
    /* What it is in, or nearest to. */
    struct object object;
    /* What a trap that has no `object` is about, in words. It may be empty. */
    char subject[sizeof((struct object *)0)->name];
    /* Lines, the last without its end. It holds names from the dumps, so show it as outside text.
     */
    struct buffer text;
    /* One line that is the same for every repeat: the kernel, the kind, the object and the source
     * lines, but no work item, address or size. */
    struct buffer summary;
    /* Where the summary goes on after the kernel, and where its source lines begin. */
    size_t kernel_size, headline_size;
    /* "FILE:LINE" of the finding, or else its offset. */
    struct buffer position;
    bool has_line;
    /* For JSON: a name and a text, each with its NUL, any number of times. */
    struct buffer details;
    /* It is an exception of Numba's. */
    bool ends_work_item;
    /* It is a trap's, or an access to private or local memory that a trap may have reported. */
    bool is_trap, may_follow_trap;
    /* It is a trap for one index, and the access may be outside its buffer too. */
    bool precedes_access;
};

void report_write(struct report *report, const struct launch *launch,
                  const struct kernel_facts *facts, const struct finding *finding);
/* Many times quicker: sets only the kind, the access and the object, and leaves nothing to free. */
void report_classify(struct report *report, const struct launch *launch,
                     const struct kernel_facts *facts, const struct finding *finding);
/* Appends it in one line, without the kernel. */
void report_put_briefly(const struct report *report, struct buffer *text);
/* Where its access was meant to go: "global", "local" or "private". NULL if that is not known. */
const char *report_memory(const struct report *report);
/* As in a report's `access`. */
const char *report_verb(const struct emu_access *access);
/* A lane that runs none stands for the first of its thread. */
struct work_item report_work_item(const struct launch *launch, const struct spot *spot);
/* Those with a line in the user's source, innermost first. Returns how many. */
size_t report_find_frames(const struct kernel_facts *facts, const struct site *site,
                          struct model_frame frames[REPORT_FRAME_LIMIT]);
/* Whether the site is at a line of the user's source. */
bool report_has_line(const struct kernel_facts *facts, const struct site *site);
/* Append the site's lines in a few words; and the work item, with a line for each frame. */
void report_put_position(const struct kernel_facts *facts, const struct site *site,
                         struct buffer *text);
void report_put_spot(const struct launch *launch, const struct kernel_facts *facts,
                     const struct spot *spot, struct buffer *text);
/* Appends the lines that end every report: the launch's number, and the frames that made it. */
void report_put_origin(const struct launch *launch, struct buffer *text);
void report_add_detail(struct report *report, const char *name, const char *text);
void report_deinit(struct report *report);

/* The whole report of a fault, for a caller that runs the launch itself. The thread's group must
 * still be as it was at the fault. */
void report_fault(const struct launch *launch, uint64_t group, struct emu_thread *thread,
                  const struct emu_fault *fault, struct error *description);

#endif
