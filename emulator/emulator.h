/* Runs Intel GPU machine code. It knows nothing of DWARF, GDB or OpenCL.
 *
 * A program is a kernel's code, decoded once. A group is the storage for one work-group: hardware
 * threads, local memory and barriers. It is reused for one work-group after another. The caller
 * fills each thread's registers and decides which thread runs when. */
#ifndef EMULATOR_EMULATOR_H
#define EMULATOR_EMULATOR_H

#include <stddef.h>
#include <stdint.h>

#include "emulator/fault.h"
#include "emulator/limits.h"
#include "isa/gpu.h"
#include "isa/image.h"

/* ---- Programs ---- */

struct emu_program;

/* Decodes relocated code that is loaded at `address`, below 4 GiB. An instruction that is not
 * understood is no error here: it faults when a thread reaches it. */
struct emu_program *emu_program_create(const struct gpu *gpu, const uint8_t *code, size_t size,
                                       uint64_t address, struct error *error);
void emu_program_destroy(struct emu_program *program);
/* Lets threads start more quickly, if every setup with this program has that entry and width. It
 * must come before they run. */
void emu_program_set_entry(struct emu_program *program, uint32_t entry, unsigned simd_width);
/* The text of the instruction that begins at `offset`, or NULL if none does. */
const char *emu_program_text(const struct emu_program *program, uint32_t offset);

/* ---- Global memory: the only host bytes that a kernel can touch ---- */

struct emu_memory;

struct emu_region {
    uint64_t address, size;
    uint8_t *bytes;
};

struct emu_memory *emu_memory_create(void);
void emu_memory_destroy(struct emu_memory *memory);
/* The bytes are borrowed. Fails if the region overlaps another. Neither call may be made while a
 * thread runs. */
bool emu_memory_map(struct emu_memory *memory, struct emu_region region, struct error *error);
void emu_memory_unmap(struct emu_memory *memory, uint64_t address);
/* The region that holds `address`, or NULL; good until the next map or unmap. */
const struct emu_region *emu_memory_find(const struct emu_memory *memory, uint64_t address);

/* ---- Groups and threads ---- */

/* A range of global memory that code names by its binding table index, or by a bindless offset,
 * which is that index times EMU_SURFACE_STATE_SIZE. */
#define EMU_SURFACE_STATE_SIZE 64
struct emu_surface {
    uint64_t address, size;
};

/* A sampler is named in the same two ways. */
#define EMU_SAMPLER_STATE_SIZE 16

/* An allocation that has gaps, such as those between the elements of a strided view. */
struct emu_sparse {
    uint64_t address, size;
    /* For each 1 << shift bytes. */
    const uint8_t *is_element;
    unsigned shift;
};

/* See guard.h. */
struct emu_guard;

/* What all work-groups of a launch share. It is borrowed, and must outlive their groups. */
struct emu_setup {
    const struct emu_program *program;
    const struct emu_memory *memory;
    const struct emu_surface *surfaces;
    size_t surface_count;
    /* For each surface, its image or NULL; NULL if none is an image. */
    const struct image *const *images;
    /* Each may be NULL. */
    const struct sampler *const *samplers;
    size_t sampler_count;
    /* The offset of the first instruction. */
    uint32_t entry;
    unsigned simd_width, grf_count;
    /* Hardware threads in the largest work-group. */
    unsigned thread_count;
    uint32_t local_size;
    /* Bytes for each hardware thread. Private memory lies side by side, in the order of
     * hardware thread ids, and a thread can reach only its own. */
    uint32_t scratch_size;
    uint64_t private_address, private_size;
    /* Parts of local memory that belong to nothing, so that an access there faults. */
    const struct emu_surface *local_gaps;
    size_t local_gap_count;
    /* An access to a gap in one of these faults. */
    const struct emu_sparse *sparse;
    size_t sparse_count;
    /* The first `load_restriction_count` are all that a load could violate. */
    const struct emu_restriction *restrictions;
    size_t restriction_count, load_restriction_count;
    /* May be NULL. */
    const struct emu_guard *guard;
};

/* The one that holds the address, or NULL. */
static inline const struct emu_sparse *emu_setup_sparse_at(const struct emu_setup *setup,
                                                           uint64_t address)
{
    for (size_t i = 0; i < setup->sparse_count; i++)
        if (address - setup->sparse[i].address < setup->sparse[i].size)
            return &setup->sparse[i];
    return NULL;
}

static inline bool emu_sparse_is_gap(const struct emu_sparse *sparse, uint64_t address)
{
    return !sparse->is_element[(address - sparse->address) >> sparse->shift];
}

struct emu_group;
struct emu_thread;

struct emu_group *emu_group_create(const struct emu_setup *setup, struct error *error);
void emu_group_destroy(struct emu_group *group);
/* Begins a work-group: thread i is put at the entry with lanes[i] enabled. Registers and private,
 * scratch and local memory are zeros, so nothing depends on the work-groups that ran before. Only a
 * register that no instruction writes keeps what the caller put there. */
void emu_group_start(struct emu_group *group, const uint32_t *lanes, unsigned thread_count);

/* A work-group as the hardware's dispatcher is given it. */
struct emu_dispatch {
    uint32_t item_count;
    /* It is put into each thread's r0. */
    uint32_t group_id[3];
    /* Its threads get the hardware thread ids of one sub-slice, in turn from this one on. */
    const struct gpu *gpu;
    unsigned first_thread_id;
    /* The first registers of each thread. They are borrowed while the group runs. */
    const uint8_t *payloads;
    size_t payload_size;
    /* Only emu_group_run will run it, and nobody will look at its registers. Those that the code
     * cannot depend on are then not cleared. Without barriers, a thread starts when its turn comes,
     * in the place of one that has ended: emu_group_thread then counts places, not threads. */
    bool is_unobserved;
};

/* Writes the payload_size bytes with which one thread's GRFs begin. */
void emu_dispatch_fill(const struct emu_dispatch *dispatch, unsigned index, uint8_t *registers);
/* As emu_group_start, with the registers filled. */
void emu_group_dispatch(struct emu_group *group, const struct emu_dispatch *dispatch);
unsigned emu_group_thread_count(const struct emu_group *group);
struct emu_thread *emu_group_thread(struct emu_group *group, unsigned index);

/* All of a group at one moment: registers, masks, calls, barriers, and private, scratch and
 * local memory. Global memory is not part of it. */
struct emu_snapshot;

struct emu_snapshot *emu_group_save(const struct emu_group *group, struct error *error);
void emu_snapshot_destroy(struct emu_snapshot *snapshot);
/* The bytes that it occupies. */
size_t emu_snapshot_size(const struct emu_snapshot *snapshot);
/* Into any group of the same setup, any number of times. */
void emu_group_restore(struct emu_group *group, const struct emu_snapshot *snapshot);

enum emu_register_file {
    EMU_FILE_GRF,
    EMU_FILE_ADDRESS,
    EMU_FILE_FLAGS,
    EMU_FILE_ACCUMULATORS,
};

/* Live bytes, which the caller may change. */
uint8_t *emu_thread_registers(struct emu_thread *thread, enum emu_register_file file, size_t *size);
/* The same for the thread's private, scratch or local memory, until the group is next started or
 * restored. That must then clear all of it, and not only what the kernel wrote. */
uint8_t *emu_thread_memory(struct emu_thread *thread, enum emu_space space, size_t *size);
/* Only for reading, and without that cost. */
const uint8_t *emu_thread_view(const struct emu_thread *thread, enum emu_space space, size_t *size);

uint64_t emu_thread_private_address(const struct emu_thread *thread);

enum emu_thread_state {
    EMU_THREAD_READY,
    /* Still at the instruction that waits, which may also be a dpasw. It is ready again once the
     * others have arrived. */
    EMU_THREAD_AT_BARRIER,
    EMU_THREAD_DONE,
};

enum emu_thread_state emu_thread_state(const struct emu_thread *thread);
/* The offset of the next instruction. */
uint32_t emu_thread_ip(const struct emu_thread *thread);
/* For an observer: the offset of the instruction that makes the access. */
uint32_t emu_thread_observed_ip(const struct emu_thread *thread);
/* The lanes that are enabled at the next instruction, with those that rejoin there. */
uint32_t emu_thread_active_lanes(const struct emu_thread *thread);

/* A call that has not returned. */
struct emu_call {
    uint32_t target, return_offset;
    /* The lanes that made it. */
    uint32_t lanes;
};

/* Outermost first. */
const struct emu_call *emu_thread_calls(const struct emu_thread *thread, unsigned *count);

/* Where one lane is, enabled or not: the offset at which it next runs, and in `depth` how many
 * of the thread's calls it is inside there. */
uint32_t emu_thread_lane_ip(const struct emu_thread *thread, unsigned lane, unsigned *depth);

#define EMU_OBSERVE_READS(space) (1U << 2 * (space))
#define EMU_OBSERVE_WRITES(space) (2U << 2 * (space))

/* How far one emu_thread_run may go. Zeroed fields ask for nothing. */
struct emu_control {
    /* Instructions left; counted down. All count but one that faults, and a wait at a barrier
     * counts each time it is tried. So from the same state, a run with the number that was spent
     * as its budget ends in the same state. */
    uint64_t budget;
    /* A 0 or 1 for each EMU_CODE_ALIGNMENT bytes of code. The thread stops before a marked
     * instruction, unless it is the first one of this run and `leave_mark` is set. */
    const uint8_t *marks;
    bool leave_mark;
    /* Stop right after each call that is taken, before the callee's first instruction. */
    bool stop_in_calls;
    /* Told of each lane's memory access before it happens. If it returns true, the thread stops
     * after that instruction. */
    bool (*observe)(void *context, struct emu_thread *thread, unsigned lane,
                    const struct emu_access *access);
    void *context;
    /* EMU_OBSERVE_ bits: the accesses that `observe` is told of, or 0 for all. An atomic operation
     * both reads and writes. */
    unsigned observed;
    /* May be NULL. A store that fills one contiguous range of global memory is first offered here,
     * whole. If it is taken, `observe` is not told of it, which is much quicker. */
    bool (*take_store)(void *context, uint8_t *bytes, size_t size);
};

enum emu_stop {
    EMU_STOP_BUDGET,
    EMU_STOP_MARK,
    EMU_STOP_CALL,
    EMU_STOP_OBSERVER,
    EMU_STOP_BARRIER,
    EMU_STOP_DONE,
    /* The thread is still at the faulting instruction. */
    EMU_STOP_FAULT,
};

enum emu_stop emu_thread_run(struct emu_thread *thread, struct emu_control *control,
                             struct emu_fault *fault);

/* Runs the threads round-robin until all are done (EMU_STOP_DONE), one faults or all that are left
 * wait for ever (EMU_STOP_FAULT), or about `budget` instructions have run (EMU_STOP_BUDGET). */
enum emu_stop emu_group_run(struct emu_group *group, uint64_t budget, struct emu_fault *fault);
/* For a group in which no thread is ready: EMU_STOP_DONE if all are done, or else EMU_STOP_FAULT,
 * or EMU_STOP_BARRIER if the guard has let their barrier open. */
enum emu_stop emu_group_check_deadlock(struct emu_group *group, struct emu_fault *fault);

#endif
