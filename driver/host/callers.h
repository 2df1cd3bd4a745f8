/* The user's own Python frames, among those that have called the driver. */
#ifndef DRIVER_HOST_CALLERS_H
#define DRIVER_HOST_CALLERS_H

#include "driver/host/interpreter.h"
#include "runtime/protocol/launch-origin.h"

enum ownership {
    OWNED_BY_USER,
    /* Some other installed package, which may be the user's own. */
    OWNED_BY_PACKAGE,
    /* Python's standard library, a library that launches kernels for its caller, or a shell. */
    OWNED_BY_LIBRARY,
};

/* `module` is the __name__ of the code in that file. */
enum ownership callers_ownership(const char *file, const char *module);

/* Adds the calling thread's frames to `origin`, in `arena`. Those of installed packages are kept
 * only if there are no others. */
void callers_find(struct launch_origin *origin, struct arena *arena);

#endif
