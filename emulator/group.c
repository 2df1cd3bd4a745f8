/* A work-group's storage, and the order in which its threads run. */
#include <stdlib.h>
#include <string.h>

#include "emulator/memory.h"
#include "emulator/thread.h"

/* Where r0 has the work-group's id. */
static const size_t group_id_dwords[] = {1, 6, 7};
/* And before Xe-HP, the hardware thread id. */
#define THREAD_ID_DWORD 5

static bool check_setup(const struct emu_setup *setup, struct error *error)
{
    if (setup->grf_count > MAX_GRF_COUNT)
        return error_set(error, "the kernel asks for %u registers; a thread has at most %d",
                         setup->grf_count, MAX_GRF_COUNT);
    if (!emu_program_at(setup->program, setup->entry))
        return error_set(error, "no instruction begins at the kernel's entry, 0x%x", setup->entry);
    return setup->thread_count > 0 || error_set(error, "a work-group needs a thread");
}

static bool allocate_segment(struct segment *segment, size_t size)
{
    /* One byte more, so that NULL always means failure. */
    *segment = (struct segment){.bytes = calloc(size + 1, 1), .size = size};
    return segment->bytes;
}

static void clear_segment(struct segment *segment)
{
    if (segment->used)
        memset(segment->bytes, 0, segment->used);
    segment->used = 0;
}

static bool allocate_memory(struct emu_group *group)
{
    const struct emu_setup *setup = group->setup;
    group->threads =
        aligned_alloc(_Alignof(struct emu_thread), setup->thread_count * sizeof *group->threads);
    if (!group->threads)
        return false;
    group->windows = calloc(setup->program->window_count + 1, sizeof *group->windows);
    bool complete = allocate_segment(&group->local, setup->local_size) && group->windows;
    for (unsigned i = 0; i < setup->thread_count; i++) {
        struct emu_thread *thread = &group->threads[i];
        memset(thread, 0, offsetof(struct emu_thread, lanes_inside));
        thread->group = group;
        thread->index = i;
        thread->registers.to_constants =
            (uintptr_t)(setup->program->constants->lines + CONSTANT_LINES) -
            (uintptr_t)&thread->registers;
        thread->registers.all_ones = UINT32_MAX;
        complete &= allocate_segment(&thread->private, setup->private_size);
        complete &= allocate_segment(&thread->scratch, setup->scratch_size);
    }
    return complete;
}

struct emu_group *emu_group_create(const struct emu_setup *setup, struct error *error)
{
    if (!check_setup(setup, error))
        return NULL;
    struct emu_group *group = calloc(1, sizeof *group);
    if (group)
        group->setup = setup;
    if (!group || !allocate_memory(group)) {
        emu_group_destroy(group);
        error_format(error, "out of memory for a work-group's private and local memory");
        return NULL;
    }
    group->entry = emu_program_at(setup->program, setup->entry);
    group->register_bytes = REGISTER_OFFSET(grf) - REGISTER_OFFSET(active) +
                            setup->grf_count * setup->program->gpu->grf_size;
    return group;
}

void emu_group_destroy(struct emu_group *group)
{
    if (!group)
        return;
    for (unsigned i = 0; group->threads && i < group->setup->thread_count; i++) {
        free(group->threads[i].private.bytes);
        free(group->threads[i].scratch.bytes);
    }
    free(group->windows);
    free(group->threads);
    free(group->local.bytes);
    free(group);
}

/* For a few lines of 64 bytes, which memset takes longer to get to than to write. */
LANE_INLINE void clear_vectors(uint8_t *bytes, size_t size)
{
    typedef uint8_t vector __attribute__((vector_size(32), aligned(1)));
    volatile vector *vectors = (vector *)bytes;
    for (size_t i = 0; i < size / sizeof(vector); i += 2) {
        vectors[i] = (vector){0};
        vectors[i + 1] = (vector){0};
    }
}

LANE_INLINE void start_thread(struct emu_thread *thread, unsigned index, uint32_t lanes,
                              const struct grf_range *cleared)
{
    struct registers *registers = &thread->registers;
    clear_vectors((uint8_t *)registers->flags,
                  REGISTER_OFFSET(timer) + sizeof registers->timer - REGISTER_OFFSET(flags));
    clear_vectors((uint8_t *)registers->address, REGISTER_OFFSET(grf) - REGISTER_OFFSET(address));
    for (; cleared->size; cleared++)
        clear_vectors(registers->grf + cleared->offset, cleared->size);
    thread->index = index;
    thread->private_address = thread->group->setup->private_address;
    /* sr0.2 and sr0.3 are the dispatch mask and the vector mask. */
    registers->active = registers->state[2] = registers->state[3] = lanes;
    /* Code that polls n0.0 for a barrier goes on to sync.bar, which does the waiting. */
    registers->notification[0] = UINT32_MAX;
    thread->next = thread->group->entry;
    thread->done = false;
    thread->signalled = thread->notified = thread->awaited = 0;
    thread->resume_filter = thread->waiting = 0;
    thread->depth = 0;
    thread->lanes_inside[0] = lanes;
    clear_segment(&thread->private);
    clear_segment(&thread->scratch);
}

static void reset(struct emu_group *group, const struct emu_dispatch *dispatch)
{
    group->dispatch = *dispatch;
    group->thread_count = group->dispatched = group->next_index = 0;
    memset(group->barriers, 0, sizeof group->barriers);
    /* A cached window lets a store go unnoted, within what had been used when it was cached. */
    size_t used = group->local.used;
    clear_segment(&group->local);
    group->local.used = dispatch->is_unobserved ? used : 0;
    if (!dispatch->is_unobserved)
        group->map_version = UINT64_MAX;
}

void emu_group_start(struct emu_group *group, const uint32_t *lanes, unsigned thread_count)
{
    reset(group, &(struct emu_dispatch){0});
    group->thread_count = thread_count;
    for (unsigned i = 0; i < thread_count; i++)
        start_thread(&group->threads[i], i, lanes[i], group->setup->program->written);
}

static uint32_t thread_id(const struct emu_dispatch *dispatch, unsigned index)
{
    return (dispatch->first_thread_id + index) & (dispatch->gpu->max_group_threads - 1);
}

/* sr0.0 has the thread's slot in bits 2:0, and the low bits of its EU in 5:4. */
static uint32_t state_for(const struct gpu *gpu, uint32_t id)
{
    return (id & 7) | (id >> 3 & 3) << 4 | id >> 5 << gpu->high_thread_id_bit;
}

void emu_dispatch_fill(const struct emu_dispatch *dispatch, unsigned index, uint8_t *registers)
{
    memcpy(registers, dispatch->payloads + index * dispatch->payload_size, dispatch->payload_size);
    for (size_t i = 0; i < COUNT_OF(group_id_dwords); i++)
        memcpy(registers + group_id_dwords[i] * sizeof(uint32_t), &dispatch->group_id[i],
               sizeof(uint32_t));
    uint32_t id = thread_id(dispatch, index);
    if (!dispatch->gpu->high_thread_id_bit)
        memcpy(registers + THREAD_ID_DWORD * sizeof id, &id, sizeof id);
}

static bool has_undispatched(const struct emu_group *group)
{
    return group->dispatched < group->dispatch.item_count;
}

/* Starts the work-group's next thread in that place. */
VECTORISED static void dispatch_thread(struct emu_group *group, struct emu_thread *thread)
{
    const struct emu_dispatch *dispatch = &group->dispatch;
    const struct emu_program *program = group->setup->program;
    unsigned width = group->setup->simd_width, index = group->next_index++;
    uint32_t left = dispatch->item_count - group->dispatched;
    group->dispatched += width;
    start_thread(thread, index, low_bits(left < width ? left : width),
                 dispatch->is_unobserved && left >= width ? program->exposed : program->written);
    emu_dispatch_fill(dispatch, index, thread->registers.grf);
    uint32_t id = thread_id(dispatch, index);
    thread->private_address += id * group->setup->private_size;
    if (dispatch->gpu->high_thread_id_bit)
        thread->registers.state[0] = state_for(dispatch->gpu, id);
}

static void add_thread(struct emu_group *group)
{
    dispatch_thread(group, &group->threads[group->thread_count++]);
}

/* Threads that share a place keep their registers in the processor's first cache. */
void emu_group_dispatch(struct emu_group *group, const struct emu_dispatch *dispatch)
{
    reset(group, dispatch);
    bool can_share = dispatch->is_unobserved && !group->setup->program->has_barrier;
    do
        add_thread(group);
    while (!can_share && has_undispatched(group));
}

unsigned emu_group_thread_count(const struct emu_group *group)
{
    return group->thread_count;
}

struct emu_thread *emu_group_thread(struct emu_group *group, unsigned index)
{
    return &group->threads[index];
}

enum emu_stop emu_group_check_deadlock(struct emu_group *group, struct emu_fault *fault)
{
    for (unsigned i = 0; i < group->thread_count; i++) {
        struct emu_thread *thread = &group->threads[i];
        if (thread->done)
            continue;
        thread->fault = fault;
        return emu_barrier_give_up(thread) ? EMU_STOP_BARRIER : EMU_STOP_FAULT;
    }
    return EMU_STOP_DONE;
}

static enum emu_stop run_time_slice(struct emu_thread *thread, struct emu_control *control,
                                    struct emu_fault *fault)
{
    const struct emu_guard *guard = thread->group->setup->guard;
    control->marks = guard ? guard->marks : NULL;
    enum emu_stop stop = emu_thread_run(thread, control, fault);
    while (guard && stop == EMU_STOP_MARK && control->budget) {
        guard->pass_mark(guard->context, thread);
        control->leave_mark = true;
        stop = emu_thread_run(thread, control, fault);
    }
    if (guard && stop == EMU_STOP_FAULT && fault->kind == EMU_FAULT_INSTRUCTION)
        emu_guard_forgives(thread, fault->offset);
    return stop;
}

static void check_windows(struct emu_group *group)
{
    const struct emu_setup *setup = group->setup;
    if (group->dispatch.is_unobserved && group->map_version != setup->memory->version) {
        memset(group->windows, 0, setup->program->window_count * sizeof *group->windows);
        group->map_version = setup->memory->version;
    }
}

enum emu_stop emu_group_run(struct emu_group *group, uint64_t budget, struct emu_fault *fault)
{
    check_windows(group);
    for (uint64_t spent = 0; budget == 0 || spent < budget;) {
        bool ran = false;
        for (unsigned i = 0; i < group->thread_count;) {
            struct emu_thread *thread = &group->threads[i];
            if (thread_state(thread) == EMU_THREAD_READY) {
                struct emu_control control = {.budget = TIME_SLICE};
                if (run_time_slice(thread, &control, fault) == EMU_STOP_FAULT)
                    return EMU_STOP_FAULT;
                spent += TIME_SLICE - control.budget;
                ran = true;
            }
            if (has_undispatched(group) && thread->done)
                dispatch_thread(group, thread);
            else if (++i == group->thread_count && has_undispatched(group))
                add_thread(group);
        }
        enum emu_stop stop = ran ? EMU_STOP_BARRIER : emu_group_check_deadlock(group, fault);
        if (stop != EMU_STOP_BARRIER)
            return stop;
    }
    return EMU_STOP_BUDGET;
}
