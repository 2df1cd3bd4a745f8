/* An access as the parts of the screen see it. */
#ifndef RUNTIME_CHECKS_SCREEN_REQUEST_H
#define RUNTIME_CHECKS_SCREEN_REQUEST_H

#include "runtime/checks/screen.h"
#include "runtime/checks/tags.h"

struct screened_request {
    const struct emu_request *request;
    struct tag_times times;
    /* What channel 0 would give to an untouched cell, and what each further one adds to that. */
    uint64_t tag, tag_step;
    /* It does not depend on what the memory holds. */
    bool initialises;
};

#endif
