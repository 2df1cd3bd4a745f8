/* The numbers by which the editor asks about frames and variables. They last for one stop.
 *
 * A handle keeps no value, only where to find it, so that it shows any change that is made. */
#ifndef DEBUGGER_DAP_HANDLES_H
#define DEBUGGER_DAP_HANDLES_H

#include "base/array.h"
#include "debugger/core/execution.h"
#include "debugger/dap/request.h"

/* The ids of the host's threads, frames and variables are above this, and all others below. */
#define FIRST_HOST_ID 1500000000

enum handle_kind {
    HANDLE_FRAME,
    /* A frame that has no variables. */
    HANDLE_HOST_FRAME,
    /* The scopes of a frame. */
    HANDLE_LOCALS,
    HANDLE_WORK_ITEM,
    HANDLE_LANES,
    HANDLE_REGISTERS,
    /* The parts of what `text` evaluates to, from the one numbered `number` on. */
    HANDLE_VALUE,
    /* What `text` evaluates to in each lane. */
    HANDLE_LANE_VALUES,
    /* The register with that `number`, as each type. */
    HANDLE_REGISTER,
};

struct handle {
    enum handle_kind kind;
    /* The frame, as for frame_find, unless it is the host's. */
    bool has_frame;
    struct lane lane;
    unsigned level;
    const char *text;
    int64_t number;
};

/* A zeroed struct has none. */
struct handles {
    ARRAY(struct handle) all;
    /* How many earlier stops have used up, so that one of theirs is not taken for a new one. */
    int spent;
    struct arena arena;
};

void handles_clear(struct handles *handles);
/* Copies its text. 0 if the request has failed for want of room. */
int handles_add(struct handles *handles, struct request *request, struct handle handle);
/* By the number in that argument. False if the request has failed. */
bool handles_find(const struct handles *handles, struct request *request, const char *key,
                  struct handle *handle);

#endif
