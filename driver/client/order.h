/* Which of the tasks that have not ended are ready. Each step costs the same however many there
 * are, but for the logarithm of a heap. This is for engine.c and waiting.c; the caller has the
 * lock.
 */
#ifndef DRIVER_CLIENT_ORDER_H
#define DRIVER_CLIENT_ORDER_H

#include "driver/client/task.h"

/* Guards all tasks, streams and fences. */
extern pthread_mutex_t order_lock;
/* Broadcast when something has ended. */
extern pthread_cond_t order_progress;

bool order_has_ended(const struct fence *fence);

/* NULL if there is none. */
struct task *order_oldest(void);
struct task *order_oldest_ready(enum task_kind kind);
/* The number of the last task to have been submitted. */
uint64_t order_latest(void);
/* Whether this thread has submitted a kernel that prints, since it last asked. */
bool order_take_printing(void);
/* Whether an earlier launch may use the memory of this transfer. */
bool order_may_conflict(const struct task *transfer);

/* Takes the oldest ready task of that kind. order_begin_end and order_end follow. */
struct task *order_start(enum task_kind kind);
/* From here on it uses no memory. Returns the frees that are now due, for order_carry_out. */
struct postponed_free *order_begin_end(struct task *task);
void order_end(struct task *task, int status);
/* For one that has not started: it will end without running. */
void order_drop(struct task *task);
/* In a forked child: drops all tasks, which its parent runs. */
void order_disown(void);
bool order_is_inherited(void);

struct postponed_free {
    struct allocation allocation;
    /* Ends when the memory has been freed; NULL if nobody waits. */
    struct fence *fence;
    struct postponed_free *next;
};

/* False if no task may use the memory. Otherwise it takes over `entry`, which is from malloc. */
bool order_postpone(struct postponed_free *entry);
/* For a list of them, and without the lock. */
void order_carry_out(const struct postponed_free *frees);
/* Likewise, after that: ends their fences, and destroys the list. It comes after order_end, since
 * whoever has waited in a free may look at the task's event next. */
void order_close_frees(struct postponed_free *frees);

/* The next callback that is due, or NULL; and how many have become due so far. */
struct listener *order_take_listener(void);
uint64_t order_due_count(void);

/* Counts the threads that wait, for the server: see struct backlog. */
void order_attend(int change);

#endif
