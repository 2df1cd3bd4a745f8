/* The constant pool: a program's immediates, each repeated for every channel, so that no uop is
 * needed to broadcast them. */
#ifndef EMULATOR_CONSTANTS_H
#define EMULATOR_CONSTANTS_H

#include "emulator/uop.h"

#define CONSTANT_ROW_SIZE 64
/* As many as a uop_offset reaches. */
#define CONSTANT_ROWS (-INT16_MIN / CONSTANT_ROW_SIZE)

/* Rows are filled from the last one down. */
struct constants {
    _Alignas(CONSTANT_ROW_SIZE) uint64_t rows[CONSTANT_ROWS][CONSTANT_ROW_SIZE / sizeof(uint64_t)];
    unsigned used;
};

/* Finds or adds `count` copies of the low `size` bytes. Returns 0 if there is no room. */
uop_offset emu_constants_add(struct constants *constants, uint64_t bits, unsigned size,
                             unsigned count);

static inline const uint8_t *emu_constants_end(const struct constants *constants)
{
    return (const uint8_t *)constants->rows + sizeof constants->rows;
}

#endif
