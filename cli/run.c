/* igcdbg run: runs a program with the emulated GPU as its only OpenCL device. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "runtime/server.h"

/* How long the program has to end by itself after SIGTERM or SIGHUP. */
#define GRACE_SECONDS 2
#define MAX_JOBS 1024

static const char help[] =
    "Usage: igcdbg run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
    "Run a numba-dpex, dpnp or OpenCL program on the emulated GPU.\n\n"
    "  --device NAME   the GPU to emulate: skl, tgllp, dg2, pvc or bmg (default: " GPU_DEFAULT ")\n"
    "  --dump-dir DIR  keep IGC's dumps, in one folder under DIR for each build\n"
    "  --jobs N        run N work-groups at once (default: one for each processor)\n"
    "  --repeatable    run work-groups in order, so that each run gives the same result\n"
    "  -h, --help      show this help\n\n"
    "The exit status is the program's own if it fails, or else 1 if a kernel failed.\n\n"
    "Example:\n"
    "  igcdbg run --dump-dir dumps -- python sum.py\n";

/* A signal stops the running kernel at once; the rest is left to the main loop, through a pipe. */
static volatile sig_atomic_t interrupted;
static int notices[2];

struct notice {
    int signal_number;
    /* The terminal sends its signals to the program too. */
    bool from_terminal;
};

static void note_signal(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    struct notice notice = {signal_number, signal_number != SIGHUP && info->si_code == SI_KERNEL};
    if (write(notices[1], &notice, sizeof notice) > 0)
        interrupted = 1;
    errno = saved_errno;
}

static bool catch_signals(struct error *error)
{
    static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGALRM};
    if (pipe2(notices, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_errno(error, "cannot make a pipe");
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction before;
        /* One that is ignored, as under nohup, stays so for the program too. */
        if (sigaction(caught[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(caught[i], &action, NULL);
    }
    return true;
}

struct run {
    struct server *server;
    /* As for launch_run. */
    unsigned jobs;
    bool kernel_failed;
    /* The signal that asked igcdbg to end, or 0. */
    int ending;
    /* As from waitpid. */
    int wait_status;
};

/* Returns false when the program's time to end is up. */
static bool pass_on_signals(struct run *run)
{
    interrupted = 0;
    for (struct notice notice; read(notices[0], &notice, sizeof notice) == sizeof notice;) {
        int number = notice.signal_number;
        if (number == SIGALRM) {
            run->wait_status = W_EXITCODE(0, run->ending ? run->ending : SIGALRM);
            return false;
        }
        if (!notice.from_terminal)
            server_signal(run->server, number);
        if ((number == SIGTERM || number == SIGHUP) && !run->ending) {
            run->ending = number;
            alarm(GRACE_SECONDS);
        }
    }
    return true;
}

static void run_kernel(struct run *run, const struct launch *launch)
{
    struct error failure;
    bool ok = launch_run(launch, run->jobs, &interrupted, &failure);
    if (!ok) {
        command_complain("%s", failure.message);
        run->kernel_failed = true;
    }
    server_finish_launch(run->server, ok ? NULL : &failure);
}

static bool serve_program(struct run *run, struct error *error)
{
    for (struct server_event event; server_wait(run->server, notices[0], &event, error);) {
        if (event.kind == SERVER_LAUNCH)
            run_kernel(run, event.launch);
        if (event.kind == SERVER_WOKEN && !pass_on_signals(run))
            return true;
        if (event.kind == SERVER_PROGRAM_ENDED) {
            run->wait_status = event.wait_status;
            run->kernel_failed |= server_refusals(run->server) > 0;
            return true;
        }
    }
    return false;
}

static int exit_status(const struct run *run, const char *program)
{
    if (WIFEXITED(run->wait_status)) {
        int status = WEXITSTATUS(run->wait_status);
        return status == 0 && run->kernel_failed ? EXIT_FINDING : status;
    }
    int number = WTERMSIG(run->wait_status);
    if (number == SIGINT) {
        /* A shell leaves its loop or script only if the command dies of the signal itself. */
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    } else if (number != SIGPIPE && !run->ending) {
        command_complain("%s was ended by a signal: %s", program, strsignal(number));
    }
    return 128 + number;
}

static int run_program(struct run run, struct server_options *options, char **arguments)
{
    struct error error;
    char *library = command_find_plugin(SERVER_DEVICE_LIBRARY, &error);
    options->device_library = library;
    bool ok = library && catch_signals(&error) &&
              (run.server = server_start(options, arguments, &error)) &&
              serve_program(&run, &error);
    server_destroy(run.server);
    free(library);
    return ok ? exit_status(&run, arguments[0]) : command_complain("%s", error.message);
}

static bool read_jobs(const char *text, unsigned *jobs)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    *jobs = (unsigned)number;
    return !*end && number >= 1 && number <= MAX_JOBS;
}

int command_run(int argc, char **argv)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'}, {"dump-dir", required_argument, NULL, 'o'},
        {"jobs", required_argument, NULL, 'j'},   {"repeatable", no_argument, NULL, 'R'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    struct server_options options = {.device = GPU_DEFAULT};
    struct run run = {0};
    bool repeatable = false;
    for (int option; (option = getopt_long(argc, argv, "+h", known, NULL)) != -1;) {
        switch (option) {
        case 'd':
            options.device = optarg;
            break;
        case 'o':
            options.dump_folder = optarg;
            break;
        case 'j':
            if (!read_jobs(optarg, &run.jobs))
                return command_complain("--jobs takes a number from 1 to %d", MAX_JOBS);
            break;
        case 'R':
            repeatable = true;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_FINE;
        default:
            return command_hint_help(argv[0]);
        }
    }
    if (optind == argc) {
        command_complain("name a program to run");
        return command_hint_help(argv[0]);
    }
    if (repeatable)
        run.jobs = 1;
    return run_program(run, &options, argv + optind);
}
