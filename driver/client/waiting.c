/* The calls in which the program's threads run tasks or wait for them, and the end of a test, a
 * notebook's cell or the process. */
#include <stdlib.h>

#include "base/message.h"
#include "driver/client/engine.h"
#include "driver/client/outcome.h"
#include "driver/host/handover.h"

#define NANOSECONDS UINT64_C(1000000000)
#define PATIENCE_CHECK (NANOSECONDS / 20)
/* A callback may need a lock that the waiting thread holds, such as Python's. */
#define CALLBACK_PATIENCE (NANOSECONDS / 4)

/* How many milliseconds a launch is waited for when the program has not asked to wait. */
struct patience {
    /* The host can write to its memory, so it may well be waiting for that. */
    int64_t if_sharing;
    int64_t otherwise;
};

static const struct patience at_enqueue = {2000, PROTOCOL_PATIENCE_MS};
static const struct patience at_end = {PROTOCOL_PATIENCE_MS, INT64_MAX};

/* A stay of one of the program's threads in the driver. A zeroed one has not had to wait yet. */
struct visit {
    bool has_begun, attends;
    struct signal_watch watch;
};

/* order_lock guards it. */
static unsigned python_visits;
static _Thread_local bool is_visiting;

/* Without the lock. SYCL has threads that do nothing but wait, and they do not speak for Python. */
static void begin_visit(void *context)
{
    struct visit *visit = context;
    if (visit->has_begun)
        return;
    bool is_python = handover_is_in_python();
    *visit = (struct visit){true, is_python || !handover_can_raise(), handover_begin_wait()};
    is_visiting = true;
    pthread_mutex_lock(&order_lock);
    order_attend(visit->attends);
    python_visits += is_python;
    pthread_mutex_unlock(&order_lock);
}

/* Gives up the lock. A thread that `has_waited` may rely on the launches of other threads too. */
static void end_visit(struct visit *visit, bool has_waited)
{
    order_attend(-visit->attends);
    python_visits -= visit->has_begun && handover_is_in_python();
    bool takes_all = has_waited && python_visits == 0;
    pthread_mutex_unlock(&order_lock);
    if (visit->has_begun)
        handover_end_wait(&visit->watch);
    is_visiting = false;
    outcome_collect(takes_all);
}

static struct timespec deadline_after(uint64_t timeout)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t fraction = (uint64_t)now.tv_nsec + timeout % NANOSECONDS;
    return (struct timespec){now.tv_sec + (time_t)(timeout / NANOSECONDS + fraction / NANOSECONDS),
                             (long)(fraction % NANOSECONDS)};
}

/* It may return early. False once the deadline has passed. */
static bool await_progress(struct visit *visit, struct timespec deadline)
{
    if (visit->has_begun)
        return !pthread_cond_clockwait(&order_progress, &order_lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&order_lock);
    begin_visit(visit);
    pthread_mutex_lock(&order_lock);
    return true;
}

/* Programs count on the callbacks of what they have waited for, though no API promises that. */
static void await_callbacks(struct visit *visit)
{
    uint64_t count = order_due_count();
    if (engine_is_calling() || engine_called_count() >= count)
        return;
    struct timespec deadline = deadline_after(CALLBACK_PATIENCE);
    while (engine_called_count() < count && await_progress(visit, deadline))
        continue;
}

/* ---- Waits that the program has not asked for ---- */

static bool is_overdue(struct patience patience)
{
    int64_t age;
    const struct task *task = engine_long_launch(&age);
    return task && age >= (launch_request_shares_memory(task->launch) ? patience.if_sharing
                                                                      : patience.otherwise);
}

/* Waits for those of the tasks up to that number that can end. False if patience ran out. */
static bool settle(struct visit *visit, uint64_t last, struct patience patience)
{
    while (engine_is_busy(last)) {
        if (is_overdue(patience))
            return false;
        await_progress(visit, deadline_after(PATIENCE_CHECK));
    }
    await_callbacks(visit);
    return true;
}

/* For Python, at the end of a test, a cell or the program. */
static void finish_tasks(void)
{
    struct visit visit = {0};
    if (engine_is_calling() || connection_is_inherited())
        return;
    pthread_mutex_lock(&order_lock);
    settle(&visit, order_latest(), at_end);
    engine_spare_program();
    pthread_mutex_unlock(&order_lock);
    outcome_flush();
    pthread_mutex_lock(&order_lock);
    end_visit(&visit, false);
}

static struct allocation own_stack(void)
{
    pthread_attr_t attributes;
    void *begin = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &begin, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct allocation){(uintptr_t)begin, .size = size};
}

/* The frame of `main` is gone, and a copy to its variables would hit those of `exit`. Returns how
 * many launches came after the first such copy. */
static size_t drop_users_of(struct allocation stack)
{
    struct task *task = order_oldest();
    while (task && (task->kind != TASK_TRANSFER || task->times[STAGE_RUNNING] ||
                    !task->type->uses(task, stack)))
        task = task->newer;
    size_t count = 0;
    for (; task; task = task->newer) {
        if (task->times[STAGE_RUNNING] || task->kind == TASK_MARKER)
            continue;
        count += task->kind == TASK_LAUNCH;
        order_drop(task);
    }
    return count;
}

/* A signal's handler may call `exit` in the middle of a wait. The server then stops the launch, as
 * it does one for which patience has run out. In the middle of a poll, this thread may even have
 * the lock; no other keeps it for a second. */
static void finish_at_exit(void)
{
    struct visit visit = {0};
    if (is_visiting || engine_is_calling() || connection_is_inherited())
        return;
    struct allocation stack = own_stack();
    struct timespec deadline = deadline_after(NANOSECONDS);
    if (pthread_mutex_clocklock(&order_lock, CLOCK_MONOTONIC, &deadline) != 0)
        return;
    size_t count = drop_users_of(stack);
    bool has_settled = settle(&visit, order_latest(), at_end);
    order_attend(!has_settled);
    end_visit(&visit, false);
    outcome_flush();
    if (!has_settled)
        message_print("the program has ended, and a kernel that may be waiting for it is stopped");
    if (count)
        message_print("%zu launch%s never ran: the program ended before an earlier copy of its "
                      "local variables",
                      count, count == 1 ? "" : "es");
}

static void register_exit(void)
{
    atexit(finish_at_exit);
}

/* As late as this, so that it comes before the libraries that callbacks use are torn down. */
static void prepare_for_end(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_exit);
    handover_offer_finisher(finish_tasks);
}

void tasks_run(void)
{
    struct visit visit = {0};
    pthread_mutex_lock(&order_lock);
    uint64_t last = order_latest();
    /* A kernel's output is to come before what the program prints next. */
    bool waits = order_take_printing() || engine_is_lockstep();
    engine_run_here(last, begin_visit, &visit);
    if (engine_is_calling()) {
        pthread_mutex_unlock(&order_lock);
        return;
    }
    /* The launch is about to be stopped, and the handler's exception is to come after that. */
    waits |= visit.has_begun && signals_have_arrived(&visit.watch);
    if (waits)
        settle(&visit, last, at_enqueue);
    bool leaves_tasks = order_oldest();
    end_visit(&visit, false);
    if (leaves_tasks)
        prepare_for_end();
}

/* ---- Waits that the program asks for ---- */

static bool wait_until(bool (*is_done)(const void *subject), const void *subject, uint64_t timeout)
{
    struct visit visit = {0};
    pthread_mutex_lock(&order_lock);
    if (!is_done(subject) && order_is_inherited())
        engine_run_here(order_latest(), NULL, NULL);
    if (!is_done(subject) && timeout) {
        struct timespec deadline = deadline_after(timeout);
        while (!is_done(subject) && await_progress(&visit, deadline))
            continue;
    }
    if (timeout == WAIT_FOR_EVER)
        await_callbacks(&visit);
    bool ok = is_done(subject);
    end_visit(&visit, ok && timeout);
    return ok;
}

static bool has_ended(const void *fence)
{
    return order_has_ended(fence);
}

bool fence_wait(const struct fence *fence, uint64_t timeout)
{
    return wait_until(has_ended, fence, timeout);
}

static bool is_idle(const void *subject)
{
    const struct stream *stream = subject;
    return stream ? !stream->first : !order_oldest();
}

bool stream_wait(const struct stream *stream, uint64_t timeout)
{
    return wait_until(is_idle, stream, timeout);
}

bool tasks_free_memory(void *pointer, bool waits)
{
    struct allocation allocation = memory_retire(pointer);
    struct postponed_free *entry = allocation.size ? malloc(sizeof *entry) : NULL;
    /* Without room to note it, the memory is never freed. */
    if (!entry)
        return allocation.size;
    struct fence *fence = waits ? fence_create(STAGE_QUEUED) : NULL;
    *entry = (struct postponed_free){allocation, fence_retain(fence), NULL};
    pthread_mutex_lock(&order_lock);
    bool is_postponed = order_postpone(entry);
    pthread_mutex_unlock(&order_lock);
    if (!is_postponed) {
        order_carry_out(entry);
        order_close_frees(entry);
    } else if (fence) {
        fence_wait(fence, WAIT_FOR_EVER);
    }
    fence_release(fence);
    return true;
}
