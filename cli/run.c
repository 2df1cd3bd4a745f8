/* igcdbg run: runs a program with the emulated GPU as its only OpenCL device. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/replay.h"
#include "cli/run-json.h"
#include "cli/supervisor.h"

/* How long the program has to end by itself after SIGTERM or SIGHUP. */
#define GRACE_SECONDS 2
/* The driver stops a launch when the program gets a signal. This is for a program that blocks or
 * ignores it, and for its other processes. */
#define INTERRUPT_GRACE_MS 1000
#define MAX_JOBS 1024
#define MAX_TIMEOUT_SECONDS 1e9

static const char help[] =
    "Usage: igcdbg run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
    "       igcdbg run [OPTIONS] --replay FILE\n"
    "Run a Triton, numba-dpex, dpnp or OpenCL program on the emulated GPU.\n\n"
    "  --device NAME   the GPU to emulate: skl, tgllp, dg2, pvc or bmg (default: " GPU_DEFAULT ")\n"
    "  --dump-dir DIR  keep IGC's dumps, in one folder under DIR for each build\n"
    "  --jobs N        run N work-groups at once (default: one for each processor)\n"
    "  --repeatable    run work-groups in order, so that each run gives the same result\n"
    "  --check-races   also report data races, and uses of memory that was never written\n"
    "  --check-nan     also report where a NaN or infinity that reaches memory was made\n"
    "  --fill-memory BYTE\n"
    "                  fill new memory and registers with BYTE, such as 0xff, instead of zeros\n"
    "  --all-configs   run each configuration of a Triton autotuner, and compare them\n"
    "  --raise         make a fault or race raise an exception in Python, at the launch\n"
    "  --suppress FILE leave out the reports that match its patterns; may be repeated\n"
    "  --print-suppressions\n"
    "                  end each report with a pattern that matches it\n"
    "  --no-default-suppressions\n"
    "                  show the known harmless reports of dpnp and oneMKL too\n"
    "  --report-json FILE\n"
    "                  also write the reports to FILE, as JSON\n"
    "  --timeout SECONDS\n"
    "                  stop a launch that takes longer, and say where its work items are\n"
    "  --capture FILE  store the launches, with their code, sources and data, in FILE\n"
    "  --kernel NAME   capture only launches of that kernel\n"
    "  --launch N      capture only the Nth of those, counted from 1\n"
    "  --replay FILE   run the launches of a capture, and compare the results\n"
    "  -h, --help      show this help\n\n"
    "The exit status is the program's own if it fails, or else 1 if anything was reported.\n"
    "Under pytest, a report also fails its test.\n\n"
    "Examples:\n"
    "  igcdbg run --dump-dir dumps -- python sum.py\n"
    "  igcdbg run --capture bug.zip --kernel data_parallel_sum -- python sum.py\n";

/* Signals, and the end of a long launch, come to the main loop through a pipe. */
static int notices[2];

struct notice {
    /* 0 for the end of a launch. */
    int signal_number;
    /* The terminal sends its signals to the program too. */
    bool from_terminal;
};

static void send_notice(struct notice notice)
{
    int saved_errno = errno;
    file_write_all(notices[1], &notice, sizeof notice);
    errno = saved_errno;
}

static void note_end_of_launch(void)
{
    send_notice((struct notice){0});
}

static void note_signal(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    send_notice(
        (struct notice){signal_number, signal_number != SIGHUP && info->si_code == SI_KERNEL});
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
    struct supervisor supervisor;
    /* Without a path, nothing is captured. */
    struct recorder_options capture;
    /* The capture to replay, or NULL. */
    const char *replay;
    struct suppressions suppressions;
    bool omits_default_suppressions;
    /* Without a path, none is written. */
    struct run_json json;
    bool kernel_failed;
    /* The signal that asked igcdbg to end, or 0. */
    int ending;
    /* As from waitpid. */
    int wait_status;
};

/* Returns false when the program's time to end is up. */
static bool pass_on_signals(struct run *run)
{
    for (struct notice notice; read(notices[0], &notice, sizeof notice) == sizeof notice;) {
        int number = notice.signal_number;
        if (number == 0)
            continue;
        if (number == SIGALRM) {
            run->wait_status = W_EXITCODE(0, run->ending ? run->ending : SIGALRM);
            return false;
        }
        if (!notice.from_terminal)
            server_signal(run->server, number);
        supervisor_cancel_all_after(&run->supervisor, INTERRUPT_GRACE_MS);
        if ((number == SIGTERM || number == SIGHUP) && !run->ending) {
            run->ending = number;
            alarm(GRACE_SECONDS);
        }
    }
    return true;
}

static bool serve_program(struct run *run, struct error *error)
{
    struct supervisor *supervisor = &run->supervisor;
    supervisor->server = run->server;
    for (struct server_event event;
         server_wait_for(run->server, notices[0], supervisor_tend(supervisor), &event, error);) {
        if (event.kind == SERVER_LAUNCH)
            supervisor_start(supervisor, event.launch);
        if (event.kind == SERVER_INTERRUPT)
            supervisor_interrupt(supervisor, event.launch);
        if (event.kind == SERVER_KERNEL_UNLOADED)
            reporter_forget_kernel(&supervisor->checks.reporter, event.kernel_id);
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

static int exit_status(const struct run *run)
{
    if (!WIFEXITED(run->wait_status))
        return 128 + WTERMSIG(run->wait_status);
    int status = WEXITSTATUS(run->wait_status);
    return status == 0 && run->kernel_failed ? EXIT_FINDING : status;
}

static void tell_of_signal(const struct run *run, const char *program)
{
    int number = WTERMSIG(run->wait_status);
    if (number == SIGINT) {
        /* A shell leaves its loop or script only if the command dies of the signal itself. */
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    } else if (number != SIGPIPE && !run->ending) {
        command_complain("%s was ended by a signal: %s", program, strsignal(number));
    }
}

static void complain_of_output(struct run *run, const struct error *error)
{
    command_complain("%s", error->message);
    if (run->wait_status == 0)
        run->wait_status = W_EXITCODE(EXIT_TROUBLE, 0);
}

static void finish_capture(struct run *run)
{
    struct error error;
    size_t count;
    if (!recorder_finish(run->supervisor.recorder, &count, &error))
        complain_of_output(run, &error);
    if (count)
        command_complain("captured %zu launch%s in %s, which holds your source and data", count,
                         count == 1 ? "" : "es", run->capture.path);
}

static void note_refusal(void *reporter, const struct launch *launch, const char *sentence)
{
    reporter_note_refusal(reporter, launch, sentence);
}

static bool prepare_reports(struct run *run, struct server_options *options, struct error *error)
{
    struct reporter *reporter = &run->supervisor.checks.reporter;
    reporter->suppressions = &run->suppressions;
    if (run->json.path) {
        reporter->listen = run_json_add;
        reporter->context = &run->json;
        options->note_refusal = note_refusal;
        options->context = reporter;
    }
    return (run->omits_default_suppressions ||
            suppressions_add_defaults(&run->suppressions, error)) &&
           (!run->json.path || run_json_begin(&run->json, error));
}

static void finish_json(struct run *run)
{
    struct error error;
    if (!run_json_write(&run->json, &run->supervisor.checks.reporter, exit_status(run), &error))
        complain_of_output(run, &error);
}

static int run_program(struct run *run, struct server_options *options, char **arguments)
{
    struct error error;
    struct replay replay = {0};
    SCOPED(arena) arena = {0};
    options->device_library = command_find_plugin(SERVER_DEVICE_LIBRARY, &arena, &error);
    bool ok =
        options->device_library && prepare_reports(run, options, &error) && catch_signals(&error) &&
        (!run->capture.path ||
         (run->supervisor.recorder = recorder_create(&run->capture, &error))) &&
        (!run->replay || replay_open(&replay, run->replay, &options->device, &error)) &&
        (run->server = server_start(options, run->replay ? replay.arguments : arguments, &error)) &&
        serve_program(run, &error);
    supervisor_stop(&run->supervisor);
    run->kernel_failed |= run->supervisor.has_cancelled;
    run->kernel_failed |= run->server && server_end_deliveries(run->server, run->wait_status == 0);
    server_destroy(run->server);
    run->kernel_failed |= reporter_finish(&run->supervisor.checks.reporter);
    if (ok && run->supervisor.recorder)
        finish_capture(run);
    recorder_destroy(run->supervisor.recorder);
    replay_close(&replay);
    if (!ok)
        return command_complain("%s", error.message);
    if (run->json.path)
        finish_json(run);
    if (WIFSIGNALED(run->wait_status))
        tell_of_signal(run, run->replay ? "the replay" : arguments[0]);
    return exit_status(run);
}

/* Returns 0 unless it is from 1 to `limit`. */
static unsigned read_number(const char *text, unsigned limit)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return !*end && number <= limit ? (unsigned)number : 0;
}

static bool read_byte(const char *text, uint8_t *byte)
{
    char *end;
    unsigned long number = strtoul(text, &end, strpbrk(text, "xX") ? 16 : 10);
    *byte = (uint8_t)number;
    return end != text && !*end && number <= UINT8_MAX;
}

/* Returns 0 unless it is above that. */
static double read_seconds(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    return !*end && seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS ? seconds : 0;
}

/* NULL if the options go together. */
static const char *find_misuse(const struct run *run, const struct server_options *options,
                               bool has_program)
{
    if (!run->capture.path && (run->capture.kernel || run->capture.launch))
        return "--kernel and --launch go with --capture";
    if (run->json.path && run->replay && file_is_same(run->json.path, run->replay))
        return "--report-json would overwrite the capture";
    if (run->replay && has_program)
        return "--replay takes no program";
    if (run->replay && options->raises)
        return "--raise needs a program to raise in";
    if (run->replay && (run->capture.path || options->dump_folder))
        return "--replay cannot go with --capture or --dump-dir; a capture is a ZIP archive, with "
               "the dumps in it";
    return run->replay || has_program ? NULL : "name a program to run";
}

static int parse_and_run(struct run *run, int argc, char **argv)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'},
        {"dump-dir", required_argument, NULL, 'o'},
        {"jobs", required_argument, NULL, 'j'},
        {"repeatable", no_argument, NULL, 'R'},
        {"check-races", no_argument, NULL, 'r'},
        {"check-nan", no_argument, NULL, 'n'},
        {"all-configs", no_argument, NULL, 'A'},
        {"raise", no_argument, NULL, 'x'},
        {"timeout", required_argument, NULL, 't'},
        {"capture", required_argument, NULL, 'c'},
        {"kernel", required_argument, NULL, 'k'},
        {"launch", required_argument, NULL, 'l'},
        {"replay", required_argument, NULL, 'p'},
        {"suppress", required_argument, NULL, 's'},
        {"print-suppressions", no_argument, NULL, 'P'},
        {"no-default-suppressions", no_argument, NULL, 'N'},
        {"report-json", required_argument, NULL, 'J'},
        {"fill-memory", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct server_options options = {0};
    struct error error;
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
            run->supervisor.jobs = read_number(optarg, MAX_JOBS);
            if (!run->supervisor.jobs)
                return command_complain("--jobs takes a number from 1 to %d", MAX_JOBS);
            break;
        case 'R':
            repeatable = true;
            break;
        case 'r':
            run->supervisor.checks.finds_races = options.checks_races = true;
            break;
        case 'n':
            run->supervisor.checks.finds_nans = options.adds_line_tables = true;
            break;
        case 'f':
            if (!read_byte(optarg, &options.fill))
                return command_complain("--fill-memory takes a number from 0 to 255, or to 0xff");
            run->supervisor.checks.fill = options.fill;
            break;
        case 'x':
            options.raises = true;
            break;
        case 't':
            run->supervisor.timeout_seconds = read_seconds(optarg);
            if (run->supervisor.timeout_seconds == 0)
                return command_complain("--timeout takes a number of seconds above 0");
            options.adds_line_tables = true;
            break;
        case 'A':
            options.checks_all_configs = true;
            break;
        case 'c':
            run->capture.path = optarg;
            break;
        case 'k':
            run->capture.kernel = optarg;
            break;
        case 'l':
            run->capture.launch = read_number(optarg, UINT32_MAX);
            if (!run->capture.launch)
                return command_complain("--launch takes a number, counted from 1");
            break;
        case 'p':
            run->replay = optarg;
            break;
        case 's':
            if (!suppressions_read(&run->suppressions, optarg, &error))
                return command_complain("%s", error.message);
            break;
        case 'P':
            run->supervisor.checks.reporter.prints_suppressions = true;
            break;
        case 'N':
            run->omits_default_suppressions = true;
            break;
        case 'J':
            run->json.path = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_FINE;
        default:
            return command_hint_help(argv[0]);
        }
    }
    const char *misuse = find_misuse(run, &options, optind < argc);
    if (misuse)
        return command_refuse(argv[0], "%s", misuse);
    if (repeatable || run->replay)
        run->supervisor.jobs = 1;
    options.is_lockstep = repeatable || options.raises || run->capture.path;
    return run_program(run, &options, argv + optind);
}

int command_run(int argc, char **argv)
{
    struct run run = {.supervisor.wake = note_end_of_launch};
    int status = parse_and_run(&run, argc, argv);
    reporter_deinit(&run.supervisor.checks.reporter);
    suppressions_deinit(&run.suppressions);
    run_json_deinit(&run.json);
    return status;
}
