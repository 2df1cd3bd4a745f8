/* A launch under the debugger, and the ways to move it. No protocol is known here: a front end asks
 * for a motion, and gets a stop to put into its own words.
 *
 * The lanes of a hardware thread move together. When several arrive at a breakpoint, each is a stop
 * of its own, while the thread stands still. */
#ifndef DEBUGGER_CORE_DEBUGGER_H
#define DEBUGGER_CORE_DEBUGGER_H

#include "debugger/core/breakpoints.h"
#include "debugger/core/nan-stops.h"
#include "debugger/core/stepping.h"
#include "debugger/core/watchpoints.h"

/* What the core asks of its front end. */
struct front_end {
    void *context;
    /* Without waiting: does the user want the program to stop? */
    bool (*is_interrupted)(void *context);
    /* Those of a thread's active `lanes` for which a breakpoint's condition may hold. */
    uint32_t (*test_condition)(void *context, const struct buffer *condition, unsigned thread,
                               uint32_t lanes);
    /* Shows a message, which may hold names from the user's files. */
    void (*warn)(void *context, const char *message);
};

/* A zeroed struct with a front end has no launch. */
struct debugger {
    struct front_end front_end;
    struct breakpoints breakpoints;
    struct watchpoints watchpoints;
    struct tracking tracking;
    struct nan_stops nans;
    /* NULL between launches. */
    struct execution *execution;
    struct history history;
    /* Without waiting: has the process that waits for the launch gone? It may be NULL. */
    bool (*has_requester_gone)(void *requester);
    void *requester;
    /* It had, so the launch has been given up. */
    bool is_abandoned;

    /* Of the last stop. */
    struct lane stopped_lane;
    bool is_going_backwards, has_fault;
    /* The report of that fault, or of a STOP_NAN. */
    struct error fault;
    /* An interruption that came at a moment when nothing could be stopped. */
    bool is_interrupted;
};

/* Ends any launch, and forgets all but the front end. */
void debugger_reset(struct debugger *debugger);

/* Puts a launch at the start of its first work-group. It and the model are borrowed until
 * debugger_end_launch. `history_limit` is in bytes; with 0 there is no going back. */
bool debugger_begin_launch(struct debugger *debugger, const struct launch *launch,
                           const struct model *model, size_t history_limit, struct error *error);
void debugger_end_launch(struct debugger *debugger);

/* Makes the user's change, which going back past it takes back. False if the bytes are not all
 * writable. */
bool debugger_write(struct debugger *debugger, const struct storage *storage, const void *bytes,
                    size_t size);

enum stop_reason {
    /* Every work-group has finished, or the launch is abandoned. */
    STOP_LAUNCH_END,
    STOP_BREAKPOINT,
    STOP_WATCHPOINT,
    STOP_STEP,
    /* The thread is still at the faulting instruction. */
    STOP_FAULT,
    /* Its next instruction makes a NaN or an infinity that will be stored. The launch can go on. */
    STOP_NAN,
    STOP_INTERRUPT,
    /* The followed work item has finished. */
    STOP_ITEM_END,
    /* No thread that may run can go further, and others are held. */
    STOP_HELD,
    /* The work item is at its goal; or at its start, since it never comes to the goal. */
    STOP_GOAL,
    STOP_GOAL_MISSED,
    /* Only the instruction that ends the last hardware thread is left. */
    STOP_BEFORE_LAUNCH_END,
    /* Going back has come to the start of the followed work item, or to that of the launch. */
    STOP_ITEM_START,
    STOP_LAUNCH_START,
    /* It has come to where history was cut to its limit, or memory ran out and there is none. */
    STOP_HISTORY_CUT,
    STOP_HISTORY_LOST,
};

struct stop {
    enum stop_reason reason;
    /* The work item that it is about; none for STOP_LAUNCH_END and STOP_HELD. */
    struct lane lane;
    enum emu_fault_kind fault_kind;
    /* That is an access which is misaligned, or the trap of a division in OpenCL C. */
    bool is_misaligned, is_division;
    /* Of STOP_WATCHPOINT, until watchpoints are added or removed. Each lane's read is a stop, but
     * one instruction's writes are a single one: `other_lanes` more have written. */
    const struct watchpoint *watchpoint;
    unsigned other_lanes;
    /* A step back by line has ended at the start of the line that it began in. */
    bool is_on_same_line;
};

/* A zeroed struct lets all work items run, and any of them stop. */
struct motion {
    /* If so, no other work item stops at a breakpoint, and other hardware threads run only as far
     * as a barrier needs them. */
    bool follows;
    struct lane followed;
    /* Of the followed work item. Going back, its range is not used. */
    struct step step;
    /* Going back to a breakpoint, meet the work item of the last stop before its neighbours. */
    bool prefers_stopped_lane;
};

struct stop debugger_run_forwards(struct debugger *debugger, const struct motion *motion);
struct stop debugger_run_backwards(struct debugger *debugger, const struct motion *motion);

/* A work item, and the place in the code to which it is to be brought. */
struct goal {
    uint64_t group_index;
    struct lane lane;
    uint32_t offset;
    /* The work item has finished, so history must still have its group. */
    bool is_past;
};

/* Passes breakpoints and watchpoints, and goes back first if it has to. */
struct stop debugger_travel(struct debugger *debugger, const struct goal *goal);

/* Passes breakpoints and watchpoints, and stops while the launch still has its history. */
struct stop debugger_run_to_launch_end(struct debugger *debugger);

struct thread_action {
    bool runs;
    /* A step here is the whole thread's, by instruction. */
    struct step step;
    /* Set by the run: the step has left its start and any breakpoint there. */
    bool has_stepped;
};

/* Runs forwards as a GPU's debug interface does: a stop is a hardware thread's, whatever its lanes.
 * There is an action for each thread of a work-group. Watchpoints and conditions do not apply. */
struct stop debugger_run_threads(struct debugger *debugger, struct thread_action *actions);

/* Makes a lane the stopped one, so that a breakpoint where it stands does not stop it again. */
struct stop debugger_stop_in(struct debugger *debugger, struct lane lane, enum stop_reason reason);

#endif
