/* GDB's agent expressions: breakpoint conditions that it compiles for a small stack machine, so
 * that a work item for which one is false costs no round trip. */
#ifndef GDB_STUB_BYTECODE_H
#define GDB_STUB_BYTECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytecode_target {
    /* In GDB's numbering. */
    const uint64_t *registers;
    size_t register_count;
    bool (*read)(const void *context, uint64_t address, void *bytes, size_t size);
    const void *context;
};

/* False if the expression cannot be evaluated here; GDB then has to do it. */
bool bytecode_evaluate(const uint8_t *code, size_t size, const struct bytecode_target *target,
                       uint64_t *result);

#endif
