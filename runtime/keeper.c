#include "runtime/keeper.h"

#include <dirent.h>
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

#include "base/file.h"
#include "runtime/environment.h"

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

static _Noreturn void give_up(const struct job *job, const struct error *error)
{
    file_write_all(job->report, error->message, strlen(error->message));
    _exit(127);
}

static bool use_terminal(const char *path)
{
    int terminal = open(path, O_RDWR | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return terminal >= 0 && dup2(terminal, STDIN_FILENO) >= 0 &&
           dup2(terminal, STDOUT_FILENO) >= 0 && dup2(terminal, STDERR_FILENO) >= 0;
}

static _Noreturn void become_program(const struct job *job)
{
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
    } else if (environment_prepare(options, job->session_folder, job->arguments[0], &error)) {
        sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
        execvp(job->arguments[0], job->arguments);
        error_errno(&error, "cannot run %s", job->arguments[0]);
    }
    give_up(job, &error);
}

static pid_t parent_of(pid_t process)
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
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(process) == getpid() && kill(process, SIGKILL) == 0)
            killed = true;
    }
    closedir(processes);
    return killed;
}

/* The children of each process that dies become the keeper's own. */
static void kill_descendants(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended > 0)
            continue;
        if (!kill_children())
            break;
        wait(NULL);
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
        for (pid_t ended; (ended = waitpid(-1, &number, WNOHANG)) > 0;)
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
static _Noreturn void become_keeper(const struct job *job)
{
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (job->options->under_debugger)
        setsid();
    pid_t program = fork();
    if (program == 0)
        become_program(job);
    if (program < 0) {
        struct error error;
        error_errno(&error, "cannot start a process");
        give_up(job, &error);
    }
    send(job->channel, &program, sizeof program, MSG_NOSIGNAL);
    /* A SIGKILL for the whole job then spares the keeper. */
    setpgid(0, 0);
    /* It must hold none of the server's pipes open. */
    dup2(job->channel, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    watch(STDIN_FILENO, program);
    kill_descendants();
    file_remove_tree(job->session_folder);
    _exit(0);
}

static pid_t fork_keeper(struct job *job)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &job->signal_mask);
    pid_t process = fork();
    if (process == 0)
        become_keeper(job);
    sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
    return process;
}

static bool read_report(int report, struct error *error)
{
    ssize_t size = TEMP_FAILURE_RETRY(read(report, error->message, sizeof error->message - 1));
    error->message[size > 0 ? size : 0] = '\0';
    return size <= 0;
}

bool keeper_start(struct keeper *keeper, const struct server_options *options,
                  const char *session_folder, char *const arguments[], struct error *error)
{
    int channel[2], report[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        return error_errno(error, "cannot make a socket");
    bool ok = pipe2(report, O_CLOEXEC) == 0 || error_errno(error, "cannot make a pipe");
    *keeper = (struct keeper){.channel = channel[0]};
    if (ok) {
        struct job job = {options, session_folder, arguments, channel[1], .report = report[1]};
        pid_t process = fork_keeper(&job);
        ok = process > 0 || error_errno(error, "cannot start a process");
        keeper->process = ok ? process : 0;
        close(report[1]);
        ok = ok && read_report(report[0], error);
        close(report[0]);
        if (ok)
            TEMP_FAILURE_RETRY(recv(keeper->channel, &keeper->program, sizeof(pid_t), 0));
    }
    close(channel[1]);
    if (!keeper->process)
        close(channel[0]);
    return ok;
}

void keeper_stop(struct keeper *keeper)
{
    if (!keeper->process)
        return;
    close(keeper->channel);
    TEMP_FAILURE_RETRY(waitpid(keeper->process, NULL, 0));
    keeper->process = 0;
}

int keeper_wait(struct keeper *keeper)
{
    int status;
    ssize_t size = TEMP_FAILURE_RETRY(recv(keeper->channel, &status, sizeof status, 0));
    /* If the keeper was killed, so was the program. */
    return size == sizeof status ? status : W_EXITCODE(0, SIGKILL);
}

void keeper_signal(struct keeper *keeper, int signal_number)
{
    send(keeper->channel, &signal_number, sizeof signal_number, MSG_NOSIGNAL);
}
