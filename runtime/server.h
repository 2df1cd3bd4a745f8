/* Runs a program and is its GPU: takes the requests of the driver inside that program, and
 * hands each launch to the caller to carry out. One server serves one run of the program. */
#ifndef RUNTIME_SERVER_H
#define RUNTIME_SERVER_H

#include <signal.h>

#include "runtime/launch.h"
#include "runtime/protocol/protocol.h"

/* The file name of the OpenCL device. */
#define SERVER_DEVICE_LIBRARY "libigcdbg-opencl.so"

struct server_options {
    const char *device;
    /* The path of the OpenCL device library. */
    const char *device_library;
    /* Where IGC's dumps are kept afterwards, or NULL. */
    const char *dump_folder;
    /* The program must not get the terminal's Ctrl-C, which is the debugger's. */
    bool under_debugger;
    /* Turn full debug information on and the optimisers off. */
    bool full_debug_info;
    /* Numba's kernels get lines even without debug=True. */
    bool adds_line_tables;
    /* The driver helps to find uses of unwritten memory. */
    bool checks_races;
    /* The byte that new allocations are filled with. */
    uint8_t fill;
    /* A finding raises an exception in the program. */
    bool raises;
    /* An enqueue waits for its launch, as it always does under a debugger. */
    bool is_lockstep;
    /* Where the program starts, or NULL for here. */
    const char *working_folder;
    /* Triton's autotuners run every configuration. */
    bool checks_all_configs;
    /* The file for its standard input and outputs, or NULL for ours. */
    const char *terminal;
    /* Or three descriptors for them, above those of the standard streams; or NULL. */
    const int *streams;
    /* Changes to the environment that the user asked for: "NAME=value" sets and "NAME" unsets.
     * It ends with NULL, or is NULL. */
    char *const *environment;
    /* May put more into the session's private folder, before the program starts. Or NULL. */
    bool (*prepare)(void *context, const char *session_folder, struct error *error);
    /* Hears why a launch failed an assertion, or without a `launch`, why one could not start. Or
     * NULL. */
    void (*note_refusal)(void *context, const struct launch *launch, const char *sentence);
    void *context;
};

struct server;

/* Starts the program, looking for arguments[0] in PATH. Fails if it cannot be run. */
struct server *server_start(const struct server_options *options, char *const arguments[],
                            struct error *error);
/* Kills what is left of the program and removes the server's files. */
void server_destroy(struct server *server);
/* As deliveries_finish. If this is not called, server_destroy does it. */
bool server_end_deliveries(struct server *server, bool has_succeeded);

enum server_event_kind {
    /* The launch is good until server_finish_launch. */
    SERVER_LAUNCH,
    /* The process of a launch that was set aside wants it stopped, or has gone and left no time
     * for it. This comes again until the launch is answered. */
    SERVER_INTERRUPT,
    /* The kernel with that id is gone, and its address may be used again. */
    SERVER_KERNEL_UNLOADED,
    /* It comes after the launches that the program left behind. */
    SERVER_PROGRAM_ENDED,
    /* The caller's descriptor can be read, a signal came, or the time is up. */
    SERVER_WOKEN,
};

struct server_event {
    enum server_event_kind kind;
    const struct launch *launch;
    uint64_t kernel_id;
    /* As from waitpid. */
    int wait_status;
};

/* Serves requests until there is something for the caller. `descriptor` may be -1. */
bool server_wait(struct server *server, int descriptor, struct server_event *event,
                 struct error *error);
/* The same, but it also wakes after that long without a request, and after each; -1 is for ever. */
bool server_wait_for(struct server *server, int descriptor, int milliseconds,
                     struct server_event *event, struct error *error);
/* Answers the pending launch. `failure` is NULL if it ran to its end; it is not printed here. */
void server_finish_launch(struct server *server, const struct error *failure);
/* For a caller that carries out the pending launch itself, to call now and then. The process may
 * have gone on meanwhile, and its other requests are answered: the heap may grow. */
void server_keep_up(struct server *server);
/* Without waiting: has the program ended, or the process whose launch is pending? */
bool server_launch_is_abandoned(const struct server *server);
/* Leaves the pending launch unanswered, so that the server can wait again. It serves the other
 * processes meanwhile, unless the launch is to run `alone`. */
void server_set_aside(struct server *server, bool alone);
/* Answers a launch, pending or set aside, as client_finish_launch does. */
void server_answer_launch(struct server *server, const struct launch *launch,
                          enum protocol_kind kind, const char *sentence);
/* How many launches could not even start, or failed an assertion, and the server printed why. */
unsigned server_refusals(const struct server *server);
int server_program_pid(const struct server *server);
/* Sends a signal to the program. */
void server_signal(struct server *server, int signal_number);

#endif
