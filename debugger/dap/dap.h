/* A debug adapter: the front end for editors, which speaks the Debug Adapter Protocol. */
#ifndef DEBUGGER_DAP_DAP_H
#define DEBUGGER_DAP_DAP_H

#include "base/error.h"

/* A capture that is ready to be played. */
struct dap_capture {
    /* The player, and then NULL. */
    char *const *arguments;
    /* The folder under which the sources have their own paths. */
    const char *sources;
};

struct dap_options {
    /* The editor's two streams. */
    int input, output;
    /* When this can be read, the session ends. */
    int ending;
    const char *device_library;
    /* `*device` is the user's choice or NULL, and becomes the capture's. All that it gives is good
     * until the next call. */
    bool (*open_capture)(void *context, const char *path, const char **device,
                         struct dap_capture *capture, struct error *error);
    void *context;
};

/* Serves one session, until the editor disconnects or goes away. SIGPIPE must be ignored. */
bool dap_serve(const struct dap_options *options, struct error *error);

#endif
