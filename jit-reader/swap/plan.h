/* Turns the state of a session into the GDB commands that bring it to what the user asked for. */
#ifndef JIT_READER_SWAP_PLAN_H
#define JIT_READER_SWAP_PLAN_H

#include "jit-reader/swap/module.h"
#include "jit-reader/swap/state.h"

enum request {
    /* The user's three commands. */
    REQUEST_REPAIR,
    REQUEST_REPAIR_ON_LOAD,
    REQUEST_RESTORE,
    /* GDB has loaded or unloaded a module, and has read all of IGC's files again. */
    REQUEST_EVENT,
};

struct plan {
    enum request request;
    const char *folder;
    struct gdb_state state;
    struct dump_source dumps;
    /* The result. `changes` is run with its output hidden, and then `answer`. */
    struct buffer changes, answer;
    struct arena arena;
};

/* The first step: has GDB save the images of the modules that are to be repaired. */
void plan_fetch(struct plan *plan);
/* The second: repairs them, and has GDB change files. A module that fails is left as it is, and the
 * user is told why. */
void plan_swap(struct plan *plan);

#endif
