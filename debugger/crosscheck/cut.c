#include "debugger/crosscheck/cut.h"

#include "runtime/module.h"

/* While the work-group runs, each copy's `reference` collects the bytes that are kept. */
static void keep(void *context, uint64_t address, size_t size)
{
    const struct allocation_copy *copy = sandbox_find(context, address);
    if (copy)
        memcpy(copy->reference + (address - copy->address),
               copy->before + (address - copy->address), size);
}

static void keep_touched(const struct examination *examination)
{
    struct sandbox *sandbox = examination->subject->sandbox;
    struct solo solo = {examination->subject_solo.group, examination->subject_solo.cell, keep,
                        .context = sandbox};
    FOR_EACH (copy, &sandbox->copies)
        memset(copy->reference, 0, copy->size);
    twin_run_alone(examination->subject, &solo);
    twin_run_alone(examination->reference, &solo);
    /* The format of a printf is read by the device, and not by the kernel. */
    FOR_EACH (address, &sandbox->launch->kernel->module->allocations)
        keep(sandbox, *address, sandbox_find(sandbox, *address)->size);
    FOR_EACH (copy, &sandbox->copies)
        memcpy(copy->now, copy->reference, copy->size);
}

struct recording {
    struct recorder *recorder;
    const struct emu_guard *guard;
};

static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    const struct emu_guard *guard = ((struct recording *)context)->guard;
    return guard->forgive(guard->context, thread, fault);
}

static void watch(void *context, const struct emu_batch *batch)
{
    recorder_watch(((struct recording *)context)->recorder, batch);
}

void cut_record(const struct examination *examination, struct recorder *recorder)
{
    struct twin *twin = examination->subject;
    if (!examination->is_between_groups) {
        keep_touched(examination);
        launch_cut(twin->launch, examination->subject_solo.group);
    }
    if (!recorder_begin(recorder, twin->launch))
        return;
    struct recording recording = {recorder, &twin->guard};
    const struct emu_guard guard = {&recording, forgive, .watch = watch};
    struct error ignored;
    twin->launch->setup.guard = &guard;
    recorder_end(recorder, twin_run(twin, 1, &ignored) == SCHEDULE_DONE);
    twin->launch->setup.guard = &twin->guard;
}
