#include "emulator/constants.h"

#include "base/array.h"

uop_offset emu_constants_add(struct constants *constants, uint64_t bits, unsigned size,
                             unsigned count)
{
    uint64_t element = UINT64_MAX >> (64 - 8 * size);
    uint64_t pattern = (bits & element) * (UINT64_MAX / element);
    unsigned needed = (size * count + CONSTANT_ROW_SIZE - 1) / CONSTANT_ROW_SIZE, found = 0,
             depth = 0;
    while (found < needed && depth < CONSTANT_ROWS) {
        uint64_t *row = constants->rows[CONSTANT_ROWS - ++depth];
        if (depth > constants->used) {
            constants->used = depth;
            for (size_t i = 0; i < COUNT_OF(constants->rows[0]); i++)
                row[i] = pattern;
        }
        found = row[0] == pattern ? found + 1 : 0;
    }
    return (uop_offset)(found == needed ? -(int)depth * CONSTANT_ROW_SIZE : 0);
}
