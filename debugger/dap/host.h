/* Stops in the program's own Python. The work is done in the program, by debugpy under
 * driver/python/_igcdbg/editor; here requests are passed on, and its stops fitted among the GPU's.
 *
 * To it goes {command, arguments, seq}: a request of the editor's, with no "seq" if no answer is
 * wanted, or "configure" with all breakpoints and settings, which comes first. From it comes
 * {request_seq, body or message}, or {event, body}:
 *
 *   ability   {canStop}            whether it has debugpy
 *   verdict   {id, line, problem}  that breakpoint is the host's
 *   output    {output}             for the console
 *   stopped   the protocol's event
 *
 * While the host is stopped the session is still in PHASE_RUNNING, and serves the device: to show
 * a value, Python may copy from it or launch a kernel. */
#ifndef DEBUGGER_DAP_HOST_H
#define DEBUGGER_DAP_HOST_H

#include "debugger/dap/host-link.h"
#include "debugger/dap/request.h"

enum host_step {
    HOST_STEP_NONE,
    HOST_STEP_OVER,
    /* It ends in the next kernel, if that comes before the next line. */
    HOST_STEP_INTO,
};

struct host {
    struct host_link link;
    bool stops_on_uncaught, stops_on_raised, steps_in_libraries;
    /* Each by a number in decimal: the verdicts, and the commands that wait for their responses. */
    json_t *verdicts, *waiting;

    bool can_stop;
    /* The breakpoints have changed since this launch began. */
    bool has_news;
    /* A stop that is neither asked for nor has another cause is passed over. */
    enum host_step step;
    bool is_pausing;
    /* The body of the event, while it is stopped. The editor is told when no launch is running. */
    json_t *stop;
    bool is_told;
};

struct session;

void host_init(struct host *host);
void host_deinit(struct host *host);
/* Once its process has gone. Requests that wait for it fail. */
void host_forget(struct session *session);
/* Deals with all that it has sent, with no waiting. */
void host_serve(struct session *session);

/* After any change to the breakpoints or the settings. */
void host_configure(struct session *session);
/* NULL unless that breakpoint is the host's. */
const json_t *host_verdict(const struct host *host, uint32_t id);

/* True if the editor's requests are about the host. */
bool host_is_shown(const struct session *session);
/* True if a launch would be a side effect of showing a value, and so must not stop. */
bool host_is_evaluating(const struct host *host);
/* Passes on a request, unless that has failed. Its response is sent when the answer comes. */
void host_ask(struct host *host, struct request *request, json_t *arguments);
/* `how` is "continue", or the command of a step. */
void host_resume(struct host *host, const char *how, json_int_t thread);
/* Asks it to stop soon. False if it cannot. */
bool host_pause(struct host *host);

/* A stop in a kernel takes the place of a pause, and ends a step into it. */
void host_note_kernel_stop(struct host *host);
/* Before the program gets the result of a launch. */
void host_note_launch_end(struct host *host);

#endif
