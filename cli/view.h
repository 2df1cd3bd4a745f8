/* The data of the page that `igcdbg view` writes. cli/page/page.js is its only reader. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "cli/report.h"

/* The report's current kernel. Null after a complaint. */
json_t *view_kernel(struct report *report);

/* A capture, unpacked and replayed. */
struct view_capture;

/* Whether the file is meant as one. */
bool view_is_capture(const char *path);
/* Points the search at its dumps and sources. Null after a complaint. */
struct view_capture *view_capture_open(struct dump_search *search);
void view_capture_close(struct view_capture *capture);
/* The counts of the report's current kernel, whose listing is loaded; JSON's null if it did not
 * run. */
json_t *view_capture_counts(const struct view_capture *capture, const struct report *report);

#endif
