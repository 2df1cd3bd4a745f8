/* Stage: reads each dbg.value, and finds the assignment that it records where the IR itself tells.
 * Reads:    the dbg.value calls, their operands' locations, and each version's `assignment`.
 * Produces: each such call's `record`; the function's `is_in_order`. */
#ifndef DWARF_REBUILD_RECORDS_H
#define DWARF_REBUILD_RECORDS_H

#include "dwarf/rebuild/variables.h"

struct record {
    struct variable *variable;
    struct assignment *assignment; /* may be null */
    /* From its DIExpression. */
    bool is_understood, is_fragment;
    struct model_range fragment; /* of the variable's bytes */
    int64_t addend;
    uint8_t encoding; /* of the operand, if it is converted */

    bool may_be_filler;
    bool is_repeat; /* an earlier call gave the variable the same computed value */
    bool is_first;  /* no earlier call gave that value to any variable */
    uint32_t after; /* points.h: the last point that the source has surely passed; or NO_POINT */
};

void read_records(struct rebuild *rebuild, struct machine_function *function);

#endif
