#include "driver/client/engine.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/message.h"
#include "base/thread.h"
#include "driver/client/flight.h"
#include "driver/client/fork.h"
#include "driver/client/outcome.h"
#include "driver/host/handover.h"

/* One each for a launch, a transfer and a callback, and one for the rest. */
#define MAX_WORKERS 4
/* After this long, a launch may be waiting for a transfer to its own memory. */
#define PASSING_DELAY_MS 1000
/* An idle worker ends after this long: a process whose `main` calls pthread_exit lasts as long as
 * any of its threads. */
#define IDLE_LIMIT_MS 500

/* order_lock guards all of these. */
static struct task *launch, *transfer;
/* Of `launch`, as it was when the lock was last held. No thread follows one that is `handed_on`. */
static struct flight flight;
static bool is_handed_on;
/* Tasks that have started and not ended. */
static unsigned started_count;
static bool is_calling_listener;
static uint64_t called_count;
/* The numbers of the last tasks that were left to the workers, and that engine_spare_program saw.
 */
static uint64_t last_shared, last_spared;

static pthread_cond_t work_to_do = PTHREAD_COND_INITIALIZER;
static unsigned worker_count, idle_count;
/* Signals are watched for while the workers have anything to do. */
static bool is_watching;
static struct signal_watch watch;

static _Thread_local bool is_calling, was_called_back;

bool engine_is_lockstep(void)
{
    static atomic_int known = -1;
    if (known < 0)
        known = getenv(PROTOCOL_LOCKSTEP_VARIABLE) != NULL;
    return known;
}

bool engine_is_calling(void)
{
    return is_calling;
}

uint64_t engine_called_count(void)
{
    return called_count;
}

void engine_spare_program(void)
{
    last_spared = order_latest();
}

const struct task *engine_long_launch(int64_t *age)
{
    if (!launch || !flight.is_long)
        return NULL;
    /* Several processors make the server's time run faster than the clock. */
    int64_t emulated = connection_server_time() - flight.server_start;
    *age = clock_milliseconds() - flight.start;
    *age = emulated < *age ? emulated : *age;
    return launch;
}

/* ---- What comes next ---- */

static bool may_pass_launch(const struct task *copy)
{
    int64_t age;
    return engine_long_launch(&age) && (age >= PASSING_DELAY_MS || !order_may_conflict(copy));
}

static const struct task *next_task(void)
{
    const struct task *marker = order_oldest_ready(TASK_MARKER);
    const struct task *copy = order_oldest_ready(TASK_TRANSFER);
    const struct task *kernel = order_oldest_ready(TASK_LAUNCH);
    if (marker || transfer)
        return marker;
    if (launch)
        return copy && may_pass_launch(copy) ? copy : NULL;
    return copy && (!kernel || copy->number < kernel->number) ? copy : kernel;
}

static bool has_listener(void)
{
    return !is_calling_listener && called_count < order_due_count();
}

bool engine_is_busy(uint64_t last)
{
    const struct task *oldest = order_oldest();
    return oldest && oldest->number <= last && (started_count || next_task());
}

/* ---- Workers ---- */

static void *work(void *unused);

static bool start_worker(void)
{
    pthread_t thread;
    if (worker_count == MAX_WORKERS || !thread_start(&thread, work, NULL))
        return false;
    pthread_setname_np(thread, "igcdbg");
    pthread_detach(thread);
    worker_count++;
    idle_count++;
    return true;
}

static bool has_work(void)
{
    return is_handed_on || has_listener() || next_task();
}

/* For a thread that is about to leave or to block. False if no worker can be had. */
static bool share_work(void)
{
    if (!has_work())
        return true;
    if (!idle_count && !start_worker())
        return worker_count > 0;
    if (!is_watching)
        watch = signals_watch(false);
    is_watching = true;
    pthread_cond_signal(&work_to_do);
    return true;
}

/* ---- Steps ---- */

static void end_task(struct task *task, enum task_result result, const struct error *error)
{
    if (transfer == task)
        transfer = NULL;
    if (launch == task)
        launch = NULL;
    struct postponed_free *frees = order_begin_end(task);
    pthread_mutex_unlock(&order_lock);
    order_carry_out(frees);
    int status = task->type->end(task, result, error);
    pthread_mutex_lock(&order_lock);
    order_end(task, status);
    started_count--;
    pthread_mutex_unlock(&order_lock);
    order_close_frees(frees);
    task->type->destroy(task);
    pthread_mutex_lock(&order_lock);
}

/* They would lack their input. Had the enqueue waited, its failure would have prevented them. */
static void drop_launches_after(const struct task *stopped)
{
    size_t count = 0;
    for (struct task *task = stopped->newer; task; task = task->newer) {
        if (task->kind != TASK_LAUNCH || task->times[STAGE_RUNNING] || task->is_dropped ||
            !pthread_equal(task->thread, stopped->thread))
            continue;
        order_drop(task);
        count++;
    }
    if (count)
        message_print("%zu launch%s behind the one that was stopped will not run", count,
                      count == 1 ? "" : "es");
}

static void end_dropped(struct task *task)
{
    struct error error;
    error_format(&error, connection_is_inherited()
                             ? "the command belongs to the process that this one was forked from"
                             : "the command did not run, since an earlier one was stopped");
    bool is_told = !connection_is_inherited() && handover_can_raise();
    end_task(task, is_told ? TASK_DONE : TASK_FAILED, &error);
}

static void end_launch(struct task *task)
{
    struct outcome outcome = {
        flight.reply,
        task->thread,
        .is_for_python = task->is_from_python,
        .is_late = !pthread_equal(task->thread, pthread_self()) && !engine_is_lockstep(),
        .is_urgent = !flight.is_interrupted && task->number > last_spared,
    };
    flight = (struct flight){0};
    if (outcome.reply.kind == PROTOCOL_STOPPED)
        drop_launches_after(task);
    pthread_mutex_unlock(&order_lock);
    struct error error;
    bool ok = outcome_deliver(&outcome, &error);
    pthread_mutex_lock(&order_lock);
    end_task(task, ok ? TASK_DONE : TASK_FAILED, &error);
}

/* Returns false if it has been handed on. */
static bool follow_launch(bool may_hand_on)
{
    is_handed_on = false;
    for (bool has_ended = false; !has_ended;) {
        is_handed_on = may_hand_on && flight.is_long;
        if (share_work() && is_handed_on)
            return false;
        is_handed_on = false;
        struct flight own = flight;
        pthread_mutex_unlock(&order_lock);
        has_ended = flight_follow(&own);
        pthread_mutex_lock(&order_lock);
        flight = own;
    }
    end_launch(launch);
    return true;
}

static bool run_launch(struct task *task, bool may_hand_on)
{
    launch = task;
    struct flight own;
    pthread_mutex_unlock(&order_lock);
    bool has_ended = flight_begin(&own, task);
    pthread_mutex_lock(&order_lock);
    flight = own;
    if (!has_ended)
        return follow_launch(may_hand_on);
    end_launch(task);
    return true;
}

static void run_other(struct task *task)
{
    if (task->kind == TASK_TRANSFER) {
        transfer = task;
        share_work();
    }
    pthread_mutex_unlock(&order_lock);
    task->type->run(task);
    pthread_mutex_lock(&order_lock);
    end_task(task, TASK_DONE, NULL);
}

/* Returns false if it is a launch that has been handed on. */
static bool run_task(enum task_kind kind, bool may_hand_on)
{
    struct task *task = order_start(kind);
    started_count++;
    if (task->is_dropped)
        end_dropped(task);
    else if (task->is_skipped)
        end_task(task, TASK_SKIPPED, NULL);
    else if (kind == TASK_LAUNCH)
        return run_launch(task, may_hand_on);
    else
        run_other(task);
    return true;
}

/* The device goes on meanwhile: the callback may be waiting for it, or for a thread that is. */
static void call_listener(void)
{
    struct listener *listener = order_take_listener();
    is_calling_listener = true;
    share_work();
    pthread_mutex_unlock(&order_lock);
    listener->call(listener);
    pthread_mutex_lock(&order_lock);
    is_calling_listener = false;
    called_count++;
    pthread_cond_broadcast(&order_progress);
}

/* ---- In a worker ---- */

/* Returns false if it has been idle for too long. */
static bool rest(void)
{
    if (is_watching && !started_count) {
        signals_unwatch(&watch);
        is_watching = false;
    }
    int64_t due = outcome_next_deadline();
    int64_t until = due ? due : clock_milliseconds() + IDLE_LIMIT_MS;
    const struct timespec end = {until / 1000, until % 1000 * 1000000};
    idle_count++;
    bool is_woken = !pthread_cond_clockwait(&work_to_do, &order_lock, CLOCK_MONOTONIC, &end);
    idle_count--;
    if (is_woken)
        return true;
    if (!due)
        return is_watching || has_work();
    pthread_mutex_unlock(&order_lock);
    outcome_press();
    pthread_mutex_lock(&order_lock);
    return true;
}

static void *work(void *unused)
{
    is_calling = true;
    pthread_mutex_lock(&order_lock);
    idle_count--;
    for (const struct task *task;;) {
        if (is_handed_on)
            follow_launch(false);
        else if (has_listener())
            call_listener();
        else if ((task = next_task()))
            run_task(task->kind, false);
        else if (!rest())
            break;
    }
    worker_count--;
    pthread_mutex_unlock(&order_lock);
    return unused;
}

/* ---- In a thread of the program ---- */

void engine_run_here(uint64_t last, void (*before_launch)(void *context), void *context)
{
    was_called_back = is_calling;
    if (is_calling) {
        share_work();
        return;
    }
    is_calling = true;
    /* The workers keep what they have been left, or a long queue would hold up this call. */
    for (bool goes_on = true; goes_on && !was_called_back;) {
        const struct task *task = next_task();
        if (has_listener() && !is_watching) {
            call_listener();
        } else if (!task || task->number > last || task->number <= last_shared) {
            break;
        } else if (task->kind == TASK_LAUNCH && before_launch) {
            pthread_mutex_unlock(&order_lock);
            before_launch(context);
            pthread_mutex_lock(&order_lock);
            before_launch = NULL;
        } else {
            goes_on = run_task(task->kind, true);
        }
    }
    is_calling = false;
    if (engine_is_busy(last))
        last_shared = last > last_shared ? last : last_shared;
    share_work();
}

/* ---- fork ---- */

static void lock_for_fork(void)
{
    pthread_mutex_lock(&order_lock);
}

static void unlock_after_fork(void)
{
    pthread_mutex_unlock(&order_lock);
}

/* The child has no workers, and its parent runs the tasks. They fail here, so that no wait hangs.
 */
static void start_afresh(void)
{
    work_to_do = order_progress = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    order_disown();
    outcome_forget();
    flight = (struct flight){0};
    launch = transfer = NULL;
    started_count = worker_count = idle_count = 0;
    called_count += is_calling_listener;
    last_shared = 0;
    is_handed_on = is_calling_listener = is_watching = false;
    pthread_mutex_unlock(&order_lock);
}

__attribute__((constructor(FORK_RANK_ORDER))) static void prepare_for_fork(void)
{
    pthread_atfork(lock_for_fork, unlock_after_fork, start_afresh);
}
