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
#include "cli/replay.h"
#include "runtime/capture/recorder.h"
#include "runtime/checks/checks.h"
#include "runtime/server.h"

/* How long the program has to end by itself after SIGTERM or SIGHUP. */
#define GRACE_SECONDS 2
#define MAX_JOBS 1024

static const char help[] =
    "Usage: igcdbg run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
    "       igcdbg run [--check-races] --replay FILE\n"
    "Run a Triton, numba-dpex, dpnp or OpenCL program on the emulated GPU.\n\n"
    "  --device NAME   the GPU to emulate: skl, tgllp, dg2, pvc or bmg (default: " GPU_DEFAULT ")\n"
    "  --dump-dir DIR  keep IGC's dumps, in one folder under DIR for each build\n"
    "  --jobs N        run N work-groups at once (default: one for each processor)\n"
    "  --repeatable    run work-groups in order, so that each run gives the same result\n"
    "  --check-races   also report data races, and reads of unwritten local memory\n"
    "  --all-configs   run each configuration of a Triton autotuner, and compare them\n"
    "  --capture FILE  store the launches, with their code, sources and data, in FILE\n"
    "  --kernel NAME   capture only launches of that kernel\n"
    "  --launch N      capture only the Nth of those, counted from 1\n"
    "  --replay FILE   run the launches of a capture, and compare the results\n"
    "  -h, --help      show this help\n\n"
    "The exit status is the program's own if it fails, or else 1 if anything was reported.\n\n"
    "Examples:\n"
    "  igcdbg run --dump-dir dumps -- python sum.py\n"
    "  igcdbg run --capture bug.zip --kernel data_parallel_sum -- python sum.py\n";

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
    struct checks checks;
    /* Without a path, nothing is captured. */
    struct recorder_options capture;
    struct recorder *recorder;
    /* The capture to replay, or NULL. */
    const char *replay;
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
    const struct watcher recording = {recorder_watch, run->recorder};
    bool records = run->recorder && recorder_begin(run->recorder, launch);
    bool ok = checks_run(&run->checks, launch, run->jobs, records ? &recording : NULL, &interrupted,
                         &failure);
    if (records)
        recorder_end(run->recorder, ok);
    run->kernel_failed |= !ok;
    server_finish_launch(run->server, ok ? NULL : &failure);
}

static bool serve_program(struct run *run, struct error *error)
{
    for (struct server_event event; server_wait(run->server, notices[0], &event, error);) {
        if (event.kind == SERVER_LAUNCH)
            run_kernel(run, event.launch);
        if (event.kind == SERVER_KERNEL_UNLOADED)
            checks_forget_kernel(&run->checks, event.kernel_id);
        if (event.kind == SERVER_WOKEN && !pass_on_signals(run))
            return true;
        if (event.kind == SERVER_PROGRAM_ENDED) {
            run->wait_status = event.wait_status;
            run->kernel_failed |= server_refusals(run->server) > 0;
            /* Every launch in a sound capture can start. */
            if (run->replay && server_refusals(run->server) > 0)
                run->wait_status = W_EXITCODE(EXIT_TROUBLE, 0);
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

static void finish_capture(struct run *run)
{
    struct error error;
    size_t count;
    if (!recorder_finish(run->recorder, &count, &error)) {
        command_complain("%s", error.message);
        if (run->wait_status == 0)
            run->wait_status = W_EXITCODE(EXIT_TROUBLE, 0);
    }
    if (count)
        command_complain("captured %zu launch%s in %s, which holds your source and data", count,
                         count == 1 ? "" : "es", run->capture.path);
}

static int run_program(struct run run, struct server_options *options, char **arguments)
{
    struct error error;
    struct replay replay = {0};
    SCOPED(arena) arena = {0};
    options->device_library = command_find_plugin(SERVER_DEVICE_LIBRARY, &arena, &error);
    bool ok =
        options->device_library && catch_signals(&error) &&
        (!run.capture.path || (run.recorder = recorder_create(&run.capture, &error))) &&
        (!run.replay || replay_open(&replay, run.replay, &options->device, &error)) &&
        (run.server = server_start(options, run.replay ? replay.arguments : arguments, &error)) &&
        serve_program(&run, &error);
    server_destroy(run.server);
    run.kernel_failed |= checks_finish(&run.checks);
    if (ok && run.recorder)
        finish_capture(&run);
    recorder_destroy(run.recorder);
    replay_close(&replay);
    return ok ? exit_status(&run, run.replay ? "the replay" : arguments[0])
              : command_complain("%s", error.message);
}

/* Returns 0 unless it is from 1 to `limit`. */
static unsigned read_number(const char *text, unsigned limit)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return !*end && number <= limit ? (unsigned)number : 0;
}

/* NULL if the options go together. */
static const char *find_misuse(const struct run *run, const struct server_options *options,
                               bool has_program)
{
    if (!run->capture.path && (run->capture.kernel || run->capture.launch))
        return "--kernel and --launch go with --capture";
    if (run->replay && has_program)
        return "--replay takes no program";
    if (run->replay && (run->capture.path || options->dump_folder))
        return "--replay cannot go with --capture or --dump-dir; a capture is a ZIP archive, with "
               "the dumps in it";
    return run->replay || has_program ? NULL : "name a program to run";
}

int command_run(int argc, char **argv)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'},  {"dump-dir", required_argument, NULL, 'o'},
        {"jobs", required_argument, NULL, 'j'},    {"repeatable", no_argument, NULL, 'R'},
        {"check-races", no_argument, NULL, 'r'},   {"all-configs", no_argument, NULL, 'A'},
        {"capture", required_argument, NULL, 'c'}, {"kernel", required_argument, NULL, 'k'},
        {"launch", required_argument, NULL, 'l'},  {"replay", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    struct server_options options = {0};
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
            run.jobs = read_number(optarg, MAX_JOBS);
            if (!run.jobs)
                return command_complain("--jobs takes a number from 1 to %d", MAX_JOBS);
            break;
        case 'R':
            repeatable = true;
            break;
        case 'r':
            run.checks.finds_races = true;
            break;
        case 'A':
            options.checks_all_configs = true;
            break;
        case 'c':
            run.capture.path = optarg;
            break;
        case 'k':
            run.capture.kernel = optarg;
            break;
        case 'l':
            run.capture.launch = read_number(optarg, UINT32_MAX);
            if (!run.capture.launch)
                return command_complain("--launch takes a number, counted from 1");
            break;
        case 'p':
            run.replay = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_FINE;
        default:
            return command_hint_help(argv[0]);
        }
    }
    const char *misuse = find_misuse(&run, &options, optind < argc);
    if (misuse)
        return command_refuse(argv[0], "%s", misuse);
    if (repeatable || run.replay)
        run.jobs = 1;
    return run_program(run, &options, argv + optind);
}
