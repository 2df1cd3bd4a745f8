/* The numbers of Intel's GDB, which the DWARF writer, the reader and the stub share. */
#ifndef DWARF_MODEL_ONEAPI_DIALECT_H
#define DWARF_MODEL_ONEAPI_DIALECT_H

#include <stdint.h>

enum {
    ONEAPI_MACHINE = 205
};

/* DWARF register numbers. */
enum {
    /* 32 bits, counted from the base of all code, which has no number. */
    ONEAPI_REGISTER_IP = 0,
    ONEAPI_REGISTER_LANES = 1,
    ONEAPI_REGISTER_SCRATCH_BASE = 6,
    ONEAPI_REGISTER_STATE_BASE = 7,
    ONEAPI_REGISTER_GRF = 16,
    ONEAPI_REGISTER_ACCUMULATOR = 304,
};

enum {
    ONEAPI_OP_PUSH_LANE = 0xed,
    /* Its operand is a width in bits. It pops a bit offset and a register number. */
    ONEAPI_OP_REGISTER_BITS = 0xfe,
};

/* IGC's DWARF has these too, which today's gdb-oneapi no longer evaluates. docs/dump-formats.md
 * says what each means. */
enum {
    INTEL_OP_REGS = 0xeb,
    INTEL_OP_PUSH_BIT_PIECE_STACK = 0xec,
    INTEL_OP_PIECE_STACK = 0xee,
    INTEL_OP_BIT_PIECE_STACK = 0xef,
};

/* Up to IGC 1.0.12504 an address has its space in the top byte. */
enum {
    INTEL_TAG_SHIFT = 56,
    INTEL_TAG_SCRATCH = 9,
    INTEL_TAG_LOCAL = 10
};

#define DW_AT_INTEL_SIMD_WIDTH 0x2400

/* An address with this in its top bits is an offset into local memory. */
#define ONEAPI_LOCAL_TAG (UINT64_C(2) << 61)

#endif
