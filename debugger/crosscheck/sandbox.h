/* Copies of a launch's allocations, on which it can run again and again, in any build. */
#ifndef DEBUGGER_CROSSCHECK_SANDBOX_H
#define DEBUGGER_CROSSCHECK_SANDBOX_H

#include "runtime/launch.h"

struct allocation_copy {
    uint64_t address, size;
    /* The program's own bytes, what they were before the launch, and those that a twin runs on. */
    const uint8_t *live;
    uint8_t *before, *now;
    /* After sandbox_keep_result. */
    uint8_t *reference;
};

ARRAY_STRUCT(allocation_copies, struct allocation_copy);
void allocation_copies_deinit(struct allocation_copies *copies);

/* The owner sets the first three fields, and zeroes the rest. */
struct sandbox {
    const struct launch *launch;
    /* Asked often, while anything runs. */
    bool (*is_cancelled)(void);
    /* Those of the last sandbox, since fresh pages cost several times as much as a copy. */
    struct allocation_copies *spares;
    struct allocation_copies copies;
};

/* Copies the allocations that the arguments point into, and the module's own; or all of the
 * process's. Call it before the launch runs. */
bool sandbox_fill(struct sandbox *sandbox, bool takes_all, struct error *error);
void sandbox_deinit(struct sandbox *sandbox);

/* Whether what a twin has left is what the program has now. */
bool sandbox_matches_program(const struct sandbox *sandbox);
/* Sets what a twin has left aside as the reference's result, and resets. */
bool sandbox_keep_result(struct sandbox *sandbox, struct error *error);
/* Puts back the bytes from before the launch. */
void sandbox_reset(struct sandbox *sandbox);
/* The one that holds the address, or NULL. */
struct allocation_copy *sandbox_find(const struct sandbox *sandbox, uint64_t address);

#endif
