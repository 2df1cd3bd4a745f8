/* What the repairs of spirv_repair share. Each looks at one instruction of a function, and either
 * appends what replaces it and returns true, or does nothing. */
#ifndef DRIVER_COMPILER_SPIRV_REPAIR_H
#define DRIVER_COMPILER_SPIRV_REPAIR_H

#include "igc-dump/spirv.h"

struct repair {
    const struct buffer *module;
    struct spirv_index index;
    /* A type or set that the module lacks is 0. */
    uint32_t next_id, int_type, long_type, opencl_set;
    /* The variable for the function's next copy of an argument; 0 before its first block. */
    uint32_t next_copy;
    /* The types and constants that are added go after the module's own declarations. */
    struct buffer new_types, functions;
};

bool repair_wide_integer(struct repair *repair, const uint32_t *instruction);

#endif
