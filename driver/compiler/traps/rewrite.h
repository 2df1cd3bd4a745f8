/* What the passes that find the places for traps share with the code that puts them there. */
#ifndef DRIVER_COMPILER_TRAPS_REWRITE_H
#define DRIVER_COMPILER_TRAPS_REWRITE_H

#include "driver/compiler/traps/traps.h"
#include "igc-dump/spirv.h"

struct trap {
    /* The instruction of the module that it goes before. */
    const uint32_t *before;
    /* With TRAP_NONE it reports nothing, and can only skip. */
    enum trap_kind kind;
    uint32_t subject;
    /* Ids: a bool that says whether it fires, and two 64-bit integers, which may be 0.
     * Without a condition, there is only the code. */
    uint32_t condition, numbers[2];
    /* A bool that must hold too, or 0. It is tested first. */
    uint32_t precondition;
    /* Where it fires, the instruction is left out. */
    bool skips;
    /* Of the traps of one instruction, only the first to be added fires. */
    size_t order;
    /* The part of the rewrite's `code` that computes those. */
    size_t code_begin, code_end;
};

struct rewrite {
    const struct buffer *module;
    struct spirv_index index;
    enum traps_origin origin;
    /* It was compiled from OpenCL C, here or elsewhere. */
    bool is_opencl_c;
    uint32_t next_id, bool_type, int_type, long_type;
    /* New types and constants, and the traps' code. */
    struct buffer declarations, code;
    ARRAY(struct trap) traps;
    /* For each word of the module, whether an access that is to be volatile begins there. NULL if
     * none does. */
    bool *is_volatile;
};

/* Declares it, unless the module has. Only a pointer type may be asked for twice. */
uint32_t rewrite_type(struct rewrite *rewrite, SpvOp code, uint32_t first, uint32_t second);
/* These return the new value's id. Code belongs to the next trap that is added. */
uint32_t rewrite_constant(struct rewrite *rewrite, uint32_t type, int64_t value);
/* `right` is 0 for an operation with one operand. */
uint32_t rewrite_compute(struct rewrite *rewrite, SpvOp code, uint32_t type, uint32_t left,
                         uint32_t right);
uint32_t rewrite_extract(struct rewrite *rewrite, uint32_t vector, uint32_t component);
uint32_t rewrite_negate(struct rewrite *rewrite, uint32_t condition);
/* These four are for 32-bit integers. The second yields a bool: whether the value is not 0. */
uint32_t rewrite_select(struct rewrite *rewrite, uint32_t condition, uint32_t chosen,
                        uint32_t other);
uint32_t rewrite_is_set(struct rewrite *rewrite, uint32_t value);
uint32_t rewrite_load(struct rewrite *rewrite, uint32_t pointer);
void rewrite_store(struct rewrite *rewrite, uint32_t pointer, uint32_t value);
/* An integer, extended by its sign to 64 bits. */
uint32_t rewrite_widen(struct rewrite *rewrite, uint32_t value);
void rewrite_add_trap(struct rewrite *rewrite, struct trap trap);
/* Puts the code so far before an instruction and before its traps, with no trap of its own. */
void rewrite_add_code(struct rewrite *rewrite, const uint32_t *before);
/* Makes an OpLoad or OpStore volatile, so that IGC neither speculates it nor merges it with
 * another. */
void rewrite_make_volatile(struct rewrite *rewrite, const uint32_t *access);

void traps_check_accesses(struct rewrite *rewrite);
void traps_check_divisions(struct rewrite *rewrite);
void traps_check_undefined(struct rewrite *rewrite);
void traps_keep_neighbours_apart(struct rewrite *rewrite);
void traps_find_numba_errors(struct rewrite *rewrite);

#endif
