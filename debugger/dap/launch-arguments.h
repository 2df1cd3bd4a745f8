/* The arguments of "launch", which docs/editor.md lists. */
#ifndef DEBUGGER_DAP_LAUNCH_ARGUMENTS_H
#define DEBUGGER_DAP_LAUNCH_ARGUMENTS_H

#include "base/array.h"
#include "debugger/dap/request.h"

/* It is good as long as its request. */
struct launch_arguments {
    /* Each may be NULL. */
    const char *program, *python, *folder, *device, *replay, *suppress;
    bool is_optimized, stops_on_entry, only_runs, steps_in_libraries, omits_default_suppressions;
    bool finds_nans;
    /* Both end with NULL. The second is as in struct server_options. */
    ARRAY(char *) words, environment;
};

/* False if the request has failed. */
bool launch_arguments_read(struct request *request, struct launch_arguments *launch);

#endif
