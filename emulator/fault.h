/* What an instruction does to memory, and how it can go wrong. */
#ifndef EMULATOR_FAULT_H
#define EMULATOR_FAULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum emu_space {
    EMU_SPACE_GLOBAL,
    /* Has global addresses, but each hardware thread has its own bytes. */
    EMU_SPACE_PRIVATE,
    EMU_SPACE_LOCAL,
    EMU_SPACE_SCRATCH,
};

enum emu_violation {
    EMU_OUT_OF_BOUNDS,
    EMU_MISALIGNED,
    EMU_READ_ONLY,
    /* Also of an EMU_FAULT_INSTRUCTION. The thread cannot go on: it would lose its way back. */
    EMU_STACK_OVERFLOW,
};

/* A part of an allocation, and what an access that touches it is. It is misaligned only if it has
 * `alignment` bytes or more and is not at a multiple of that, and read-only only if it writes.
 * Those two happen all the same if they are forgiven. */
struct emu_restriction {
    uint64_t address, size;
    enum emu_violation violation;
    uint32_t alignment;
};

enum emu_fault_kind {
    EMU_FAULT_INSTRUCTION,
    EMU_FAULT_ACCESS,
    /* A barrier that not every work item comes to. */
    EMU_FAULT_DEADLOCK,
    /* The kernel raised a software exception, as it does after the record of a failed assertion. */
    EMU_FAULT_ASSERTION,
    /* For the emulator's caller: the kernel has another SIMD width than its source requires. */
    EMU_FAULT_SUB_GROUP_SIZE,
};

struct emu_access {
    enum emu_space space;
    uint64_t address;
    uint32_t size;
    bool reads, writes, atomic;
};

struct emu_fault {
    enum emu_fault_kind kind;
    unsigned thread, lane;
    uint32_t offset;
    /* For EMU_FAULT_ACCESS. */
    struct emu_access access;
    enum emu_violation violation;
    /* Where the thread's own private memory begins. */
    uint64_t private_address;
    /* The first bytes that a store would have written. */
    uint8_t stored[16];
    size_t stored_size;
    /* The access went through that one of the setup's surfaces. */
    bool has_surface;
    unsigned surface;
    /* That is an image, which has no texel at these coordinates. The address is the image's. */
    bool is_outside_image;
    int32_t texel[3];
    /* How many more lanes share that access, which was sent once for all of them. */
    unsigned other_lanes;
    /* For EMU_FAULT_DEADLOCK: nothing tells which threads the barrier was meant for. */
    bool is_of_named_barrier;
    /* A phrase, such as "unknown instruction illegal". */
    char cause[160];
};

#endif
