/* The numbers that Intel adds to DWARF. docs/dump-formats.md says what each means. */
#ifndef DWARF_READ_INTEL_DWARF_H
#define DWARF_READ_INTEL_DWARF_H

enum {
    INTEL_OP_REGS = 0xeb,
    INTEL_OP_PUSH_BIT_PIECE_STACK = 0xec,
    INTEL_OP_PUSH_SIMD_LANE = 0xed,
    INTEL_OP_PIECE_STACK = 0xee,
    INTEL_OP_BIT_PIECE_STACK = 0xef,
    INTEL_OP_REGVAL_BITS = 0xfe,
};

enum {
    INTEL_AT_SIMD_WIDTH = 0x2400
};

enum {
    INTEL_REGISTER_SCRATCH_BASE = 6,
    INTEL_REGISTER_FIRST_GRF = 16,
    INTEL_GRF_LIMIT = 256
};

/* Up to IGC 1.0.12504 an address has its space in the top byte. */
enum {
    INTEL_TAG_SHIFT = 56,
    INTEL_TAG_SCRATCH = 9,
    INTEL_TAG_LOCAL = 10
};

#endif
