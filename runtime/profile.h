/* Counts how often each instruction of a launch runs, and with how many lanes. */
#ifndef RUNTIME_PROFILE_H
#define RUNTIME_PROFILE_H

#include "runtime/launch.h"

struct instruction_count {
    /* Hardware threads that ran it, and the sum of their active lanes. */
    uint64_t runs, lanes;
};

/* Runs the work-groups in order, and goes on after bad accesses and barriers as `run` does, but
 * reports nothing. It ends early where the launch fails, or soon after `limit` instructions. Adds
 * to `counts`, which has an item for each EMU_CODE_ALIGNMENT bytes of code. False if the launch
 * cannot start. */
bool profile_launch(const struct launch *launch, uint64_t limit, struct instruction_count *counts,
                    struct error *error);

#endif
