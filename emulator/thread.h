/* The state of a running work-group. One host thread uses it at a time. */
#ifndef EMULATOR_THREAD_H
#define EMULATOR_THREAD_H

#include "base/array.h"
#include "emulator/guard.h"
#include "emulator/program.h"

/* Instructions before the next thread runs. A thread that spins on a lock lets the holder run after
 * this many. */
#define TIME_SLICE 20000

/* Private, scratch or local memory. */
struct segment {
    uint8_t *bytes;
    /* Only the first `used` bytes may be other than zero. */
    size_t size, used;
};

/* What a thread waits for at a dpasw, as it would for the barrier of that name. */
#define FUSED_THREAD GPU_BARRIERS
#define UNPAIRED_DPASW "a split matrix product (dpasw) that only one sub-group of a pair reaches"

/* Zeros until a thread signals it, and again when it opens. */
struct barrier {
    /* It is not that of the whole work-group. */
    bool is_named;
    /* The threads that it is for, and those that have signalled. */
    uint8_t producers, consumers, produced, consumed;
};

/* The memory in which one instruction has last found its rows of lanes. See x86-access.c. */
struct cached_window {
    /* As an address is in the registers. */
    uint64_t start;
    /* The offsets below these are valid for a row with one address, and for a run. */
    uint64_t limits[2];
    uint8_t *bytes;
};

/* A snapshot copies the members from `next` up to `private` as one block. */
struct emu_thread {
    struct registers registers;
    const struct instruction *next;
    bool done;

    /* Each lane is active, or waits for the thread to reach its resume offset. */
    uint32_t waiting;
    uint32_t resume_offsets[EMU_MAX_LANES];
    /* A Bloom filter of those offsets, which spares most joins a look at each lane. */
    uint64_t resume_filter;

    /* A bit for each barrier, and one for FUSED_THREAD: the thread has signalled it and is yet to
     * get past its wait; it has opened since; the thread has had to wait for it. */
    uint64_t signalled, notified, awaited;
    /* A hash of where it last signalled the barrier of the whole work-group. */
    uint64_t barrier_site;

    uint64_t private_address;
    unsigned depth;
    /* While it waits at a dpasw: the matrix A, which the other thread completes. */
    _Alignas(uint32_t) uint8_t fused_matrix[256];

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
    /* The work items from `dispatched` on have no thread yet. */
    struct emu_dispatch dispatch;
    uint32_t dispatched;
    unsigned next_index;
    const struct instruction *entry;
    /* The program's window_count, which hold for that version of the memory map. */
    struct cached_window *windows;
    uint64_t map_version;
    /* Of each thread, from `registers.active` to the end of the kernel's last GRF. */
    size_t register_bytes;
    struct segment local;
    struct barrier barriers[GPU_BARRIERS];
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

static inline enum emu_thread_state thread_state(const struct emu_thread *thread)
{
    if (thread->done)
        return EMU_THREAD_DONE;
    return thread->awaited & ~thread->notified ? EMU_THREAD_AT_BARRIER : EMU_THREAD_READY;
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

static inline uint64_t resume_filter_bit(const struct instruction *instruction)
{
    return UINT64_C(1) << instruction->offset / EMU_CODE_ALIGNMENT % 64;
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
enum outcome emu_barrier_signal(struct emu_thread *thread, const uint32_t *payload);
/* Records that what the thread waits for cannot come. True if the guard lets it go on. */
bool emu_barrier_give_up(struct emu_thread *thread);

/* True if the barrier has opened for the thread, which is then done with it. If not, it waits. */
static inline bool take_notification(struct emu_thread *thread, unsigned name)
{
    uint64_t bit = UINT64_C(1) << name, opened = thread->notified & bit;
    thread->awaited = bit & ~opened;
    thread->signalled &= ~opened;
    thread->notified &= ~opened;
    return opened;
}

/* Those that a branch has masked off. */
static inline uint32_t absent_lanes(const struct emu_thread *thread)
{
    return thread->lanes_inside[0] & ~thread->registers.active;
}

/* Whether the setup's guard lets the thread go on after the fault that was just recorded. */
bool emu_guard_forgives(struct emu_thread *thread, uint32_t offset);
/* For a guard that has `admit`. If that refuses, a fault has been recorded. */
bool emu_guard_admits(struct emu_thread *thread, const struct message *message,
                      const struct isa_channels *channels, uint32_t enabled);
/* The bytes of a send's result, whatever its message. */
size_t emu_send_result_size(struct emu_thread *thread, const struct decoded *decoded);
/* Where that byte of a channel's access is in struct registers, in a payload that begins at
 * `start`; 0 if it is not moved. */
size_t emu_batch_slot(const struct emu_batch *batch, size_t start, unsigned channel, uint32_t byte);
/* The channels of a batch that touch a gap in local memory. */
uint32_t emu_guard_find_gaps(const struct emu_setup *setup, const struct emu_batch *batch);
/* As emu_message_access, after that has failed: drops the channels that the guard forgives. */
bool emu_guard_retry(struct emu_thread *thread, const struct message *message,
                     const struct isa_channels *channels, uint32_t enabled, bool *observed);

#endif
