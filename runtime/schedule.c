/* Runs a launch's work-groups on several processors.
 *
 * Workers take the groups in rising order, so a group that waits for an earlier one cannot
 * deadlock. Each worker starts the next one while there is work left, so a short launch starts few.
 */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "runtime/launch.h"

/* How much may run between two looks at whether anyone still waits for the launch. */
#define INSTRUCTIONS_PER_CHECK (1 << 20)
#define GROUPS_PER_CHECK 256
/* A worker takes work-groups in chunks, if that leaves it at least this many. */
#define CHUNKS_PER_WORKER 64
#define MAX_CHUNK_SIZE 32
/* Earlier groups go on after a fault, in case they have one too. They may be waiting for the group
 * that failed, so each gets only this many more checks. */
#define CHECKS_AFTER_FAULT 256
#define NO_FAULT UINT64_MAX

struct schedule {
    const struct launch *launch;
    const volatile sig_atomic_t *cancel;
    uint64_t chunk_size;
    /* Each worker starts the next, so only one at a time uses this. */
    unsigned workers_to_start;
    atomic_bool interrupted;
    /* The lowest group that has failed. It and `fault` change only under the lock. */
    _Atomic uint64_t faulty_group;
    struct emu_fault fault;
    pthread_mutex_t lock;
    _Atomic uint64_t next_group;
};

static bool requester_is_gone(const struct launch *launch)
{
    struct pollfd requester = {.fd = launch->requester, .events = POLLRDHUP};
    return poll(&requester, 1, 0) > 0;
}

static void note_fault(struct schedule *schedule, uint64_t index, const struct emu_fault *fault)
{
    pthread_mutex_lock(&schedule->lock);
    if (index < schedule->faulty_group) {
        schedule->faulty_group = index;
        schedule->fault = *fault;
    }
    pthread_mutex_unlock(&schedule->lock);
}

static bool is_wanted(struct schedule *schedule, uint64_t index, bool ask_requester)
{
    if (*schedule->cancel || (ask_requester && requester_is_gone(schedule->launch)))
        schedule->interrupted = true;
    return !schedule->interrupted && index < schedule->faulty_group;
}

/* Returns whether the group ran to its end. */
static bool run_group(struct schedule *schedule, struct emu_group *group, uint64_t index)
{
    launch_start_group(schedule->launch, group, index);
    bool ask_requester = index % GROUPS_PER_CHECK == GROUPS_PER_CHECK - 1;
    for (unsigned left = CHECKS_AFTER_FAULT; left && is_wanted(schedule, index, ask_requester);) {
        struct emu_fault fault;
        enum emu_stop stop = emu_group_run(group, INSTRUCTIONS_PER_CHECK, &fault);
        if (stop == EMU_STOP_FAULT)
            note_fault(schedule, index, &fault);
        if (stop != EMU_STOP_BUDGET)
            return stop == EMU_STOP_DONE;
        ask_requester = true;
        left -= schedule->faulty_group != NO_FAULT;
    }
    return false;
}

static void run_groups(struct schedule *schedule, struct emu_group *group)
{
    uint64_t total = schedule->launch->group_total, count = schedule->chunk_size;
    for (uint64_t first; (first = atomic_fetch_add(&schedule->next_group, count)) < total;)
        for (uint64_t index = first; index < total && index - first < count; index++)
            if (!run_group(schedule, group, index))
                return;
}

static void work(struct schedule *schedule, struct emu_group *group);

/* A worker that finds no memory leaves its share to the others. */
static void *run_worker(void *schedule_address)
{
    struct schedule *schedule = schedule_address;
    struct error ignored;
    struct emu_group *group = schedule->next_group < schedule->launch->group_total
                                  ? emu_group_create(&schedule->launch->setup, &ignored)
                                  : NULL;
    if (group)
        work(schedule, group);
    emu_group_destroy(group);
    return NULL;
}

/* Signals stay with the caller's thread. */
static bool start_worker(struct schedule *schedule, pthread_t *next_worker)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(next_worker, NULL, run_worker, schedule) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void work(struct schedule *schedule, struct emu_group *group)
{
    pthread_t next_worker;
    bool has_next = --schedule->workers_to_start > 0 && start_worker(schedule, &next_worker);
    run_groups(schedule, group);
    if (has_next)
        pthread_join(next_worker, NULL);
}

static unsigned count_workers(const struct launch *launch, unsigned jobs)
{
    cpu_set_t usable;
    if (launch->kernel->calls_printf)
        return 1;
    if (jobs == 0)
        jobs = sched_getaffinity(0, sizeof usable, &usable) == 0 ? (unsigned)CPU_COUNT(&usable) : 1;
    return jobs < launch->group_total ? jobs : (unsigned)launch->group_total;
}

bool launch_run(const struct launch *launch, unsigned jobs, const volatile sig_atomic_t *cancel,
                struct error *error)
{
    struct emu_group *group = emu_group_create(&launch->setup, error);
    if (!group)
        return error_context(error, "cannot launch kernel %s", launch->kernel->name);
    unsigned workers = count_workers(launch, jobs);
    uint64_t share = launch->group_total / workers / CHUNKS_PER_WORKER + 1;
    struct schedule schedule = {
        .launch = launch,
        .cancel = cancel,
        .chunk_size = share < MAX_CHUNK_SIZE ? share : MAX_CHUNK_SIZE,
        .workers_to_start = workers,
        .faulty_group = NO_FAULT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    work(&schedule, group);
    emu_group_destroy(group);
    if (schedule.faulty_group != NO_FAULT)
        return error_set(error, "kernel %s failed: %s", launch->kernel->name, schedule.fault.cause);
    return !schedule.interrupted ||
           error_set(error, "kernel %s was interrupted", launch->kernel->name);
}
