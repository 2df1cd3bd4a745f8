/* Runs the program under a subreaper (see PR_SET_CHILD_SUBREAPER in prctl(2)): a small process
 * between the server and the program, which adopts the program's orphans. When the server closes
 * the channel, or dies in any way, it kills those processes and removes the session's folder. */
#ifndef RUNTIME_SUBREAPER_H
#define RUNTIME_SUBREAPER_H

#include <sys/types.h>

#include "runtime/server.h"

struct subreaper {
    /* 0 when there is none. */
    pid_t process;
    pid_t program;
    /* Can be read once the program has ended. */
    int channel;
};

bool subreaper_start(struct subreaper *subreaper, const struct server_options *options,
                     const char *session_folder, char *const arguments[], struct error *error);
/* Returns when every process is gone. */
void subreaper_stop(struct subreaper *subreaper);

/* Waits for the program's end, and returns its status as from waitpid. */
int subreaper_wait(struct subreaper *subreaper);
void subreaper_signal(struct subreaper *subreaper, int signal_number);
/* Of any process; 0 if it is gone. */
pid_t subreaper_parent_of(pid_t process);

/* Makes this process's environment one in which an unmodified program finds the emulated GPU, and
 * no other device. It is for the child that is about to run `program`. */
bool environment_prepare(const struct server_options *options, const char *session_folder,
                         const char *program, struct error *error);

#endif
