/* The ways by which commands reach GDB through igcdbg. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "cli/gdb.h"
#include "jit-reader/prompt/routes.h"

static bool reads_commands(const struct gdb_arguments *arguments)
{
    return !arguments->is_batch && !arguments->has_other_interpreter;
}

/* A program that GDB's options run may read the input itself, so the router must wait for those. */
static void add_gate(struct gdb_arguments *arguments, const char *folder, struct arena *arena)
{
    const char *gate = arena_printf(arena, "%s/.gate", folder);
    if (!gate || mkfifo(gate, S_IRUSR | S_IWUSR) != 0)
        return;
    arguments->input_gate = gate;
    ARRAY_APPEND(arena, &arguments->options, "-ex");
    ARRAY_APPEND(arena, &arguments->options, arena_printf(arena, "shell true >%s", gate));
}

void gdb_input_route_options(struct gdb_arguments *arguments, const char *folder,
                             const char *plain_folder, struct arena *arena)
{
    const char **options = arguments->options.items;
    /* The rest of a block that an option begins comes from the input. */
    bool begins_block = false;
    FOR_EACH (position, &arguments->commands) {
        SCOPED(buffer) routed = {0};
        struct router router = {0};
        router_put_line(&router, options[*position], &routed);
        begins_block |= router.depth > 0;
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
    if (reads_commands(arguments) && !isatty(STDIN_FILENO) && !begins_block &&
        (arguments->commands.count || arguments->command_files.count))
        add_gate(arguments, plain_folder, arena);
}

struct routed_input {
    int pipe_end;
    const char *gate;
};

static int route_input(void *context)
{
    const struct routed_input *input = context;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Whoever reads our output waits until all its writers have gone. */
    dup2(input->pipe_end, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    signal(SIGINT, SIG_IGN);
    /* This returns once GDB has opened the other end. */
    int gate = input->gate ? open(input->gate, O_RDONLY | O_CLOEXEC) : -1;
    if (gate >= 0)
        close(gate);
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

static pid_t start_behind_router(const char *const *words, const char *gate, pid_t *router,
                                 struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_format_errno(error, "cannot make a pipe");
        return -1;
    }
    pid_t gdb = -1, child = child_fork(route_input, &(struct routed_input){ends[1], gate}, error);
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
    if (!reads_commands(arguments))
        return child_start(words, error);
    if (!isatty(STDIN_FILENO))
        return start_behind_router(words, arguments->input_gate, router, error);
    setenv(ROUTES_VARIABLE, "1", true);
    pid_t gdb = child_start(words, error);
    unsetenv(ROUTES_VARIABLE);
    return gdb;
}
