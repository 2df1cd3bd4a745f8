/* How one GPU frame of one work item is shown to a GDB that only knows x86-64.
 *
 * The stub serves the GPU's registers as memory and points x86 registers at them, so that every
 * location is an ordinary DWARF memory expression. This header is the contract between the stub,
 * the DWARF writer and the reader's unwinder. */
#ifndef DWARF_WRITE_HOST_FRAME_H
#define DWARF_WRITE_HOST_FRAME_H

#include <stdint.h>

/* x86-64 DWARF register numbers. */
enum host_register {
    /* rbx: the address of this frame's register file. A caller's is a copy made at the call. */
    HOST_REGISTER_FILE = 3,
    /* rbp: the address of this frame's struct host_frame_record. */
    HOST_REGISTER_RECORD = 6,
    /* rsp: only orders the frames; it falls with call depth. The CFA is rsp + 8. */
    HOST_REGISTER_STACK = 7,
    /* r10: the address of the hardware thread's general registers as the launch set them. */
    HOST_REGISTER_ENTRY = 10,
    /* r12: the SIMD lane. */
    HOST_REGISTER_LANE = 12,
    /* r13: the address of the hardware thread's scratch space. */
    HOST_REGISTER_SCRATCH = 13,
    /* r14: the address of the work-group's local memory. */
    HOST_REGISTER_LOCAL = 14,
    /* r15: HOST_FRAME_MAGIC, which tells our frames from those of a real x86 process. */
    HOST_REGISTER_MAGIC = 15,
    HOST_REGISTER_PC = 16,
};

#define HOST_FRAME_MAGIC UINT64_C(0x3147424443474900)

/* Offsets in a register file. General registers come first, packed at the device's size. */
enum {
    HOST_FILE_GRF = 0,
    HOST_FILE_ADDRESS = 0x4000,
    HOST_FILE_FLAGS = 0x4040,
    HOST_FILE_ACCUMULATORS = 0x4100,
};

/* Registers that are not named here are the same in the caller. */
struct host_frame_record {
    /* Where this frame's function begins. */
    uint64_t function;
    /* The return address, or 0 in the kernel's own frame. */
    uint64_t caller_pc;
    uint64_t caller_stack;
    uint64_t caller_record;
    uint64_t caller_register_file;
};

#endif
