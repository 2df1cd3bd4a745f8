/* Child processes. Nothing here touches the caller's signal handlers or mask, retries are made
 * after EINTR, and every descriptor is opened close-on-exec, so it is safe inside GDB and inside
 * the user's threaded program. Only child_fork is not. */
#ifndef BASE_CHILD_H
#define BASE_CHILD_H

#include <sys/types.h>

#include "base/buffer.h"

#define CHILD_FOLDER_DESCRIPTOR 3

struct child_command {
    /* They end with NULL. The first is looked for in PATH. */
    const char *const *arguments;
    /* NULL for ours. */
    char *const *environment;
    /* Its standard input, as a file that can be opened again; NULL for /dev/null. */
    const void *input;
    size_t input_size;
    /* Standard error goes with standard output, not to /dev/null. */
    bool merges_errors;
    /* Once this many bytes are read the pipe is closed; 0 for no limit. */
    size_t output_limit;
    /* A folder that it finds open as CHILD_FOLDER_DESCRIPTOR, or NULL. */
    const char *folder;
};

/* Runs a program to its end, and appends its standard output. `status`, which may be NULL, is that
 * of child_wait. Fails only if the program cannot be started, and then errno says why, too. */
bool child_run(const struct child_command *command, struct buffer *output, int *status,
               struct error *error);

/* Starts a program with our environment and standard streams. -1 on failure. */
pid_t child_start(const char *const *arguments, struct error *error);

/* Calls `body` in a copy of this process, which exits with what that returns, running no exit
 * handler. -1 on failure. It is for set-up that posix_spawn cannot do, such as prctl, and the
 * caller must have only one thread. */
pid_t child_fork(int (*body)(void *context), void *context, struct error *error);
/* For such a body: replaces the process. Returns only on failure, with errno set too. */
void child_exec(const char *program, char *const *arguments, struct error *error);

/* Waits for the end of a child, or of any if `child` is -1, and returns its wait status. That is 0
 * if it is lost, because the process ignores SIGCHLD or reaps children elsewhere. */
int child_wait(pid_t child);
/* Never waits. Returns the id of the child that ended, 0 if it still runs, -1 if there is none. */
pid_t child_poll(pid_t child, int *status);
/* What a shell shows for a wait status: the exit code, or 128 plus the signal. */
int child_exit_code(int status);

#endif
