/* Where a variable is at one instruction, in a form that is cheap to make and to compare. A
 * model_location is made only when this changes. */
#ifndef DWARF_REBUILD_RAW_LOCATION_H
#define DWARF_REBUILD_RAW_LOCATION_H

#include "dwarf/rebuild/variables.h"

enum raw_kind {
    RAW_NONE,
    RAW_REGISTER, /* or spilled */
    RAW_ENTRY,    /* in the emulator's copy of the registers at launch */
    RAW_CONSTANT,
    RAW_SIGN, /* the sign extension of the piece before */
};

/* Where some contiguous bytes of a variable are. */
struct raw_piece {
    enum raw_kind kind;
    uint32_t offset, size, stride;
    int32_t lower, upper; /* lane 0's address for the lanes below 16 and the rest; or a constant */
};

/* At most one of the first three is set; if none is, the pieces hold the value. Two are compared
 * with memcmp, up to their last piece. */
struct raw_location {
    const struct model_location *claimed; /* IGC's location of a stack slot */
    const struct source_value *recomputed;
    const struct version *slot; /* the pieces add up to its address */
    bool is_affine;             /* and the slot's own offset and stride must be added */
    const struct model_type *type;
    int64_t addend;
    enum evidence evidence;
    uint32_t count;
    struct raw_piece pieces[PART_LIMIT];
};

/* Fills all but the range, with memory from the model's arena. False if DWARF cannot express it. */
bool make_location(struct rebuild *rebuild, const struct variable *variable,
                   const struct raw_location *raw, struct model_location *location);

#endif
