/* The numbers that IGC's DWARF has besides those of oneapi-dialect.h, which today's gdb-oneapi no
 * longer evaluates. docs/dump-formats.md says what each means. */
#ifndef DWARF_READ_INTEL_DWARF_H
#define DWARF_READ_INTEL_DWARF_H

#include "dwarf/model/oneapi-dialect.h"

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

#endif
