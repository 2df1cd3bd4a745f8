/* Runs the program under a keeper: a small process between the server and the program, which
 * adopts all that the program orphans. When the server lets go of it, or dies in any way, the
 * keeper kills those processes and removes the session's folder. */
#ifndef RUNTIME_KEEPER_H
#define RUNTIME_KEEPER_H

#include <sys/types.h>

#include "runtime/server.h"

struct keeper {
    /* 0 when there is none. */
    pid_t process;
    pid_t program;
    /* Can be read once the program has ended. */
    int channel;
};

bool keeper_start(struct keeper *keeper, const struct server_options *options,
                  const char *session_folder, char *const arguments[], struct error *error);
/* Returns when every process is gone. */
void keeper_stop(struct keeper *keeper);

/* Waits for the program's end, and returns its status as from waitpid. */
int keeper_wait(struct keeper *keeper);
void keeper_signal(struct keeper *keeper, int signal_number);

#endif
