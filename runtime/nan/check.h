/* The check of one launch for NaNs and infinities.
 *
 * Work-groups run at full speed, each with a journal of what it overwrites. One that leaves a
 * suspect is undone, traced, and put back as it was, while the others wait. Tracing is slow, so
 * past a budget only groups with a new kind of suspect are traced. */
#ifndef RUNTIME_NAN_CHECK_H
#define RUNTIME_NAN_CHECK_H

#include "runtime/nan/examine.h"
#include "runtime/schedule.h"

struct nan_check;

/* What the arguments point to is borrowed. NULL if memory ran out. */
struct nan_check *nan_check_create(const struct suspect_rules *rules,
                                   const struct math_calls *calls);
/* It takes NULL. */
void nan_check_destroy(struct nan_check *check);

/* The launch's guard must hand on one of these, from `watch` or from `admit`. */
void nan_check_note_batch(struct nan_check *check, const struct emu_batch *batch);
void nan_check_note_request(struct nan_check *check, const struct emu_request *request);
/* For its schedule. It lasts as long as the check. */
const struct group_review *nan_check_review(const struct nan_check *check);

/* These are for when nothing runs. The stories last as long as the check. */
const struct nan_stories *nan_check_finish(struct nan_check *check);
/* Appends which work-groups may have made one that is not known. False if there are none. */
bool nan_check_put_gaps(const struct nan_check *check, struct buffer *text);

#endif
