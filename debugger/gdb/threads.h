/* Which GDB thread is which work item.
 *
 * GDB slows down with each thread that it has met, and it meets one at every stop, also at those
 * that it ends itself because a condition is false. So a work item gets an id of its own only when
 * GDB asks for the list of threads, which it does before it shows a stop to the user. Until then
 * all stops share one id. An id that was listed is never used again. */
#ifndef DEBUGGER_GDB_THREADS_H
#define DEBUGGER_GDB_THREADS_H

#include "debugger/core/debugger.h"

/* The thread that stands for the program on the host. */
#define HOST_THREAD 1u

struct gdb_thread {
    uint32_t id;
    struct lane lane;
};

/* A zeroed struct has only the host thread. */
struct threads {
    ARRAY(struct gdb_thread) listed;
    /* The shared id, as the number of ids that came before it, and who has it now. */
    uint32_t ids_used;
    bool shared_id_is_taken;
    struct lane shared_id_lane;
    /* The work-group that the lanes are of. */
    uint64_t launch_number, group_index;
};

void threads_deinit(struct threads *threads);
/* Forgets the work items if their group is no longer the running one. */
void threads_follow_group(struct threads *threads, const struct debugger *debugger);

/* The id under which to report a lane. */
uint32_t threads_id_for(struct threads *threads, struct lane lane);
/* False if the id is not that of a work item that is still running. `execution` may be NULL. */
bool threads_find(const struct threads *threads, const struct execution *execution, uint32_t id,
                  struct lane *lane);

/* Brings `listed` up to date: a small work-group whole, and of a large one the hardware threads
 * that have been stopped in. */
void threads_update_list(struct threads *threads, const struct execution *execution);

/* Lists the work items of a hardware thread, whatever the size of the group. */
void threads_list_hardware_thread(struct threads *threads, const struct execution *execution,
                                  unsigned thread);

#endif
