/* Where a variable is at one instruction, in a form that is cheap to make and to compare. */
#ifndef DWARF_REBUILD_RAW_LOCATION_H
#define DWARF_REBUILD_RAW_LOCATION_H

#include "dwarf/rebuild/rebuild.h"

enum raw_kind {
    RAW_NONE,
    RAW_REGISTER, /* in the registers, or spilled */
    RAW_ENTRY,
    RAW_CONSTANT,
    RAW_SIGN, /* of the part before */
};

/* Where a run of a variable's bytes is. Two are equal if their bytes are. */
struct raw_piece {
    enum raw_kind kind;
    uint32_t offset, size, stride;
    int32_t lower, upper; /* for lane 0, of the lanes below 16 and of the rest; or a constant */
};

/* All that decides one location. */
struct raw_location {
    const struct model_location *claimed;
    const struct python_assignment *recomputed;
    const struct version *slot; /* if set, the spots add up to its address, less its cell */
    bool is_affine;
    const struct model_type *type;
    int64_t addend;
    enum evidence evidence;
    uint32_t count;
    struct raw_piece pieces[PART_LIMIT];
};

/* Fills all but the range, with memory from the model's arena. False if DWARF cannot say it. */
bool make_location(struct rebuild *rebuild, const struct variable *variable,
                   const struct raw_location *raw, struct model_location *location);

#endif
