/* Runs work-groups of one launch at full speed and undoes them, to learn which are worth a trace.
 */
#ifndef RUNTIME_NAN_SCOUT_H
#define RUNTIME_NAN_SCOUT_H

#include "runtime/nan/examine.h"

struct scout;

/* The launch is borrowed. NULL if memory ran out. */
struct scout *scout_create(const struct launch *launch);
/* It takes NULL. */
void scout_destroy(struct scout *scout);
/* Whether the group leaves any suspect. It gives up after so many instructions, and stores whether
 * it had to. */
bool scout_finds_suspect(struct scout *scout, const struct examination *examination,
                         uint64_t budget, bool *is_cut);

#endif
