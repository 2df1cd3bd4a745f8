/* Which source line of one build is which of the other, although an edit has shifted them; then the
 * same for instructions, and how each two differ. */
#ifndef INSPECT_COMPARE_MATCH_H
#define INSPECT_COMPARE_MATCH_H

#include "inspect/compare/flow.h"

struct source_line {
    const char *file; /* its name; null where a build lacks the line */
    uint32_t number;
    const char *text; /* may be null */
};

struct line_pair {
    struct source_line sides[2];
    bool is_edited; /* its text is known to have been changed, added or removed */
};

struct line_match {
    /* By file and line. The first stands for code with no line, which is all of it unless both
     * builds have lines. A line with no code in either is there only if it was edited. */
    ARRAY(struct line_pair) pairs;
    uint32_t *pair_of[2]; /* for each instruction */
};

/* Fills a zeroed `match`, which points into the listings. False if memory ran out. */
bool line_match_run(const struct flow flows[2], struct arena *arena, struct line_match *match);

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

/* Sets `sides` to an array for each build. With `may_move_slots`, a constant that only finds a slot
 * in the frame counts as an offset. False if memory ran out. */
bool instruction_match_run(const struct flow flows[2], const struct line_match *lines,
                           bool may_move_slots, struct arena *arena,
                           struct matched_instruction *sides[2]);

#endif
