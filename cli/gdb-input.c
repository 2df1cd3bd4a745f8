/* The ways by which commands reach GDB through igcdbg. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "cli/gdb.h"
#include "jit-reader/prompt/routes.h"

void gdb_input_route_options(struct gdb_arguments *arguments, const char *folder,
                             struct arena *arena)
{
    const char **options = arguments->options.items;
    FOR_EACH (position, &arguments->commands) {
        SCOPED(buffer) routed = {0};
        router_put_line(&(struct router){0}, options[*position], &routed);
        options[*position] = arena_strdup(arena, buffer_text(&routed));
        arena->failed |= routed.failed;
    }
    FOR_EACH (position, &arguments->command_files) {
        const char *path = options[*position];
        if (arguments->working_folder && *path != '/')
            path = arena_printf(arena, "%s/%s", arguments->working_folder, path);
        const char *copy = path ? route_file(path, folder, arena) : NULL;
        if (copy)
            options[*position] = copy;
    }
}

static int route_input(void *pipe_ends)
{
    const int *ends = pipe_ends;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Whoever reads our output waits until all its writers have gone. */
    dup2(ends[1], STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    signal(SIGINT, SIG_IGN);
    struct router router = {0};
    SCOPED(buffer) routed = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0; buffer_truncate(&routed, 0)) {
        router_put_line(&router, line, &routed);
        if (!file_write_all(STDOUT_FILENO, routed.data, routed.size))
            break;
    }
    free(line);
    return 0;
}

static pid_t start_behind_router(const char *const *words, pid_t *router, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_format_errno(error, "cannot make a pipe");
        return -1;
    }
    pid_t gdb = -1, child = child_fork(route_input, ends, error);
    if (child > 0) {
        *router = child;
        int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        dup2(ends[0], STDIN_FILENO);
        gdb = child_start(words, error);
        dup2(input, STDIN_FILENO);
        close(input);
    }
    close(ends[0]);
    close(ends[1]);
    return gdb;
}

pid_t gdb_input_start(const struct gdb_arguments *arguments, const char *const *words,
                      pid_t *router, struct error *error)
{
    if (arguments->is_batch || arguments->has_other_interpreter)
        return child_start(words, error);
    if (!isatty(STDIN_FILENO))
        return start_behind_router(words, router, error);
    setenv(ROUTES_VARIABLE, "1", true);
    pid_t gdb = child_start(words, error);
    unsetenv(ROUTES_VARIABLE);
    return gdb;
}
