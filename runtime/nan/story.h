/* How a NaN or an infinity came to be in memory. */
#ifndef RUNTIME_NAN_STORY_H
#define RUNTIME_NAN_STORY_H

#include "emulator/fault.h"
#include "runtime/spot.h"

struct nan_event {
    struct spot spot;
    bool is_nan;
    /* Such as "log(-1) = nan". */
    char operation[112];
};

struct nan_story {
    /* Where the first value that is not finite was made. */
    struct nan_event made;
    /* If that is an infinity: where it turned into a NaN. The site is empty if it did not. */
    struct nan_event turned;
    struct spot storer;
    struct emu_access store;
    /* The instructions that the thread which made it had completed, since the examination began. */
    uint64_t retired;
    /* Of elements in memory. */
    uint64_t count;
    /* Work-groups that may have stored more were not traced. */
    bool may_be_more;
};

#endif
