/* The environment in which an unmodified program finds the emulated GPU, and no other device. */
#ifndef RUNTIME_ENVIRONMENT_H
#define RUNTIME_ENVIRONMENT_H

#include "runtime/server.h"

/* Changes this process's own environment; it is for the child that is about to run `program`. */
bool environment_prepare(const struct server_options *options, const char *session_folder,
                         const char *program, struct error *error);

#endif
