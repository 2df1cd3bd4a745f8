/* A task goes through its fences one by one, as a GPU's command streamer does, and is parked on the
 * first that has not ended. So the end of a fence touches only the tasks that it held back. */
#include "driver/client/order.h"

#include <stdlib.h>
#include <string.h>

#include "driver/host/handover.h"

/* How many tasks are asked whether they use some memory, before it is assumed that the next does.
 */
#define SEARCH_LIMIT 64

struct fence {
    atomic_uint references;
    struct fence_state state;
    /* That of a task which is foreseen. */
    bool is_foreseen;
    struct task *parked;
    /* Newest first. */
    struct listener *listeners;
};

pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t order_progress = PTHREAD_COND_INITIALIZER;

static struct task *oldest, *newest;
static uint64_t latest;
static struct task *ready[TASK_KIND_COUNT];
static struct listener *due, **end_of_due = &due;
static uint64_t due_count;
/* NULL before the first launch. */
static struct backlog *backlog;
static int attendants;
static bool is_inherited;
static _Thread_local bool has_submitted_printing;

/* ---- The backlog ---- */

void order_attend(int change)
{
    attendants += change;
    if (backlog)
        backlog->is_unattended = oldest && !attendants;
}

static bool can_be_foreseen(const struct task *task)
{
    FOR_EACH (wait, &task->waits)
        if (order_has_ended(*wait) ? (*wait)->state.status < 0 : !(*wait)->is_foreseen)
            return false;
    return task->kind != TASK_TRANSFER && task->stream->unforeseen_count == 0;
}

static void enter_in_backlog(struct task *task)
{
    task->is_foreseen = can_be_foreseen(task);
    if (task->kind == TASK_LAUNCH && (backlog || (backlog = connection_backlog()))) {
        task->backlog_handle =
            backlog_add(backlog, task->is_foreseen ? &task->launch->bytes : NULL);
        task->is_foreseen = task->backlog_handle != BACKLOG_NO_RECORD;
    }
    task->stream->unforeseen_count += !task->is_foreseen;
    if (task->fence)
        task->fence->is_foreseen = task->is_foreseen;
    order_attend(0);
}

static void withdraw_from_backlog(struct task *task)
{
    if (backlog && task->backlog_handle)
        backlog_withdraw(backlog, task->backlog_handle);
    task->backlog_handle = 0;
}

/* ---- Callbacks ---- */

static void make_due(struct listener *listener)
{
    listener->next = NULL;
    *end_of_due = listener;
    end_of_due = &listener->next;
    due_count++;
}

static void make_due_at(struct fence *fence, enum stage stage)
{
    struct listener *found = NULL;
    for (struct listener **link = &fence->listeners, *listener; (listener = *link);) {
        if (listener->stage > stage) {
            link = &listener->next;
            continue;
        }
        *link = listener->next;
        listener->next = found;
        found = listener;
    }
    for (struct listener *next; found; found = next) {
        next = found->next;
        make_due(found);
    }
}

void fence_listen(struct fence *fence, struct listener *listener)
{
    pthread_mutex_lock(&order_lock);
    if (listener->stage <= fence->state.stage) {
        make_due(listener);
    } else {
        listener->next = fence->listeners;
        fence->listeners = listener;
    }
    pthread_mutex_unlock(&order_lock);
}

struct listener *order_take_listener(void)
{
    struct listener *listener = due;
    if (listener && !(due = listener->next))
        end_of_due = &due;
    return listener;
}

uint64_t order_due_count(void)
{
    return due_count;
}

/* ---- Becoming ready ---- */

/* Joins two skew heaps. */
static struct task *merge(struct task *a, struct task *b)
{
    struct task *root, **link = &root;
    while (a && b) {
        struct task *top = a->number < b->number ? a : b;
        b = top == a ? b : a;
        a = top->right;
        top->right = top->left;
        *link = top;
        link = &top->left;
    }
    *link = a ? a : b;
    return root;
}

/* Level Zero lets a command have an event that is still set from an earlier one. */
static void reach_stage(struct task *task, enum stage stage)
{
    task->times[stage] = work_clock();
    if (!task->fence || order_has_ended(task->fence))
        return;
    task->fence->state.stage = stage;
    make_due_at(task->fence, stage);
}

static void make_ready(struct task *task)
{
    task->left = task->right = NULL;
    ready[task->kind] = merge(ready[task->kind], task);
}

static void advance(struct task *task)
{
    task->waits_for_stream = task->follows_all && task->previous;
    if (task->waits_for_stream)
        return;
    for (; task->passed_count < task->waits.count; task->passed_count++) {
        struct fence *fence = task->waits.items[task->passed_count];
        if (!order_has_ended(fence)) {
            task->left = fence->parked;
            fence->parked = task;
            return;
        }
        bool is_own = task->passed_count + task->waits_for_barrier < task->waits.count;
        task->is_skipped |= is_own && fence->state.status < 0;
    }
    reach_stage(task, STAGE_READY);
    make_ready(task);
}

/* ---- Fences ---- */

struct fence *fence_create(enum stage stage)
{
    struct fence *fence = malloc(sizeof *fence);
    if (fence)
        *fence = (struct fence){1, .state.stage = stage};
    return fence;
}

struct fence *fence_retain(struct fence *fence)
{
    if (fence)
        fence->references++;
    return fence;
}

void fence_release(struct fence *fence)
{
    if (fence && --fence->references == 0)
        free(fence);
}

bool order_has_ended(const struct fence *fence)
{
    return fence->state.stage == STAGE_ENDED;
}

struct fence_state fence_read(const struct fence *fence)
{
    pthread_mutex_lock(&order_lock);
    struct fence_state state = fence->state;
    pthread_mutex_unlock(&order_lock);
    return state;
}

static void end_fence(struct fence *fence, int status, const uint64_t times[STAGE_COUNT])
{
    fence->state = (struct fence_state){STAGE_ENDED, .status = status};
    memcpy(fence->state.times, times, sizeof fence->state.times);
    fence->is_foreseen = false;
    make_due_at(fence, STAGE_ENDED);
    for (struct task *task; (task = fence->parked);) {
        fence->parked = task->left;
        advance(task);
    }
}

bool fence_end(struct fence *fence, int status)
{
    uint64_t now = work_clock();
    pthread_mutex_lock(&order_lock);
    bool was_open = !order_has_ended(fence);
    if (was_open)
        end_fence(fence, status, (uint64_t[STAGE_COUNT]){now, now, now, now});
    pthread_mutex_unlock(&order_lock);
    pthread_cond_broadcast(&order_progress);
    return was_open;
}

void fence_reset(struct fence *fence)
{
    pthread_mutex_lock(&order_lock);
    fence->state.stage = STAGE_QUEUED;
    pthread_mutex_unlock(&order_lock);
}

/* ---- Memory that tasks use ---- */

static bool uses(const struct task *task, struct allocation allocation)
{
    return !task->is_ending &&
           (task->kind == TASK_LAUNCH ? launch_request_uses(task->launch, allocation)
                                      : task->type->uses(task, allocation));
}

/* It stays with the newest task that may use the memory, and moves on when that ends. */
static bool postpone_from(struct task *task, struct postponed_free *entry)
{
    for (size_t asked = 0; task; task = task->older, asked++) {
        bool is_assumed = asked >= SEARCH_LIMIT && !entry->fence && !task->is_ending;
        if (is_assumed || uses(task, entry->allocation)) {
            entry->next = task->frees;
            task->frees = entry;
            return true;
        }
    }
    return false;
}

bool order_postpone(struct postponed_free *entry)
{
    return postpone_from(newest, entry);
}

void order_carry_out(const struct postponed_free *frees)
{
    for (; frees; frees = frees->next)
        memory_free((void *)frees->allocation.address);
}

void order_close_frees(struct postponed_free *frees)
{
    for (struct postponed_free *next; frees; frees = next) {
        next = frees->next;
        if (frees->fence)
            fence_end(frees->fence, 0);
        fence_release(frees->fence);
        free(frees);
    }
}

static bool shares_with(const struct task *transfer, const struct launch_request *launch)
{
    FOR_EACH (allocation, &launch->memory)
        if (uses(transfer, *allocation))
            return true;
    return launch->reaches_indirectly;
}

bool order_may_conflict(const struct task *transfer)
{
    size_t asked = 0;
    for (const struct task *task = transfer->older; task; task = task->older)
        if (++asked > SEARCH_LIMIT ||
            (task->kind == TASK_LAUNCH && !task->is_ending && shares_with(transfer, task->launch)))
            return true;
    return false;
}

/* ---- A task's life ---- */

bool task_add_wait(struct task *task, struct fence *fence)
{
    return ARRAY_APPEND(NULL, &task->waits, fence) && fence_retain(fence);
}

void task_deinit(struct task *task)
{
    FOR_EACH (wait, &task->waits)
        fence_release(*wait);
    free(task->waits.items);
    fence_release(task->fence);
}

static void link_task(struct task *task)
{
    struct stream *stream = task->stream;
    task->number = ++latest;
    task->older = newest;
    *(newest ? &newest->newer : &oldest) = task;
    newest = task;
    task->previous = stream->last;
    *(stream->last ? &stream->last->next : &stream->first) = task;
    stream->last = task;
    if (task->is_barrier)
        stream->barrier = task;
}

static void unlink_task(struct task *task)
{
    struct stream *stream = task->stream;
    *(task->older ? &task->older->newer : &oldest) = task->newer;
    *(task->newer ? &task->newer->older : &newest) = task->older;
    *(task->previous ? &task->previous->next : &stream->first) = task->next;
    *(task->next ? &task->next->previous : &stream->last) = task->previous;
    if (stream->barrier == task)
        stream->barrier = NULL;
    stream->unforeseen_count -= !task->is_foreseen;
}

bool task_submit(struct task *task)
{
    task->times[STAGE_QUEUED] = work_clock();
    task->thread = pthread_self();
    task->is_from_python = handover_is_in_python();
    task->since_submission = signals_mark();
    pthread_mutex_lock(&order_lock);
    const struct task *barrier = task->stream->barrier;
    task->waits_for_barrier = barrier && !task->follows_all;
    bool ok = !task->waits_for_barrier || task_add_wait(task, barrier->fence);
    if (ok) {
        link_task(task);
        enter_in_backlog(task);
        advance(task);
        has_submitted_printing |= task->kind == TASK_LAUNCH && task->launch->prints;
    }
    pthread_mutex_unlock(&order_lock);
    return ok;
}

bool order_take_printing(void)
{
    bool answer = has_submitted_printing;
    has_submitted_printing = false;
    return answer;
}

struct task *order_oldest(void)
{
    return oldest;
}

struct task *order_oldest_ready(enum task_kind kind)
{
    return ready[kind];
}

uint64_t order_latest(void)
{
    return latest;
}

struct task *order_start(enum task_kind kind)
{
    struct task *task = ready[kind];
    ready[kind] = merge(task->left, task->right);
    if (task->is_skipped)
        withdraw_from_backlog(task);
    if (backlog && task->backlog_handle)
        backlog->in_transit = task->backlog_handle;
    reach_stage(task, STAGE_RUNNING);
    return task;
}

void order_drop(struct task *task)
{
    withdraw_from_backlog(task);
    task->is_dropped = true;
}

void order_disown(void)
{
    backlog = NULL;
    is_inherited = true;
    for (struct task *task = oldest; task; task = task->newer) {
        task->is_dropped = true;
        if (task->times[STAGE_RUNNING] && !task->is_ending)
            make_ready(task);
    }
    for (struct task *task = oldest, *newer; task; task = newer) {
        newer = task->newer;
        if (task->is_ending)
            order_end(task, 0);
    }
}

bool order_is_inherited(void)
{
    return is_inherited;
}

struct postponed_free *order_begin_end(struct task *task)
{
    task->times[STAGE_ENDED] = work_clock();
    task->is_ending = true;
    if (backlog && task->backlog_handle)
        backlog_end_transit(backlog);
    struct postponed_free *unused = NULL;
    for (struct postponed_free *entry; (entry = task->frees);) {
        task->frees = entry->next;
        if (!postpone_from(task->older, entry)) {
            entry->next = unused;
            unused = entry;
        }
    }
    return unused;
}

void order_end(struct task *task, int status)
{
    unlink_task(task);
    order_attend(0);
    if (task->fence)
        end_fence(task->fence, status, task->times);
    struct task *first = task->stream->first;
    if (first && first->waits_for_stream)
        advance(first);
    pthread_cond_broadcast(&order_progress);
}
