#include "debugger/crosscheck/twin.h"

#include <unistd.h>

#include "base/clock.h"
#include "debugger/crosscheck/reference-build.h"
#include "runtime/module.h"
#include "runtime/printf.h"

/* A loop may be waiting for a read that was dropped. */
#define FAULT_LIMIT (UINT64_C(1) << 20)
#define INSTRUCTIONS_PER_CHECK (1 << 18)
#define ENDLESS_TRACE_VALUES 500000
#define FOREGROUND_MS 50
#define POLL_MICROSECONDS 1000

static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    (void)thread;
    struct twin *twin = context;
    uint64_t address = fault->access.address;
    if (fault->kind == EMU_FAULT_ACCESS && address >= RUNTIME_HEAP_BASE &&
        emu_memory_find(twin->launch->heap->memory, address) &&
        !emu_memory_find(twin->memory, address))
        twin->needs_more_memory = true;
    return fault->violation != EMU_STACK_OVERFLOW &&
           (fault->violation == EMU_READ_ONLY || ++twin->fault_count < FAULT_LIMIT);
}

static bool map_memory(struct twin *twin, const struct module *module, struct error *error)
{
    bool ok = true;
    FOR_EACH (copy, &twin->sandbox->copies)
        ok = ok && emu_memory_map(twin->memory,
                                  (struct emu_region){copy->address, copy->size, copy->now}, error);
    if (module->original)
        FOR_EACH (address, &module->allocations)
            ok = ok && emu_memory_map(twin->memory,
                                      *emu_memory_find(module->heap->memory, *address), error);
    return ok;
}

struct twin *twin_create(struct sandbox *sandbox, const struct loaded_kernel *kernel,
                         struct error *error)
{
    struct twin *twin = malloc(sizeof *twin);
    if (twin)
        *twin = (struct twin){sandbox, .patience_ms = INT32_MAX, .memory = emu_memory_create(),
                              .guard = {twin, .forgive = forgive}};
    if (twin && twin->memory ? map_memory(twin, kernel->module, error) : error_no_memory(error))
        twin->launch = launch_create_like(sandbox->launch, kernel, twin->memory, error);
    if (twin && twin->launch) {
        twin->launch->setup.guard = &twin->guard;
        return twin;
    }
    twin_destroy(twin);
    return NULL;
}

void twin_destroy(struct twin *twin)
{
    if (!twin)
        return;
    launch_destroy(twin->launch);
    emu_memory_destroy(twin->memory);
    buffer_deinit(&twin->undo_log);
    free(twin);
}

bool twin_has_fast_math(const struct twin *twin)
{
    SCOPED(buffer) options = {0};
    rebuild_read_options(twin->launch->kernel->module, &options);
    const char *text = buffer_text(&options);
    return strstr(text, "-cl-fast-relaxed-math") || strstr(text, "-cl-unsafe-math") ||
           strstr(text, "-cl-finite-math");
}

static bool must_stop(const struct twin *twin, int64_t start)
{
    return twin->sandbox->is_cancelled() || clock_milliseconds() - start > twin->patience_ms;
}

enum schedule_outcome twin_run(struct twin *twin, unsigned jobs, struct error *error)
{
    twin->fault_count = 0;
    struct schedule *schedule =
        schedule_start(twin->launch, &(struct schedule_options){jobs, FOREGROUND_MS, NULL}, error);
    if (!schedule)
        return SCHEDULE_FAILED;
    while (schedule_is_running(schedule) && !twin->needs_more_memory &&
           !must_stop(twin, schedule_start_time(schedule)))
        usleep(POLL_MICROSECONDS);
    enum schedule_outcome outcome = schedule_stop(schedule, error);
    schedule_destroy(schedule);
    return outcome;
}

/* ---- Single work-groups ---- */

uint64_t cell_read(const uint8_t *allocation, const struct allocation_copy *copy, struct cell cell)
{
    uint64_t bits = 0;
    memcpy(&bits, allocation + (cell.address - copy->address), cell.size);
    return bits;
}

static uint64_t read_now(const struct twin *twin, struct cell cell)
{
    const struct allocation_copy *copy = sandbox_find(twin->sandbox, cell.address);
    return cell_read(copy->now, copy, cell);
}

static bool run_group(const struct twin *twin, struct emu_group *group, int64_t start)
{
    struct emu_fault fault;
    enum emu_stop stop;
    do
        stop = emu_group_run(group, INSTRUCTIONS_PER_CHECK, &fault);
    while (stop == EMU_STOP_BUDGET && !must_stop(twin, start));
    return stop == EMU_STOP_DONE;
}

size_t twin_find_writers(struct twin *twin, struct cell cell, uint64_t last,
                         uint64_t groups[TWIN_WRITER_LIMIT])
{
    struct error ignored;
    struct emu_group *group = emu_group_create(&twin->launch->setup, &ignored);
    int64_t start = clock_milliseconds();
    uint64_t bits = read_now(twin, cell);
    size_t count = 0;
    twin->fault_count = 0;
    for (uint64_t i = 0; group && i < twin->launch->group_total && bits != last &&
                         count < TWIN_WRITER_LIMIT && !must_stop(twin, start);
         i++) {
        launch_start_unobserved_group(twin->launch, group, i);
        run_group(twin, group, start);
        if (read_now(twin, cell) != bits)
            groups[count++] = i;
        bits = read_now(twin, cell);
    }
    twin->has_given_up = !group || (bits != last && must_stop(twin, start));
    emu_group_destroy(group);
    sandbox_reset(twin->sandbox);
    return count;
}

/* Of the undo log: it follows the bytes that were there. */
struct overwritten {
    uint8_t *bytes;
    size_t size;
};

static void note_writer(struct solo *solo, const struct emu_batch *batch, unsigned channel)
{
    uint32_t active = emu_thread_active_lanes(batch->thread);
    solo->has_writer = true;
    solo->is_atomic = batch->access.atomic;
    solo->is_scalar = batch->is_scalar;
    solo->writer = (struct spot){solo->group, emu_thread_index(batch->thread),
                                 !batch->is_scalar ? batch->first_lane + channel
                                 : active          ? (unsigned)__builtin_ctz(active)
                                                   : 0,
                                 site_make(batch->thread, batch->offset, EMU_MAX_CALL_DEPTH)};
}

static void watch(void *context, const struct emu_batch *batch)
{
    struct twin *twin = context;
    struct solo *solo = twin->solo;
    size_t size = batch->access.size;
    for (uint32_t left = batch->channels; left; left &= left - 1) {
        unsigned channel = (unsigned)__builtin_ctz(left);
        uint64_t address = batch->addresses[channel];
        solo->has_atomics |= batch->access.atomic && !is_runtime_data(address);
        if (address < RUNTIME_HEAP_BASE)
            continue;
        if (solo->touch)
            solo->touch(solo->context, address, size);
        if (!batch->access.writes)
            continue;
        buffer_append(&twin->undo_log, batch->bytes[channel], size);
        buffer_append(&twin->undo_log, &(struct overwritten){batch->bytes[channel], size},
                      sizeof(struct overwritten));
        if (solo->cell.address - address < size)
            note_writer(solo, batch, channel);
    }
    /* A group that writes without end: the whole sandbox is reset instead. */
    twin->undo_log.failed |= twin->undo_log.size > (size_t)64 << 20;
}

static void begin_solo(struct twin *twin, struct solo *solo)
{
    twin->solo = solo;
    twin->guard.watch = watch;
    printf_discard(twin->launch);
    twin->fault_count = 0;
}

static void end_solo(struct twin *twin)
{
    struct buffer *log = &twin->undo_log;
    twin->solo->bits = read_now(twin, twin->solo->cell);
    twin->solo = NULL;
    twin->guard.watch = NULL;
    if (log->failed)
        sandbox_reset(twin->sandbox);
    for (size_t end = log->failed ? 0 : log->size; end > 0;) {
        struct overwritten entry;
        memcpy(&entry, log->data + end - sizeof entry, sizeof entry);
        end -= sizeof entry + entry.size;
        memcpy(entry.bytes, log->data + end, entry.size);
    }
    buffer_deinit(log);
}

void twin_run_alone(struct twin *twin, struct solo *solo)
{
    struct error ignored;
    begin_solo(twin, solo);
    struct emu_group *group = emu_group_create(&twin->launch->setup, &ignored);
    if (group) {
        launch_start_group(twin->launch, group, solo->group);
        solo->has_finished = run_group(twin, group, clock_milliseconds());
    }
    emu_group_destroy(group);
    end_solo(twin);
}

bool twin_trace(struct traced_run *run)
{
    struct twin *twin = run->twin;
    struct error ignored;
    struct emu_fault fault;
    struct solo solo = {run->group, .cell = run->cell};
    begin_solo(twin, &solo);
    run->trace = emu_trace_create(&twin->launch->setup, &ignored);
    if (run->trace) {
        struct emu_group *group = emu_trace_group(run->trace);
        launch_start_group(twin->launch, group, run->group);
        emu_trace_amend(run->trace, run->amend, run->context);
        emu_trace_replace_operand(run->trace, run->step, run->operand, run->operand_bits);
        if (run->is_endless)
            emu_trace_end_after(run->trace, ENDLESS_TRACE_VALUES);
        struct emu_thread *only =
            run->thread == TWIN_ALL_THREADS ? NULL : emu_group_thread(group, run->thread);
        run->has_finished = emu_trace_run(run->trace, only, &fault) == EMU_STOP_DONE;
        const struct allocation_copy *copy = sandbox_find(twin->sandbox, run->cell.address);
        uint32_t last =
            emu_trace_value_at(run->trace, copy->now + (run->cell.address - copy->address));
        run->store = solo.has_writer ? last : 0;
    }
    end_solo(twin);
    run->bits = solo.bits;
    return run->trace;
}
