/* Which instruction of one build is which of the other, and how the two differ. */
#ifndef INSPECT_COMPARE_INSTRUCTION_MATCH_H
#define INSPECT_COMPARE_INSTRUCTION_MATCH_H

#include "inspect/compare/line-match.h"

/* Bits. All but the first are the compiler's choices, which should leave the results alone. */
enum difference {
    DIFFERS_IN_CODE = 1,
    DIFFERS_IN_REGISTERS = 2,
    DIFFERS_IN_ORDER = 4,
    DIFFERS_IN_OFFSETS = 8,
    DIFFERS_IN_WAITS = 16,
    DIFFERENCE_END = 32
};

#define NO_PARTNER (-1)

struct matched_instruction {
    int32_t partner;
    unsigned differences;
    bool is_unsure; /* another partner would have done as well */
};

struct instruction_match {
    struct matched_instruction *sides[2];
};

/* With `may_move_slots`, a constant that only finds a slot in the frame counts as an offset. False
 * if memory ran out. */
bool instruction_match_run(const struct flow flows[2], const struct line_match *lines,
                           bool may_move_slots, struct arena *arena,
                           struct instruction_match *match);

#endif
