/* Decides which hardware thread of the running group runs, and for how long. Private to
 * debugger/core/.
 *
 * A thread that is being stepped goes first, then the one in focus, then the lowest, so that work
 * items stop in order. A thread may be spinning until another does something, so after a time slice
 * it yields to all the others. */
#ifndef DEBUGGER_CORE_SCHEDULER_H
#define DEBUGGER_CORE_SCHEDULER_H

#include "debugger/core/stops.h"

/* A zeroed struct with a debugger has all threads run, and none in focus. */
struct scheduler {
    struct debugger *debugger;
    /* If not NULL, what each thread is to do. */
    const struct thread_action *actions;
    bool has_focus;
    unsigned focus;
    /* Instructions of the time slice so far. */
    uint64_t spent;
    /* Unless it is 0, the next run is no longer. */
    uint64_t limit;
    /* The threads below this one are done. Set it to 0 for each group. */
    unsigned finished;
};

/* False if no thread that may run is ready. */
bool scheduler_choose(struct scheduler *scheduler, unsigned *thread);

/* Runs the thread for one instruction if it `steps`, or else up to a mark or a watchpoint's hit,
 * within its time slice. The last two are as for watchpoints_run. */
enum emu_stop scheduler_run(struct scheduler *scheduler, unsigned thread, bool steps,
                            const uint8_t *marks, struct watchpoints *watchpoints,
                            struct emu_fault *fault, bool *was_hit);

/* Ends the thread's time slice if that is used up, and then tells whether the user has interrupted.
 * The thread must not be done. */
bool scheduler_is_interrupted(struct scheduler *scheduler, unsigned thread);

#endif
