/* What follows from a pair that holds, with no further experiment. */
#ifndef DEBUGGER_CROSSCHECK_REFINEMENT_H
#define DEBUGGER_CROSSCHECK_REFINEMENT_H

#include "debugger/crosscheck/parting.h"

/* In `s += x`, a wrong addition spoils each iteration anew, so only the last pair holds. If the two
 * instructions ran equally often, their earlier values are pairs as well. */
void parting_go_to_first_iteration(struct parting *parting, const struct slice *subject,
                                   const struct slice *reference);
/* Small numbers that each build also has in another iteration are never tried. But if both values
 * of a pair are copies, what they are copies of has parted too. */
void parting_go_to_makers(struct parting *parting, const struct slice *subject,
                          const struct slice *reference);
/* Where only one half of a long has parted, the subject has the other on that line. */
void parting_add_other_half(struct parting *parting, const struct slice *subject,
                            const struct slice *reference);

#endif
