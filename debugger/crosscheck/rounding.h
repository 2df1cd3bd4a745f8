/* Tells whether rounding alone explains a difference, however far it has grown.
 *
 * The program's build runs again. Each float that comes within the tolerance of one that the
 * reference made for that work item is replaced by it, so a rounding error never gets to cancel
 * with another, or to tip a comparison. If the result is then the reference's, it was rounding. */
#ifndef DEBUGGER_CROSSCHECK_ROUNDING_H
#define DEBUGGER_CROSSCHECK_ROUNDING_H

#include "debugger/crosscheck/slice.h"

/* `type` is the cell's. */
bool rounding_explains(const struct slice *subject, const struct slice *reference,
                       enum isa_type type, double tolerance);

#endif
