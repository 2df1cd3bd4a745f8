/* The main loop of a command that reports on each kernel's model, as text or as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/inspect.h"
#include "cli/json.h"
#include "inspect/diagnosis.h"

/* The option of `scopes` and `vars`. */
#define HIDE_LIBRARY 'L'
#define HIDE_LIBRARY_OPTION                                                                        \
    {                                                                                              \
        "hide-library", no_argument, NULL, HIDE_LIBRARY                                            \
    }
#define HIDE_LIBRARY_HELP                                                                          \
    "  -L, --hide-library leave out the internals of Numba, SYCL and other libraries\n"

struct report {
    struct inspection inspection;
    struct json_rows rows;
    void *context; /* the syntax's */

    /* The current kernel. */
    size_t index;
    struct dump_variant *variant;
    const struct model *model;
    struct kernel_listing listing; /* after report_load_listing */
    const char *name;              /* in the source */
    struct arena arena;            /* emptied after each kernel; a failure in it is reported */
};

/* Parses the arguments, scans, and calls `show` for each kernel, which returns false after a
 * complaint. Gives the exit status. */
int report_run(const struct inspect_syntax *syntax, int argc, char **argv,
               bool (*show)(struct report *report));
/* Only the loop of that, after a scan. */
bool report_each_kernel(struct report *report, bool (*show)(struct report *report));

/* The line that names the current kernel, after an empty one unless it is the first. */
void report_print_heading(const struct report *report);

/* A line such as "inner, inlined in top at line 17:". The function may be null. */
void report_print_function(const struct report *report, const struct model_scope *function);

/* The scope that has the place of an inlined function's call, which differs under HIDE_LIBRARY. */
const struct model_scope *report_call_of(const struct report *report,
                                         const struct model_scope *function);

/* Adds `kernel` and `dump` to an object, prints it and releases it. */
void report_add_row(struct report *report, json_t *fields);

/* The listing of the current kernel, from the files that are not damaged. Null after a complaint.
 * The report owns it. */
const struct kernel_listing *report_load_listing(struct report *report);
/* Loads the listing and the summary too. False after a complaint. */
bool report_diagnose(struct report *report, struct summary *summary, struct diagnosis *diagnosis);
json_t *report_json_finding(const struct finding *finding);

#endif
