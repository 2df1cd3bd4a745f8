/* Stages: find which registers and spill slots hold each tracked IR value, at each instruction. */
#ifndef DWARF_REBUILD_REGISTERS_H
#define DWARF_REBUILD_REGISTERS_H

#include "dwarf/rebuild/register-state.h"

/* A residence that is true before each of the instructions from `begin` up to `end`. */
struct interval {
    uint32_t begin, end;
    struct residence residence;
    uint32_t last_read; /* private to last_read_of */
};

/* The last of an interval's instructions that reads the value there, or 0. */
uint32_t last_read_of(const struct rebuild *rebuild, struct interval *interval);

/* Asks for a slice's value to be tracked, with the operands of phis and calls that flow into it.
 * It must come before find_definitions. */
void track_slice(struct rebuild *rebuild, struct slice slice);

/* Reads:    the vISA instructions of each tracked value, and the listing's declarations.
 * Produces: each machine instruction's `results`. */
void find_definitions(struct rebuild *rebuild, struct machine_function *function);

/* Reads:    those results in all functions, what each instruction writes, and the kernel's inputs.
 * Produces: each tracked value's `intervals`; none at all if a branch's target is not known. */
void track_registers(struct rebuild *rebuild);

#endif
