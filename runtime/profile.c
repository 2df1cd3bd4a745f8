#include "runtime/profile.h"

#include <stdlib.h>
#include <string.h>

#include "emulator/guard.h"

static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    (void)context, (void)thread, (void)fault;
    return true;
}

/* A thread with no lane left may pass some instructions on its way to a join. */
static void count(void *context, struct emu_thread *thread)
{
    struct instruction_count *counts = context;
    unsigned lanes = __builtin_popcount(emu_thread_active_lanes(thread));
    counts += emu_thread_ip(thread) / EMU_CODE_ALIGNMENT;
    counts->runs += lanes > 0;
    counts->lanes += lanes;
}

bool profile_launch(const struct launch *launch, struct instruction_count *counts,
                    struct error *error)
{
    size_t slots = launch->kernel->code_size / EMU_CODE_ALIGNMENT + 1;
    uint8_t *marks = malloc(slots);
    if (!marks)
        return error_no_memory(error);
    memset(marks, 1, slots);
    struct emu_guard guard = {counts, forgive, .marks = marks, .pass_mark = count};
    struct emu_setup setup = launch->setup;
    setup.guard = &guard;
    struct emu_group *group = emu_group_create(&setup, error);
    bool ok = group;
    for (uint64_t index = 0; ok && index < launch->group_total; index++) {
        struct emu_fault fault;
        launch_start_unobserved_group(launch, group, index);
        if (emu_group_run(group, 0, &fault) == EMU_STOP_FAULT)
            ok = error_set(error, "kernel %s failed: %s", launch->kernel->name, fault.cause);
    }
    emu_group_destroy(group);
    free(marks);
    return ok;
}
