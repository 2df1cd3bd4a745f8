/* Gets work done under Python's global lock, without the risk of waiting for it for ever. */
#ifndef DRIVER_HOST_GIL_H
#define DRIVER_HOST_GIL_H

#include "driver/host/python-api.h"

/* Calls `work` with the GIL held, and with the calling thread's state; perhaps in another thread,
 * while this one waits. It is not called if this thread is not Python's, the interpreter is
 * shutting down, or the GIL cannot be had. It must run no Python code. */
void gil_run(void (*work)(PyThreadState *caller, void *context), void *context);
/* Makes the thread that has the GIL give it up for a moment. Before Python 3.12, a busy main thread
 * notices only then that another has left it a pending call. */
void gil_nudge(void);

#endif
