/* The handlers of requests, which session.c lists. Each gives its response's body, or NULL. */
#ifndef DEBUGGER_DAP_REQUESTS_H
#define DEBUGGER_DAP_REQUESTS_H

#include "debugger/dap/session.h"

typedef json_t *request_handler(struct session *session, struct request *request);

/* setup.c */
request_handler setup_initialize, setup_launch, setup_finish, setup_terminate, setup_disconnect;

/* run.c */
request_handler run_continue, run_next, run_step_in, run_step_out, run_step_back,
    run_reverse_continue, run_pause, run_describe_fault;
/* Lets the program run, with that move first. */
void run_begin(struct session *session, struct move move);
/* Carries that out, until the program stops or ends. */
void run_until_stop(struct session *session);
/* Turns the editor to another work item, with nothing run. */
void run_select(struct session *session, struct lane lane);
/* Kills what is left of the program, and tells the editor. */
void run_end(struct session *session, int wait_status);

/* breakpoints.c */
request_handler breakpoints_on_lines, breakpoints_on_functions, breakpoints_on_instructions,
    breakpoints_on_data, breakpoints_on_exceptions, breakpoints_describe_data;
/* Tells the editor of those that have found their place. */
void breakpoints_announce(struct session *session);
/* And, once the program has ended, of those that never did. */
void breakpoints_announce_unplaced(struct session *session);
/* And that one is the host's, with the reason if it cannot act there. */
void breakpoints_announce_verdict(struct session *session, const struct trigger *trigger);
/* For the response to "initialize". */
json_t *breakpoints_list_exception_filters(void);

/* host-requests.c */
request_handler host_forward, host_source, host_continue, host_step, host_refuse,
    host_describe_data;

/* stack.c */
request_handler stack_threads, stack_trace, stack_scopes, stack_source, stack_loaded_sources;
int stack_thread_id(const struct execution *execution, struct lane lane);
/* The work item that "threadId" names. False for the host, and if the request has failed. */
bool stack_read_thread(const struct session *session, struct request *request, struct lane *lane);
/* How many of its innermost frames are not shown. */
unsigned stack_hidden_frames(const struct session *session, struct lane lane);
/* The frame that "frameId" names, or else that of the stop. False if the request has failed. */
bool stack_read_frame(const struct session *session, struct request *request, struct handle *frame);

/* variables.c */
request_handler variables_list;

/* console.c */
request_handler console_evaluate, console_set_variable, console_set_expression;

/* machine.c */
request_handler machine_disassemble;
/* Appends the protocol's Variables for a HANDLE_REGISTERS or a HANDLE_REGISTER. */
void machine_list_registers(struct session *session, struct request *request,
                            const struct handle *handle, json_t *variables);

#endif
