#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static pid_t spawn(const char *const *arguments, const posix_spawn_file_actions_t *actions,
                   char *const *environment, struct error *error)
{
    pid_t child;
    errno = posix_spawnp(&child, arguments[0], actions, NULL, (char *const *)arguments,
                         environment ? environment : environ);
    return !errno || error_errno(error, "cannot run %s", arguments[0]) ? child : -1;
}

pid_t child_start(const char *const *arguments, struct error *error)
{
    return spawn(arguments, NULL, NULL, error);
}

/* A descriptor of -1 stands for /dev/null. Returns 0 or an error number. */
static int redirect(posix_spawn_file_actions_t *actions, int descriptor, int stream)
{
    return descriptor < 0
               ? posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0)
               : posix_spawn_file_actions_adddup2(actions, descriptor, stream);
}

/* In this order no action overwrites the source of a later one, even if the process has closed its
 * standard streams and `input` or `output` has taken one of their numbers. */
static pid_t spawn_redirected(const struct child_command *command, int input, int output,
                              struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    bool failed =
        redirect(&actions, input, STDIN_FILENO) || redirect(&actions, output, STDOUT_FILENO) ||
        redirect(&actions, command->merges_errors ? STDOUT_FILENO : -1, STDERR_FILENO) ||
        (command->folder && posix_spawn_file_actions_addopen(&actions, CHILD_FOLDER_DESCRIPTOR,
                                                             command->folder, O_RDONLY, 0));
    pid_t child = !failed || error_no_memory(error)
                      ? spawn(command->arguments, &actions, command->environment, error)
                      : -1;
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static void read_output(int descriptor, size_t limit, struct buffer *output)
{
    char bytes[4096];
    for (size_t left = limit ? limit : SIZE_MAX; left > 0;) {
        ssize_t size =
            TEMP_FAILURE_RETRY(read(descriptor, bytes, left < sizeof bytes ? left : sizeof bytes));
        if (size <= 0)
            return;
        buffer_append(output, bytes, (size_t)size);
        left -= (size_t)size;
    }
}

static pid_t collect(const struct child_command *command, int input, struct buffer *output,
                     struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_errno(error, "cannot make a pipe");
        return -1;
    }
    pid_t child = spawn_redirected(command, input, ends[1], error);
    close(ends[1]);
    if (child > 0)
        read_output(ends[0], command->output_limit, output);
    close(ends[0]);
    return child;
}

bool child_run(const struct child_command *command, struct buffer *output, int *status,
               struct error *error)
{
    int input = command->input ? memfd_create("input", MFD_CLOEXEC) : -1;
    bool has_input = !command->input ||
                     (input >= 0 && file_write_all(input, command->input, command->input_size) &&
                      lseek(input, 0, SEEK_SET) == 0) ||
                     error_errno(error, "cannot make a temporary file");
    pid_t child = has_input ? collect(command, input, output, error) : -1;
    if (input >= 0)
        close(input);
    int ending = child > 0 ? child_wait(child) : 0;
    if (status)
        *status = ending;
    return child > 0;
}

pid_t child_fork(int (*body)(void *context), void *context, struct error *error)
{
    pid_t child = fork();
    if (child == 0)
        _exit(body(context));
    if (child < 0)
        error_errno(error, "cannot start a process");
    return child;
}

void child_exec(const char *program, char *const *arguments, struct error *error)
{
    execvp(program, arguments);
    error_errno(error, "cannot run %s", program);
}

int child_wait(pid_t child)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

pid_t child_poll(pid_t child, int *status)
{
    return waitpid(child, status, WNOHANG);
}

int child_exit_code(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
