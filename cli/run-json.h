/* The file of `igcdbg run --report-json`. docs/reports.md lists its fields. */
#ifndef CLI_RUN_JSON_H
#define CLI_RUN_JSON_H

#include <jansson.h>

#include "runtime/checks/reporter.h"

/* The owner sets the path, and zeroes the rest. */
struct run_json {
    const char *path;
    /* By their summaries, in the order in which they came. */
    json_t *reports;
    /* The findings beyond the limit on reports. */
    uint64_t left_out;
    bool failed;
};

/* Fails now, rather than after a long run, if the file could not be written. */
bool run_json_begin(struct run_json *json, struct error *error);
/* A reporter's listener, whose context is a struct run_json. */
void run_json_add(void *context, const struct issued_report *report);
bool run_json_write(const struct run_json *json, const struct reporter *reporter, int exit_status,
                    struct error *error);
void run_json_deinit(struct run_json *json);

#endif
