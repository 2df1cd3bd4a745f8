/* Runs the program's build again with one value replaced, and sees whether that mends anything:
 * whether it then makes results of the reference that it did not make before, and still those that
 * it did. */
#ifndef DEBUGGER_CROSSCHECK_EXPERIMENT_H
#define DEBUGGER_CROSSCHECK_EXPERIMENT_H

#include "debugger/crosscheck/matching.h"

/* The owner sets the two slices, which have been matched, and zeroes the rest. */
struct experiments {
    const struct slice *subject, *reference;
    /* The reference's results that the subject lacks. A tag is one more than a member's index. */
    struct value_index targets;
    /* By tag: the subject makes it with no help. */
    bool *is_made_anyway;
    /* What the reference stores and could not be made by chance. By tag: the subject's first value
     * with those bits, or 0; and the number of the last trial that made it. */
    struct value_index landmarks;
    ARRAY(struct landmark) sightings;
    uint32_t trial_count;
    /* Values traced so far. */
    uint64_t spent;
};

struct trial {
    /* The subject's value, and the bits that it gets. */
    uint32_t value;
    uint64_t bits;
    /* If not 0, it is changed only when this later value is made from it. */
    uint32_t user;
    /* The flag that its instruction sets by it comes out the other way. */
    bool inverts_flag;
    /* A member of the reference that is of special interest, or NULL. */
    const struct member *goal;

    /* It then made targets with other bits than those, or stored one for others to see: more than
     * chance would give. */
    bool mends;
    /* How often it made one. */
    uint32_t hit_count;
    /* One of them, or the goal, was distinctive; or there were many. */
    bool is_beyond_chance;
    bool reaches_goal;
    /* It ran to its end, and left in the cell what the reference does. */
    bool cures;
    /* It no longer makes a value that was right. */
    bool harms;
};

/* False if memory ran out. */
bool experiments_begin(struct experiments *experiments, double tolerance);
void experiments_deinit(struct experiments *experiments);
/* False if their time is up, and it was not tried. */
bool experiments_try(struct experiments *experiments, struct trial *trial);

#endif
