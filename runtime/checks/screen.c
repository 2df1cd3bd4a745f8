#include "runtime/checks/screen.h"

#include <stdatomic.h>

#include "runtime/checks/barriers.h"
#include "runtime/checks/order.h"
#include "runtime/checks/screen-global.h"
#include "runtime/checks/screen-local.h"

#define TICK (UINT64_C(1) << TAG_CLOCK_SHIFT)

/* For one memory. Each is as in struct tag_times. */
struct barrier_times {
    uint64_t of_group, of_threads[ORDER_MAX_THREADS];
};

/* What goes with one emu_group, and so with one host thread at a time. */
struct runner {
    const struct emu_group *group;
    uint64_t group_number, group_start, now;
    struct barrier_times barriers[SHARED_MEMORY_COUNT];
    /* The memories that all signals so far order. */
    unsigned fenced;
    /* By thread: it is between the halves of a barrier. */
    bool has_signalled[ORDER_MAX_THREADS];
    struct screened_local local;
    struct screened_view view;
};

struct screen {
    const struct launch *launch;
    const struct kernel_facts *facts;
    struct emu_guard guard;
    uint8_t *marks;
    /* No two runs of any launch have the same. */
    uint64_t run;
    /* The worst so far. */
    _Atomic enum screen_verdict verdict;
    /* A run has written local memory after loads of it had been waived. */
    atomic_bool needs_local_loads;
    /* Its lock guards the runners too. */
    struct screened_memory memory;
    ARRAY(struct runner *) runners;
};

static bool give_verdict(struct screen *screen, enum screen_verdict verdict)
{
    enum screen_verdict known = SCREEN_CLEAN;
    while (known < verdict && !atomic_compare_exchange_weak(&screen->verdict, &known, verdict))
        continue;
    return verdict == SCREEN_CLEAN;
}

/* ---- Runners ---- */

static struct runner *find_or_add_runner(struct screen *screen, const struct emu_group *group)
{
    FOR_EACH (runner, &screen->runners)
        if ((*runner)->group == group)
            return *runner;
    struct runner *runner =
        screen->runners.count + 1 < TAG_RUNNER_LIMIT ? calloc(1, sizeof *runner) : NULL;
    if (!runner || !ARRAY_APPEND(NULL, &screen->runners, runner)) {
        free(runner);
        return NULL;
    }
    runner->group = group;
    runner->group_number = UINT64_MAX;
    runner->now = (uint64_t)screen->runners.count << TAG_RUNNER_SHIFT;
    runner->local.size = screen->launch->setup.local_size;
    return runner;
}

static uint64_t tick(struct screen *screen, struct runner *runner)
{
    if ((runner->now + 2 * TICK) >> TAG_RUNNER_SHIFT != runner->now >> TAG_RUNNER_SHIFT)
        give_verdict(screen, SCREEN_SUSPECT);
    return runner->now += TICK;
}

static bool ask_for_local_loads(struct screen *screen)
{
    screen->needs_local_loads = true;
    return give_verdict(screen, SCREEN_AGAIN);
}

static void begin_group(struct screen *screen, struct runner *runner, uint64_t number)
{
    runner->group_number = number;
    runner->group_start = tick(screen, runner);
    runner->fenced = SHARED_ALL;
    memset(runner->has_signalled, 0, sizeof runner->has_signalled);
    screened_local_begin_group(&runner->local);
}

/* NULL once the launch is to stop. */
static inline struct runner *runner_of(struct screen *screen, const struct emu_group *group,
                                       uint64_t group_number)
{
    static _Thread_local struct runner *last;
    static _Thread_local uint64_t last_run;
    if (last_run != screen->run || !last || last->group != group) {
        pthread_mutex_lock(&screen->memory.lock);
        last = find_or_add_runner(screen, group);
        pthread_mutex_unlock(&screen->memory.lock);
        last_run = screen->run;
        give_verdict(screen, last ? SCREEN_CLEAN : SCREEN_SUSPECT);
    }
    if (!last || atomic_load_explicit(&screen->verdict, memory_order_relaxed) != SCREEN_CLEAN)
        return NULL;
    if (last->group_number != group_number)
        begin_group(screen, last, group_number);
    return last;
}

static void drop_runners(struct screen *screen)
{
    static _Atomic uint64_t runs;
    FOR_EACH (runner, &screen->runners) {
        screened_local_deinit(&(*runner)->local);
        screened_view_deinit(&(*runner)->view);
        free(*runner);
    }
    screen->runners.count = 0;
    screen->run = ++runs;
}

/* ---- Accesses ---- */

/* As in races.c and ledger.c, but for a scalar access it is enough that there are several lanes. */
static void tag_lanes(const struct screen *screen, struct screened_request *screened)
{
    const struct emu_request *request = screened->request;
    uint32_t active = request->active;
    if (barriers_exempt_lanes(screen->launch, screen->facts, request->is_scalar,
                              request->is_predicated || request->channels != 1, request->size)) {
        screened->tag &= ~TAG_LANE_KIND;
    } else if (!request->is_scalar) {
        screened->tag |= (uint64_t)request->first_lane << TAG_LANE_SHIFT;
        screened->tag_step = UINT64_C(1) << TAG_LANE_SHIFT;
    } else {
        screened->tag |= (uint64_t)(active ? (unsigned)__builtin_ctz(active) : request->first_lane)
                         << TAG_LANE_SHIFT;
        if (active & (active - 1))
            screened->tag |= request->stores ? TAG_SHARED_STORE : TAG_SEVERAL_LANES;
    }
}

static bool admit(void *context, const struct emu_request *request)
{
    struct screen *screen = context;
    struct runner *runner = runner_of(screen, request->group, request->group_number);
    if (!runner)
        return false;
    /* What such an operation returns depends on the schedule, and it may be the host's answer. */
    if (runner->has_signalled[request->thread] ||
        (request->is_atomic && request->returns && !request->is_local))
        return give_verdict(screen, SCREEN_SUSPECT);
    const struct barrier_times *barriers =
        &runner->barriers[request->is_local ? SHARED_LOCAL : SHARED_GLOBAL];
    uint64_t kind = request->is_atomic ? TAG_ATOMIC : request->stores ? TAG_WRITE : TAG_READ;
    struct screened_request screened = {
        request,
        {runner->group_start, barriers->of_group, barriers->of_threads[request->thread],
         runner->now},
        runner->now | (uint64_t)request->thread << TAG_THREAD_SHIFT | kind * TAG_EACH_LEVEL,
        .initialises = request->stores || request->exchanges,
    };
    tag_lanes(screen, &screened);
    if (request->is_local && kind != TAG_READ && runner->local.has_waived)
        return ask_for_local_loads(screen);
    if (request->is_local)
        return screened_local_add(&runner->local, &screened) ||
               give_verdict(screen, SCREEN_SUSPECT);
    return give_verdict(screen, screened_memory_add(&screen->memory, &runner->view, &screened));
}

static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    (void)thread, (void)fault;
    struct screen *screen = context;
    enum screen_verdict clean = SCREEN_CLEAN;
    atomic_compare_exchange_strong(&screen->verdict, &clean, SCREEN_SUSPECT);
    return false;
}

static struct runner *runner_of_thread(struct screen *screen, const struct emu_thread *thread)
{
    return runner_of(screen, emu_thread_group(thread), emu_thread_group_number(thread));
}

static struct emu_surface waive(void *context, struct emu_thread *thread, bool is_local,
                                uint64_t address)
{
    struct screen *screen = context;
    struct runner *runner = runner_of_thread(screen, thread);
    if (!runner || (is_local && screen->needs_local_loads))
        return (struct emu_surface){0};
    return is_local ? screened_local_waive(&runner->local, address)
                    : screened_memory_waive(&screen->memory, &runner->view, address);
}

/* ---- Barriers ---- */

static void order_group(struct screen *screen, struct runner *runner, unsigned fenced)
{
    uint64_t now = tick(screen, runner);
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++)
        if (fenced >> i & 1)
            runner->barriers[i].of_group = now;
    if (!(fenced >> SHARED_LOCAL & 1))
        return;
    if (runner->local.has_waived)
        emu_group_revoke_waivers(runner->group);
    screened_local_pass_barrier(&runner->local);
}

/* A named barrier orders nothing here. */
static void note_barrier(void *context, struct emu_thread *thread, enum emu_barrier_event event,
                         unsigned name)
{
    (void)name;
    struct screen *screen = context;
    struct runner *runner = runner_of_thread(screen, thread);
    if (!runner)
        return;
    if (event == EMU_BARRIER_SIGNALLED || event == EMU_BARRIER_PASSED)
        runner->has_signalled[emu_thread_index(thread)] = event == EMU_BARRIER_SIGNALLED;
    if (event == EMU_BARRIER_SIGNALLED && !screen->needs_local_loads &&
        !emu_thread_waits_next(thread))
        ask_for_local_loads(screen);
    if (event == EMU_BARRIER_SIGNALLED)
        runner->fenced &=
            barriers_fenced_at(screen->launch, screen->facts, emu_thread_observed_ip(thread));
    if (event == EMU_BARRIER_OPENS_FOR_ALL) {
        order_group(screen, runner, runner->fenced);
        runner->fenced = SHARED_ALL;
    }
}

static void pass_silent_barrier(void *context, struct emu_thread *thread)
{
    struct screen *screen = context;
    struct runner *runner = runner_of_thread(screen, thread);
    if (!runner)
        return;
    unsigned fenced = barriers_fenced_before(screen->launch, screen->facts, emu_thread_ip(thread));
    if (screen->launch->setup.thread_count == 1) {
        order_group(screen, runner, fenced);
        return;
    }
    for (size_t i = 0; i < SHARED_MEMORY_COUNT; i++)
        if (fenced >> i & 1)
            runner->barriers[i].of_threads[emu_thread_index(thread)] = tick(screen, runner);
}

/* ---- The whole ---- */

/* Looking for marks slows every instruction, so there are none unless some are set. */
static bool copy_marks(struct screen *screen)
{
    const uint8_t *silent = screen->facts->silent_barriers;
    size_t count = screen->launch->kernel->code_size / EMU_CODE_ALIGNMENT + 1;
    for (size_t i = 0; silent && i < count; i++) {
        if (!silent[i])
            continue;
        if (!screen->marks && !(screen->marks = calloc(count, 1)))
            return false;
        screen->marks[i] = 1;
    }
    return true;
}

struct screen *screen_create(const struct launch *launch, const struct kernel_facts *facts)
{
    struct screen *screen = malloc(sizeof *screen);
    if (!screen)
        return NULL;
    *screen = (struct screen){launch, facts, .memory = {launch, PTHREAD_MUTEX_INITIALIZER}};
    if (!copy_marks(screen)) {
        free(screen);
        return NULL;
    }
    screen->guard = (struct emu_guard){screen,
                                       forgive,
                                       .admit = admit,
                                       .waive = waive,
                                       .barrier = note_barrier,
                                       .marks = screen->marks,
                                       .pass_mark = pass_silent_barrier};
    drop_runners(screen);
    return screen;
}

void screen_destroy(struct screen *screen)
{
    if (!screen)
        return;
    drop_runners(screen);
    free(screen->runners.items);
    screened_memory_deinit(&screen->memory);
    free(screen->marks);
    free(screen);
}

const struct emu_guard *screen_guard(const struct screen *screen)
{
    return &screen->guard;
}

enum screen_verdict screen_verdict(const struct screen *screen)
{
    return screen->verdict;
}

enum screen_verdict screen_undo(struct screen *screen)
{
    screened_memory_undo(&screen->memory);
    drop_runners(screen);
    return atomic_exchange(&screen->verdict, SCREEN_CLEAN);
}

void screen_commit(const struct screen *screen)
{
    screened_memory_commit(&screen->memory);
}
