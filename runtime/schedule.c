/* Workers take the groups in rising order, so a group that waits for an earlier one cannot
 * deadlock. Each worker starts the next one while there is work left, so a short launch starts few.
 * The first worker is the caller, until its time is up and a thread takes its place. */
#include "runtime/schedule.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/heap.h"

/* How much may run between two looks at whether the launch is to go on. */
#define INSTRUCTIONS_PER_CHECK (1 << 16)
/* A worker takes work-groups in chunks, if that leaves it at least this many. */
#define CHUNKS_PER_WORKER 64
#define MAX_CHUNK_SIZE 32
/* Earlier groups go on after a fault, in case they have one too. They may be waiting for the group
 * that failed, so each gets only this many more checks. */
#define CHECKS_AFTER_FAULT 4096
#define NO_FAULT UINT64_MAX
#define NO_DEADLINE INT64_MAX
#define CACHE_LINE_SIZE 64

struct worker {
    _Alignas(CACHE_LINE_SIZE) struct schedule *schedule;
    struct emu_group *group;
    /* What is left of its chunk. */
    uint64_t index, end;
    /* The group at `index` has begun. */
    bool is_in_group;
    /* It has ended, and is still to be examined. */
    bool is_suspect;
    unsigned checks_left;
    _Atomic uint64_t groups_done;
    pthread_t thread;
    bool has_thread;
};

struct schedule {
    const struct launch *launch;
    void (*wake)(void);
    const struct group_review *review;
    int64_t start_time;
    uint64_t chunk_size;
    struct worker *workers;
    unsigned worker_count;
    atomic_bool is_stopped;
    /* The lowest group that has failed. It and the next three change only under the lock. */
    _Atomic uint64_t faulty_group;
    struct emu_fault fault;
    unsigned busy_workers;
    bool is_in_background;
    pthread_mutex_t lock;
    pthread_cond_t idle;
    _Atomic uint64_t next_group;
};

static void note_fault(struct schedule *schedule, uint64_t index, const struct emu_fault *fault)
{
    pthread_mutex_lock(&schedule->lock);
    if (index < schedule->faulty_group) {
        schedule->faulty_group = index;
        schedule->fault = *fault;
    }
    pthread_mutex_unlock(&schedule->lock);
}

/* Returns false if no group is left. */
static bool begin_group(struct worker *worker)
{
    struct schedule *schedule = worker->schedule;
    if (worker->index == worker->end) {
        worker->index = atomic_fetch_add(&schedule->next_group, schedule->chunk_size);
        worker->end = worker->index + schedule->chunk_size;
    }
    if (worker->index >= schedule->launch->group_total)
        return false;
    launch_start_unobserved_group(schedule->launch, worker->group, worker->index);
    worker->checks_left = CHECKS_AFTER_FAULT;
    return worker->is_in_group = true;
}

static void end_group(struct worker *worker)
{
    worker->is_in_group = worker->is_suspect = false;
    worker->index++;
    atomic_store_explicit(&worker->groups_done, worker->groups_done + 1, memory_order_relaxed);
}

/* A group whose examination is cut short does not count as done. */
static bool examine_group(struct worker *worker)
{
    struct schedule *schedule = worker->schedule;
    const struct group_review *review = schedule->review;
    heap_begin_alone(schedule->launch->heap);
    review->examine(review->context, worker->group, worker->index, &schedule->is_stopped);
    heap_end_alone(schedule->launch->heap);
    if (!schedule->is_stopped)
        end_group(worker);
    return !worker->is_suspect;
}

/* Returns false if the worker has nothing more to do. */
static bool advance(struct worker *worker)
{
    struct schedule *schedule = worker->schedule;
    const struct group_review *review = schedule->review;
    if (worker->is_suspect)
        return examine_group(worker);
    /* Even a worker that is stopped between two groups has one to show. */
    if ((!worker->is_in_group && !begin_group(worker)) || schedule->is_stopped ||
        worker->index >= schedule->faulty_group || !worker->checks_left)
        return false;
    struct emu_fault fault;
    enum emu_stop stop = emu_group_run(worker->group, INSTRUCTIONS_PER_CHECK, &fault);
    if (stop == EMU_STOP_FAULT)
        note_fault(schedule, worker->index, &fault);
    worker->checks_left -= schedule->faulty_group != NO_FAULT;
    worker->is_suspect = stop == EMU_STOP_DONE && review &&
                         review->suspects(review->context, worker->group, worker->index);
    if (stop == EMU_STOP_DONE && !worker->is_suspect)
        end_group(worker);
    return stop != EMU_STOP_FAULT;
}

/* Returns false if the deadline came first, or an examination, which would overrun it. */
static bool work(struct worker *worker, int64_t deadline)
{
    struct heap *heap = worker->schedule->launch->heap;
    bool is_in_time = true;
    heap_begin_reading(heap);
    while (is_in_time && advance(worker)) {
        heap_allow_changes(heap);
        is_in_time =
            deadline == NO_DEADLINE || (!worker->is_suspect && clock_milliseconds() < deadline);
    }
    heap_end_reading(heap);
    return is_in_time;
}

static void retire(struct schedule *schedule)
{
    pthread_mutex_lock(&schedule->lock);
    if (--schedule->busy_workers == 0) {
        pthread_cond_signal(&schedule->idle);
        if (schedule->is_in_background && schedule->wake)
            schedule->wake();
    }
    pthread_mutex_unlock(&schedule->lock);
}

static void start_next(struct worker *worker);

/* A worker that finds no memory leaves its share to the others. */
static void *run_worker(void *address)
{
    struct worker *worker = address;
    struct schedule *schedule = worker->schedule;
    struct error ignored;
    if (!worker->group && schedule->next_group < schedule->launch->group_total &&
        (worker->group = emu_group_create(&schedule->launch->setup, &ignored)))
        start_next(worker);
    if (worker->group)
        work(worker, NO_DEADLINE);
    retire(schedule);
    return NULL;
}

static bool start_thread(struct worker *worker)
{
    struct schedule *schedule = worker->schedule;
    pthread_mutex_lock(&schedule->lock);
    bool started = thread_start(&worker->thread, run_worker, worker);
    worker->has_thread = started;
    schedule->busy_workers += started;
    pthread_mutex_unlock(&schedule->lock);
    return started;
}

static void start_next(struct worker *worker)
{
    if (worker + 1 < worker->schedule->workers + worker->schedule->worker_count)
        start_thread(worker + 1);
}

static unsigned count_workers(const struct launch *launch, unsigned jobs)
{
    cpu_set_t usable;
    /* Their records are to come in one order. */
    if (launch->kernel->calls_printf || (launch->is_tritons && launch->assert_buffer))
        return 1;
    if (jobs == 0)
        jobs = sched_getaffinity(0, sizeof usable, &usable) == 0 ? (unsigned)CPU_COUNT(&usable) : 1;
    return jobs < launch->group_total ? jobs : (unsigned)launch->group_total;
}

static struct schedule *create(const struct launch *launch, const struct schedule_options *options,
                               struct error *error)
{
    unsigned count = count_workers(launch, options->jobs);
    uint64_t share = launch->group_total / count / CHUNKS_PER_WORKER + 1;
    struct schedule *schedule = malloc(sizeof *schedule);
    struct worker *workers = aligned_alloc(CACHE_LINE_SIZE, count * sizeof *workers);
    struct emu_group *group = NULL;
    if (!schedule || !workers)
        error_no_memory(error);
    else
        group = emu_group_create(&launch->setup, error);
    if (!group) {
        free(schedule);
        free(workers);
        return NULL;
    }
    *schedule = (struct schedule){
        .launch = launch,
        .wake = options->wake,
        .start_time = clock_milliseconds(),
        .chunk_size = share < MAX_CHUNK_SIZE ? share : MAX_CHUNK_SIZE,
        .workers = workers,
        .worker_count = count,
        .faulty_group = NO_FAULT,
        .busy_workers = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .idle = PTHREAD_COND_INITIALIZER,
    };
    for (unsigned i = 0; i < count; i++)
        workers[i] = (struct worker){.schedule = schedule, .group = i == 0 ? group : NULL};
    return schedule;
}

void schedule_destroy(struct schedule *schedule)
{
    if (!schedule)
        return;
    for (unsigned i = 0; i < schedule->worker_count; i++)
        emu_group_destroy(schedule->workers[i].group);
    free(schedule->workers);
    free(schedule);
}

static void wait_in_foreground(struct schedule *schedule, int64_t deadline)
{
    const struct timespec end = {deadline / 1000, deadline % 1000 * 1000000};
    pthread_mutex_lock(&schedule->lock);
    while (schedule->busy_workers &&
           pthread_cond_clockwait(&schedule->idle, &schedule->lock, CLOCK_MONOTONIC, &end) == 0)
        continue;
    schedule->is_in_background = true;
    pthread_mutex_unlock(&schedule->lock);
}

struct schedule *schedule_start(const struct launch *launch, const struct schedule_options *options,
                                struct error *error)
{
    return schedule_start_reviewed(launch, options, NULL, error);
}

struct schedule *schedule_start_reviewed(const struct launch *launch,
                                         const struct schedule_options *options,
                                         const struct group_review *review, struct error *error)
{
    struct schedule *schedule = create(launch, options, error);
    if (!schedule) {
        error_context(error, "cannot launch kernel %s", launch->kernel->name);
        return NULL;
    }
    schedule->review = review;
    int64_t deadline = schedule->start_time + options->foreground_ms;
    struct worker *first = schedule->workers;
    start_next(first);
    if (!work(first, deadline) && !start_thread(first))
        work(first, NO_DEADLINE);
    retire(schedule);
    wait_in_foreground(schedule, deadline);
    return schedule;
}

int64_t schedule_start_time(const struct schedule *schedule)
{
    return schedule->start_time;
}

bool schedule_is_running(struct schedule *schedule)
{
    pthread_mutex_lock(&schedule->lock);
    bool is_running = schedule->busy_workers > 0;
    pthread_mutex_unlock(&schedule->lock);
    return is_running;
}

uint64_t schedule_groups_done(const struct schedule *schedule)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < schedule->worker_count; i++)
        count += schedule->workers[i].groups_done;
    return count;
}

enum schedule_outcome schedule_stop(struct schedule *schedule, struct error *error)
{
    schedule->is_stopped = true;
    /* Whether a worker has a thread is settled once the one before it has ended. */
    for (unsigned i = 0; i < schedule->worker_count; i++)
        if (schedule->workers[i].has_thread)
            pthread_join(schedule->workers[i].thread, NULL);
    if (schedule->faulty_group == NO_FAULT)
        return schedule_groups_done(schedule) < schedule->launch->group_total ? SCHEDULE_STOPPED
                                                                              : SCHEDULE_DONE;
    error_format(error, "kernel %s failed: %s", schedule->launch->kernel->name,
                 schedule->fault.cause);
    return SCHEDULE_FAILED;
}

struct emu_group *schedule_stopped_group(const struct schedule *schedule, size_t index)
{
    for (unsigned i = 0; i < schedule->worker_count; i++)
        if (schedule->workers[i].is_in_group && index-- == 0)
            return schedule->workers[i].group;
    return NULL;
}
