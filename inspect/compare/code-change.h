/* How the machine code of a kernel differs between two builds, by source line. */
#ifndef INSPECT_COMPARE_CODE_CHANGE_H
#define INSPECT_COMPARE_CODE_CHANGE_H

#include "inspect/compare/match.h"

/* One instruction that only one build has, or two partners that differ. */
struct instruction_change {
    const char *texts[2]; /* null where a build lacks it */
    uint32_t offsets[2];
    unsigned differences;
};

struct line_change {
    struct line_pair pair;
    const char *function; /* may be null */
    unsigned differences; /* 0 only for an edited line */
    uint32_t counts[2];   /* its instructions in each build */
    uint32_t changed[2];  /* those of them that differ in code */
    ARRAY(struct instruction_change) instructions;
};

struct code_change {
    unsigned differences;
    ARRAY(struct line_change) lines; /* those that differ or were edited, by file and line */
};

struct code_options {
    bool may_move_slots;
    bool keeps_instructions;
};

/* Traces the flows, and fills a zeroed `change` with records that need only `arena`. False if
 * memory ran out. */
bool code_change_find(struct flow flows[2], struct code_options options, struct arena *arena,
                      struct code_change *change);

/* Whether it was edited or got different code, and so is worth naming. */
bool line_change_is_real(const struct line_change *line);

/* "code", "registers", "order", "offsets" or "waits". */
const char *difference_name(enum difference difference);

#endif
