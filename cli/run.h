/* What `igcdbg run` and `igcdbg crosscheck` are asked to do. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/run-json.h"
#include "cli/supervisor.h"

struct run {
    struct server *server;
    struct supervisor supervisor;
    /* Without a path, nothing is captured. */
    struct recorder_options capture;
    /* The capture to replay, or NULL. */
    const char *replay;
    struct suppressions suppressions;
    bool omits_default_suppressions;
    /* Without a path, none is written. */
    struct run_json json;
    /* Of `crosscheck`, its first two fields. */
    bool compares;
    struct crosscheck_options crosscheck;

    bool kernel_failed;
    /* The signal that asked igcdbg to end, or 0. */
    int ending;
    /* As from waitpid. */
    int wait_status;
};

#define RUN_GOES_ON (-1)

/* Leaves `optind` at the program. Returns RUN_GOES_ON, or else the exit status. */
int run_parse(struct run *run, struct server_options *options, int argc, char **argv);

#endif
