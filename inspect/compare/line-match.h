/* Which source line of one build is which of the other, although an edit has shifted them. */
#ifndef INSPECT_COMPARE_LINE_MATCH_H
#define INSPECT_COMPARE_LINE_MATCH_H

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

#endif
