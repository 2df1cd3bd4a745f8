/* The stops of --check-nan. Whether a NaN reaches memory is known only later, so the rest of the
 * running work-group is first rehearsed on the side. */
#ifndef DEBUGGER_CORE_NAN_STOPS_H
#define DEBUGGER_CORE_NAN_STOPS_H

#include "debugger/core/execution.h"
#include "runtime/nan/scout.h"

struct debugger;
struct sieve;

/* Those of one launch. A zeroed struct makes none. */
struct nan_stops {
    /* The owner sets it. What it suppresses is no stop. */
    struct sieve *sieve;
    /* Those to come in the running group, as of so many of the history's turns; and those that
     * have been, one for each line. Their `retired` counts from the start of the group. */
    struct nan_stories coming, past;
    uint64_t turns;
    struct scout *scout;
    /* Values that were traced and gave no new stop. */
    uint64_t vain_values;
    bool has_warned;
};

void nan_stops_deinit(struct nan_stops *stops);

/* If the thread is about to make one: gives its lane, and leaves the debugger a report. Else stores
 * how many instructions away its next is, or 0 if it has none. */
bool nan_stops_take(struct debugger *debugger, unsigned thread, struct lane *lane,
                    uint64_t *distance);

#endif
