/* What a checker may see of a launch. Unlike a debugger's observer, a guard is part of the setup,
 * is told of whole messages rather than of lanes, and can let a thread go on after a fault. */
#ifndef EMULATOR_GUARD_H
#define EMULATOR_GUARD_H

#include "emulator/emulator.h"

/* The accesses of one message. All have been found to be valid, and none has happened yet. */
struct emu_batch {
    /* That of the first channel. The others differ in their address, and one may be private where
     * another is global. */
    struct emu_access access;
    /* Of the instruction. */
    uint32_t offset;
    /* A bit for each channel that takes part. Channel i is lane first_lane + i, unless the message
     * is scalar: that one is sent for the thread as a whole. */
    uint32_t channels;
    unsigned first_lane;
    bool is_scalar, is_predicated;
    /* A channel moves one or more elements. */
    uint32_t element_size;
    /* Of an atomic operation: the old value is wanted; it is a compare-and-swap; it only
     * replaces the value. */
    bool returns, compares, exchanges;
    /* By channel. */
    const uint64_t *addresses;
    uint8_t *const *bytes;
    struct emu_thread *thread;
    const struct message *message;
};

/* Copies up to `room` of the bytes that a channel stores. Returns how many: 0 unless it is a store.
 * Older GPUs spread one scalar store over several channels, so those that follow on are added. */
size_t emu_batch_stored(const struct emu_batch *batch, unsigned channel, uint8_t *bytes,
                        size_t room);

/* IGC merges neighbouring loads into one, with whatever lies between them. This has a bit for each
 * of a channel's bytes that later code reads. All are set where that is not known. It is slow, and
 * the same for every batch of one instruction. */
uint64_t emu_batch_used_bytes(const struct emu_batch *batch);

/* A message before its addresses have been checked. It says less than a batch, and costs less. */
struct emu_request {
    /* By channel, from `address`; 0 for one that takes no part. */
    int32_t distances[EMU_MAX_LANES];
    /* That of the first channel, and the range that all of them lie in. */
    uint64_t address, begin, end;
    const struct emu_group *group;
    uint64_t group_number;
    /* Of each channel. It and every address are multiples of 2 to the power `alignment`. */
    uint32_t size;
    /* As in a batch, and the thread's active lanes. */
    uint32_t channels, active;
    uint8_t alignment, thread, first_lane;
    bool is_scalar, is_predicated, is_local, is_atomic, stores, exchanges, returns;
};

enum emu_barrier_event {
    /* By a producer. What the thread has done so far is before all that follows a wait. */
    EMU_BARRIER_SIGNALLED,
    /* A named barrier, or that which every thread of the work-group has signalled. */
    EMU_BARRIER_OPENS,
    EMU_BARRIER_OPENS_FOR_ALL,
    /* The thread is past its wait. */
    EMU_BARRIER_PASSED,
};

/* Any member may be NULL. The calls come from whichever host thread runs the group. */
struct emu_guard {
    void *context;
    /* True lets the thread go on: a bad access is dropped, reading zeros, and a barrier opens.
     * After an EMU_FAULT_INSTRUCTION the answer makes no difference. */
    bool (*forgive)(void *context, struct emu_thread *thread, const struct emu_fault *fault);
    void (*watch)(void *context, const struct emu_batch *batch);
    /* Asked before each access to local, global or private memory, and perhaps more than once.
     * False makes it an EMU_FAULT_INSTRUCTION. */
    bool (*admit)(void *context, const struct emu_request *request);
    /* It needs to be asked only about writes to global memory, so all else keeps its speed. */
    bool admits_only_writes;
    /* With `admit`: a range around the address in which the group's loads need not be admitted,
     * until emu_group_revoke_waivers, or in local memory until the next work-group. It may be
     * empty. */
    struct emu_surface (*waive)(void *context, struct emu_thread *thread, bool is_local,
                                uint64_t address);
    /* `name` is below GPU_BARRIERS. */
    void (*barrier)(void *context, struct emu_thread *thread, enum emu_barrier_event event,
                    unsigned name);
    /* As in struct emu_control. Under emu_group_run, a thread is about to run a marked
     * instruction. These calls may change the marks. */
    const uint8_t *marks;
    void (*pass_mark)(void *context, struct emu_thread *thread);
};

/* Whether an instruction begins there which is the first half of a barrier. */
bool emu_program_signals_barrier(const struct emu_program *program, uint32_t offset);

/* Whether any instruction may wait for another thread of the work-group. */
bool emu_program_has_barrier(const struct emu_program *program);

/* A number of the caller's choice, by which a guard can tell the work-groups apart. */
void emu_group_set_number(struct emu_group *group, uint64_t number);
uint64_t emu_thread_group_number(const struct emu_thread *thread);
const struct emu_group *emu_thread_group(const struct emu_thread *thread);
unsigned emu_thread_index(const struct emu_thread *thread);
/* Another thread of the same group. */
struct emu_thread *emu_thread_sibling(const struct emu_thread *thread, unsigned index);

void emu_group_revoke_waivers(const struct emu_group *group);
/* For a thread that signals a barrier: whether it is sure to wait before any access. */
bool emu_thread_waits_next(const struct emu_thread *thread);

/* For a thread at the work-group's barrier: finds a lane of the group that is known not to come to
 * the same one, because it is masked off, has ended, or waits at another. */
bool emu_thread_find_absent(const struct emu_thread *thread, unsigned *other, unsigned *lane);

#endif
