#include "runtime/subreaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"

struct job {
    const struct server_options *options;
    const char *session_folder;
    char *const *arguments;
    /* To the server: signal numbers come in, and the program's status goes out. */
    int channel;
    /* Gets a sentence if the program cannot be started, and is closed once it has been. */
    int report;
    sigset_t signal_mask;
};

static int give_up(const struct job *job, const struct error *error)
{
    file_write_all(job->report, error->message, strlen(error->message));
    return 127;
}

static bool use_streams(const int *streams)
{
    return dup2(streams[0], STDIN_FILENO) >= 0 && dup2(streams[1], STDOUT_FILENO) >= 0 &&
           dup2(streams[2], STDERR_FILENO) >= 0;
}

static bool use_terminal(const char *path)
{
    int terminal = open(path, O_RDWR | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return terminal >= 0 && use_streams((int[]){terminal, terminal, terminal});
}

static int become_program(void *context)
{
    const struct job *job = context;
    const struct server_options *options = job->options;
    struct error error;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Handlers end with exec, but a signal that the server ignores would stay ignored. */
    signal(SIGPIPE, SIG_DFL);
    if (options->under_debugger)
        signal(SIGINT, SIG_DFL);
    if (options->working_folder && chdir(options->working_folder) != 0) {
        error_errno(&error, "cannot enter %s", options->working_folder);
    } else if (options->terminal && !use_terminal(options->terminal)) {
        error_errno(&error, "cannot open the terminal %s", options->terminal);
    } else if (options->streams && !use_streams(options->streams)) {
        error_errno(&error, "cannot set the program's streams");
    } else if (environment_prepare(options, job->session_folder, job->arguments[0], &error)) {
        sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
        child_exec(job->arguments[0], job->arguments, &error);
    }
    return give_up(job, &error);
}

pid_t subreaper_parent_of(pid_t process)
{
    char path[64], status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return 0;
    ssize_t size = read(descriptor, status, sizeof status - 1);
    close(descriptor);
    /* "PID (NAME) S PARENT ...", where the name may hold anything. */
    const char *name_end = size > 0 ? strrchr(status, ')') : NULL;
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

static bool kill_children(void)
{
    bool killed = false;
    SCOPED(arena) arena = {0};
    struct file_paths processes = file_list("/proc", "[0-9]*", &arena);
    FOR_EACH (path, &processes) {
        pid_t process = (pid_t)strtol(file_base_name(*path), NULL, 10);
        if (process > 0 && subreaper_parent_of(process) == getpid() && kill(process, SIGKILL) == 0)
            killed = true;
    }
    return killed;
}

/* The children of each process that dies become the subreaper's own. */
static void kill_descendants(void)
{
    for (pid_t ended; (ended = child_poll(-1, NULL)) >= 0;) {
        if (ended > 0)
            continue;
        if (!kill_children())
            break;
        child_wait(-1);
    }
}

/* Returns when the server has closed its end. */
static void watch(int channel, pid_t program)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    struct pollfd sources[] = {{channel, POLLIN, 0}, {signalfd(-1, &child_ended, 0), POLLIN, 0}};
    while (sources[1].fd >= 0 && TEMP_FAILURE_RETRY(poll(sources, 2, -1)) > 0) {
        struct signalfd_siginfo notice;
        int number;
        if (sources[1].revents && read(sources[1].fd, &notice, sizeof notice) < 0)
            return;
        for (pid_t ended; (ended = child_poll(-1, &number)) > 0;)
            if (ended == program) {
                send(channel, &number, sizeof number, MSG_NOSIGNAL);
                program = 0;
            }
        if (!sources[0].revents)
            continue;
        if (recv(channel, &number, sizeof number, 0) != sizeof number)
            return;
        if (program)
            kill(program, number);
    }
}

/* Every signal is blocked in here, so only SIGKILL can cut the cleaning short. */
static int become_subreaper(void *context)
{
    const struct job *job = context;
    struct error error;
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (job->options->under_debugger)
        setsid();
    pid_t program = child_fork(become_program, context, &error);
    if (program < 0)
        return give_up(job, &error);
    send(job->channel, &program, sizeof program, MSG_NOSIGNAL);
    /* A SIGKILL for the whole job then spares the subreaper. */
    setpgid(0, 0);
    /* It must hold none of the server's pipes open. */
    dup2(job->channel, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    watch(STDIN_FILENO, program);
    kill_descendants();
    file_remove_tree(job->session_folder);
    return 0;
}

static pid_t fork_subreaper(struct job *job, struct error *error)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &job->signal_mask);
    pid_t process = child_fork(become_subreaper, job, error);
    sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
    return process;
}

static bool read_report(int report, struct error *error)
{
    ssize_t size = TEMP_FAILURE_RETRY(read(report, error->message, sizeof error->message - 1));
    error->message[size > 0 ? size : 0] = '\0';
    return size <= 0;
}

bool subreaper_start(struct subreaper *subreaper, const struct server_options *options,
                     const char *session_folder, char *const arguments[], struct error *error)
{
    int channel[2], report[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        return error_errno(error, "cannot make a socket");
    bool ok = pipe2(report, O_CLOEXEC) == 0 || error_errno(error, "cannot make a pipe");
    *subreaper = (struct subreaper){.channel = channel[0]};
    if (ok) {
        struct job job = {options, session_folder, arguments, channel[1], .report = report[1]};
        pid_t process = fork_subreaper(&job, error);
        ok = process > 0;
        subreaper->process = ok ? process : 0;
        close(report[1]);
        ok = ok && read_report(report[0], error);
        close(report[0]);
        if (ok)
            TEMP_FAILURE_RETRY(recv(subreaper->channel, &subreaper->program, sizeof(pid_t), 0));
    }
    close(channel[1]);
    if (!subreaper->process)
        close(channel[0]);
    return ok;
}

void subreaper_stop(struct subreaper *subreaper)
{
    if (!subreaper->process)
        return;
    close(subreaper->channel);
    child_wait(subreaper->process);
    subreaper->process = 0;
}

int subreaper_wait(struct subreaper *subreaper)
{
    int status;
    ssize_t size = TEMP_FAILURE_RETRY(recv(subreaper->channel, &status, sizeof status, 0));
    /* If the subreaper was killed, so was the program. */
    return size == sizeof status ? status : W_EXITCODE(0, SIGKILL);
}

void subreaper_signal(struct subreaper *subreaper, int signal_number)
{
    send(subreaper->channel, &signal_number, sizeof signal_number, MSG_NOSIGNAL);
}
