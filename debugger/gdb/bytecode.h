/* GDB's agent expressions: breakpoint conditions that it compiles for a small stack machine, so
 * that a work item for which one is false costs no round trip. All lanes of a hardware thread are
 * evaluated at once. */
#ifndef DEBUGGER_GDB_BYTECODE_H
#define DEBUGGER_GDB_BYTECODE_H

#include "emulator/emulator.h"

struct bytecode_value {
    /* If so, only `of[0]` is set, and it holds for every lane. */
    bool is_uniform;
    uint64_t of[EMU_MAX_LANES];
};

struct bytecode_target {
    /* In GDB's numbering. They are the same in all lanes, but for the one that holds the lane. */
    const uint64_t *registers;
    size_t register_count, lane_register;
    /* Replaces addresses by the `size` bytes at them. Returns the lanes that could be read. */
    uint32_t (*load)(const void *context, uint32_t lanes, struct bytecode_value *value,
                     size_t size);
    const void *context;
};

/* Sets all of the first `count` lanes. */
void bytecode_spread(struct bytecode_value *value, unsigned count);

/* Returns those of the `lanes` whose result it has stored. GDB has to evaluate the others. */
uint32_t bytecode_evaluate(const uint8_t *code, size_t size, const struct bytecode_target *target,
                           uint32_t lanes, uint64_t results[EMU_MAX_LANES]);

#endif
