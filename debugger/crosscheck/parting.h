/* Finds the first result of a statement in which two builds part.
 *
 * Optimised code has values that the reference lacks, and lacks some that it has, so a value that
 * is missing proves nothing. Each missing result of the reference, in order, is paired with each
 * value that the program's build made on that line. A pair holds only if the program's build, given
 * the reference's value there, goes on to make later results that it did not make before. */
#ifndef DEBUGGER_CROSSCHECK_PARTING_H
#define DEBUGGER_CROSSCHECK_PARTING_H

#include "debugger/crosscheck/slice.h"

#define PARTING_LISTING_LIMIT 24

/* Its members are good as long as the slices. */
struct parting {
    /* NULL if no pair held, so that only the stores to the cell are known to differ. */
    const struct member *wanted, *made;
    /* The bytes of `wanted` that are known to have parted, and what they are in the subject. */
    unsigned skip, size;
    uint64_t bits;
    /* If not NULL, the subject made it on another line or not at all. That they differ is then
     * known only of a later use, and this is the last instruction to show. */
    const struct member *user;
    /* A flag of the subject's whose inversion gives the wanted value; or NULL. */
    const struct member *condition;
    /* It gives more than a small number, which may come out right on a wrong path too. */
    bool is_condition_sure;
    /* The subject's values that went into it, in order, one for each instruction. */
    struct members listing;
    /* There were more; or it has no store or pair to begin at, and shows its first strange value.
     */
    bool has_more, lists_stray;
};

/* False if memory ran out. */
bool parting_find(struct parting *parting, struct slice *subject, struct slice *reference,
                  double tolerance);
void parting_deinit(struct parting *parting);

/* A store of 8 bytes may be sent as two halves. This is the whole value, if `member` is such a
 * half, and else its own. `skip` gets the bytes of it that lie before the member's. */
const struct emu_value *parting_whole_value(const struct slice *slice, const struct member *member,
                                            unsigned *skip);

#endif
