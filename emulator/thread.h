/* The state of a running work-group. One host thread uses it at a time. */
#ifndef EMULATOR_THREAD_H
#define EMULATOR_THREAD_H

#include "base/array.h"
#include "emulator/guard.h"
#include "emulator/program.h"

/* Private, scratch or local memory. */
struct segment {
    uint8_t *bytes;
    /* Only the first `used` bytes may be other than zero. */
    size_t size, used;
};

/* A snapshot copies the members from `next` up to `private` as one block. */
struct emu_thread {
    struct registers registers;
    const struct instruction *next;
    bool done;

    /* Each lane is active, or waits for the thread to reach its resume offset. */
    uint32_t waiting;
    uint32_t resume_offsets[EMU_MAX_LANES];

    /* The thread has signalled the barrier in this round of it, and has since had to wait. */
    bool signalled, blocked;
    uint64_t barrier_round;
    /* Where it signalled last. */
    uint32_t barrier_offset;

    unsigned depth;

    struct segment private, scratch;
    struct emu_group *group;
    unsigned index;

    /* Only during emu_thread_run. */
    const struct emu_control *control;
    struct emu_fault *fault;
    /* EMU_OBSERVE_ bits: the accesses that the observer or the guard is told of. */
    unsigned watched;

    /* [d] has the lanes that are inside at least d calls. Only the innermost ones may resume:
     * under recursion, outer ones wait at the same offsets. */
    uint32_t lanes_inside[EMU_MAX_CALL_DEPTH + 1];
    struct emu_call calls[EMU_MAX_CALL_DEPTH];
};

struct emu_group {
    const struct emu_setup *setup;
    uint64_t number;
    /* Room for setup->thread_count. */
    struct emu_thread *threads;
    unsigned thread_count;
    /* Of each thread, from `registers.active` to the end of the kernel's last GRF. */
    size_t register_bytes;
    struct segment local;
    /* A round of the barrier ends when every thread has signalled. */
    unsigned barrier_arrivals;
    uint64_t barrier_round;
    /* For memory_find_again: an instruction tends to keep to one buffer. */
    uint32_t region_hints[256];
};

/* For the instruction that is running. */
static inline uint32_t *region_hint(struct emu_thread *thread)
{
    return &thread->group->region_hints[thread->next[-1].offset / 16 %
                                        COUNT_OF(thread->group->region_hints)];
}

/* NULL for global memory. */
static inline struct segment *segment_of(struct emu_thread *thread, enum emu_space space)
{
    return space == EMU_SPACE_PRIVATE   ? &thread->private
           : space == EMU_SPACE_SCRATCH ? &thread->scratch
           : space == EMU_SPACE_LOCAL   ? &thread->group->local
                                        : NULL;
}

/* The lane to blame for what the thread does as a whole. */
static inline unsigned first_active_lane(const struct emu_thread *thread)
{
    return thread->registers.active ? __builtin_ctz(thread->registers.active) : 0;
}

void emu_run_uops_rounding(struct registers *registers, const struct uop *uops);

/* `unusual` has the bits of cr0.0 that matter and differ from the program's. */
static inline void run_uops(struct registers *registers, const struct uop *uops, uint32_t unusual)
{
    if (unusual & MODE_ROUNDING)
        emu_run_uops_rounding(registers, uops);
    else
        uops->run(registers, uops);
}

/* Enables the lanes that wait at the thread's next instruction. */
void emu_resume_lanes(struct emu_thread *thread);

/* Records a fault in the current run and returns OUTCOME_FAULT. */
enum outcome emu_fault_instruction(struct emu_thread *thread, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Runs a 2-D block message. After a fault, a store may have written some rows. */
enum outcome emu_message_access_2d_block(struct emu_thread *thread, const struct message *message,
                                         const struct isa_channels *channels);

/* The thread's part in the gateway's barrier message. */
enum outcome emu_barrier_signal(struct emu_thread *thread);
/* Records that the barrier at `offset` cannot open. True if the guard lets the thread go on. */
bool emu_barrier_fault(struct emu_thread *thread, uint32_t offset);
/* Lets the threads that wait at the barrier go on. */
void emu_barrier_open(struct emu_group *group);

/* Whether the setup's guard lets the thread go on after the fault that was just recorded. */
bool emu_guard_forgives(struct emu_thread *thread, uint32_t offset);
/* The channels of a batch that touch a gap in local memory. */
uint32_t emu_guard_find_gaps(const struct emu_setup *setup, const struct emu_batch *batch);
/* As emu_message_access, after that has failed: drops the channels that the guard forgives. */
bool emu_guard_retry(struct emu_thread *thread, const struct message *message,
                     const struct isa_channels *channels, uint32_t enabled, bool *observed);

#endif
