/* The two outputs of `igcdbg diff`. */
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "cli/inspect.h"
#include "cli/json.h"
#include "inspect/compare/change.h"

struct diff_report {
    const char *paths[2];
    ARRAY(struct change) changes; /* those that differ */
    size_t kernel_count;          /* with those that do not; a pair counts once */
    size_t uncompared_count;      /* of kernels that seem the same, but whose code is missing */
    bool has_other_bytes;         /* the two files differ somewhere */
    bool is_verbose;
};

/* Sorts the changes and prints them. False after a complaint. */
bool diff_print(struct diff_report *report);

/* Null if memory ran out. */
json_t *diff_json(const struct change *change, bool is_verbose);

/* Appends to an array what `diff --json --verbose` prints for two inspections that have been
 * scanned. False after a complaint. */
bool diff_into(json_t *rows, struct inspection sides[2]);

#endif
