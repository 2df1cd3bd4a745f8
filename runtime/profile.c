#include "runtime/profile.h"

#include <stdlib.h>
#include <string.h>

#include "emulator/guard.h"

/* Between two looks at the limit. */
#define INSTRUCTIONS_PER_CHECK (1 << 16)

struct profile {
    struct instruction_count *counts;
    uint64_t total, limit;
};

static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    (void)context, (void)thread;
    return fault->violation != EMU_STACK_OVERFLOW;
}

/* A thread with no lane left may pass some instructions on its way to a join. */
static void count(void *context, struct emu_thread *thread)
{
    struct profile *profile = context;
    unsigned lanes = __builtin_popcount(emu_thread_active_lanes(thread));
    struct instruction_count *counts = &profile->counts[emu_thread_ip(thread) / EMU_CODE_ALIGNMENT];
    counts->runs += lanes > 0;
    counts->lanes += lanes;
    profile->total++;
}

/* False unless it runs to its end. */
static bool run_group(const struct profile *profile, struct emu_group *group)
{
    struct emu_fault fault;
    enum emu_stop stop = EMU_STOP_BUDGET;
    while (stop == EMU_STOP_BUDGET && profile->total < profile->limit)
        stop = emu_group_run(group, INSTRUCTIONS_PER_CHECK, &fault);
    return stop == EMU_STOP_DONE;
}

bool profile_launch(const struct launch *launch, uint64_t limit, struct instruction_count *counts,
                    struct error *error)
{
    size_t slots = launch->kernel->code_size / EMU_CODE_ALIGNMENT + 1;
    uint8_t *marks = malloc(slots);
    if (!marks)
        return error_no_memory(error);
    memset(marks, 1, slots);
    struct profile profile = {counts, .limit = limit};
    struct emu_guard guard = {&profile, forgive, .marks = marks, .pass_mark = count};
    struct emu_setup setup = launch->setup;
    setup.guard = &guard;
    struct emu_group *group = emu_group_create(&setup, error);
    bool ok = group, goes_on = ok;
    for (uint64_t index = 0; goes_on && index < launch->group_total; index++) {
        launch_start_unobserved_group(launch, group, index);
        goes_on = run_group(&profile, group);
    }
    emu_group_destroy(group);
    free(marks);
    return ok;
}
