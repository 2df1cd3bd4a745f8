/* The program on the host, and the kernels that it has launched. */
#ifndef DEBUGGER_CORE_INFERIOR_H
#define DEBUGGER_CORE_INFERIOR_H

#include "debugger/core/debugger.h"
#include "debugger/core/launched.h"
#include "runtime/checks/open-dumps.h"
#include "runtime/checks/reporter.h"
#include "runtime/server.h"

/* A kernel that has been launched and is still loaded. */
struct inferior_kernel {
    uint64_t id, address;
    const struct emu_program *program;
    /* If its debug information is malformed, this has only the kernel's name. */
    struct model *model;
};

/* A zeroed struct with a front end has no program. */
struct inferior {
    /* NULL unless the program is running. */
    struct server *server;
    bool is_paused;
    /* By their ids. */
    ARRAY(struct inferior_kernel) kernels;
    struct open_dumps dumps;
    /* Of the last run, even after its end. */
    struct launched launched;
    /* For each launch; see debugger_begin_launch. */
    size_t history_limit;
    struct debugger debugger;
    /* The owner may give it suppressions. A fault that matches one is no stop. */
    struct reporter reporter;
    /* The owner sets it: launches stop where a NaN is made. */
    bool finds_nans;
    /* The debugger's launch, with the guard that lets those faults pass. */
    struct launch guarded;
    struct emu_guard guard;
    struct sieve sieve;
};

/* Ends any earlier run first. The arguments are those of server_start. */
bool inferior_start(struct inferior *inferior, const struct server_options *options,
                    char *const arguments[], struct error *error);
/* Kills the program, if there is one, and forgets its breakpoints and watchpoints. */
void inferior_end(struct inferior *inferior);
void inferior_deinit(struct inferior *inferior);

/* Lets a paused program go on, and hands it the host's signal unless that is 0. */
void inferior_resume(struct inferior *inferior, int signal_number);

enum inferior_event {
    /* The debugger has a launch. */
    INFERIOR_LAUNCH,
    /* The user has interrupted. */
    INFERIOR_PAUSED,
    /* The run is over, with that status as from waitpid. */
    INFERIOR_ENDED,
};

/* Serves the program until there is an event. Whenever `descriptor` can be read, the front end is
 * asked about an interruption. */
enum inferior_event inferior_await_launch(struct inferior *inferior, int descriptor,
                                          int *wait_status);
/* Lets the program go on after a launch, which has failed if its last stop was a fault. */
void inferior_finish_launch(struct inferior *inferior);

/* NULL once it is unloaded. */
const struct inferior_kernel *inferior_find_kernel(const struct inferior *inferior, uint64_t id);

#endif
