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

#define DW_AT_INTEL_SIMD_WIDTH 0x2400

/* An address with this in its top bits is an offset into local memory. */
#define ONEAPI_LOCAL_TAG (UINT64_C(2) << 61)

#endif
