/* Where a variable is at one instruction, in a form that is cheap to make and to compare. */
#ifndef DWARF_REBUILD_ANSWER_H
#define DWARF_REBUILD_ANSWER_H

#include "dwarf/rebuild/rebuild.h"

enum spot_kind {
    SPOT_NONE,
    SPOT_HELD, /* in the registers, or spilled */
    SPOT_ENTRY,
    SPOT_CONSTANT,
    SPOT_SIGN, /* of the part before */
};

/* Where a run of a variable's bytes is. Two are equal if their bytes are. */
struct spot {
    enum spot_kind kind;
    uint32_t offset, size, stride;
    int32_t lower, upper; /* for lane 0, of the lanes below 16 and of the rest; or a constant */
};

/* All that decides one location. */
struct answer {
    const struct model_location *claimed;
    const struct python_assignment *known;
    const struct version *slot; /* if set, the spots add up to its address, less its cell */
    bool has_cell;
    const struct model_type *type;
    int64_t addend;
    enum evidence evidence;
    uint32_t count;
    struct spot spots[PART_LIMIT];
};

/* Fills all but the range, with memory from the model's arena. False if DWARF cannot say it. */
bool answer_to_location(struct rebuild *rebuild, const struct variable *variable,
                        const struct answer *answer, struct model_location *location);

#endif
