/* Chooses the instructions to show for a parting. */
#ifndef DEBUGGER_CROSSCHECK_LISTING_H
#define DEBUGGER_CROSSCHECK_LISTING_H

#include "debugger/crosscheck/parting.h"

/* Fills its `listing`: those between the values that the builds share and the one that parts. False
 * if memory ran out. */
bool listing_make(struct parting *parting, const struct slice *subject,
                  const struct slice *reference);

#endif
