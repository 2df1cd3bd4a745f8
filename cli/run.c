/* igcdbg run and igcdbg crosscheck: run a program with the emulated GPU as its only device. */
#include "cli/run.h"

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

/* How long the program has to end by itself after SIGTERM or SIGHUP. */
#define GRACE_SECONDS 2
/* The driver stops a launch when the program gets a signal. This is for a program that blocks or
 * ignores it, and for its other processes. */
#define INTERRUPT_GRACE_MS 1000

/* Signals, and the end of a long launch, come to the main loop through a pipe. */
static int notices[2];
/* A signal is in the pipe, and the main loop is busy with a comparison. */
static volatile sig_atomic_t is_signalled;

static bool has_signal(void)
{
    return is_signalled;
}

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
    is_signalled = true;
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

/* Returns false when the program's time to end is up. */
static bool pass_on_signals(struct run *run)
{
    is_signalled = false;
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
        if (event.kind == SERVER_KERNEL_UNLOADED && supervisor->crosscheck)
            crosscheck_forget_kernel(supervisor->crosscheck, event.kernel_id);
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

static void finish_capture(struct run *run, struct recorder *recorder)
{
    struct error error;
    size_t count;
    if (!recorder_finish(recorder, &count, &error))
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

/* Under `crosscheck` the recorder is given only the launch that differs. */
static bool prepare_recorder(struct run *run, struct recorder **recorder, struct error *error)
{
    const struct recorder_options whole = {.path = run->capture.path};
    if (run->capture.path &&
        !(*recorder = recorder_create(run->compares ? &whole : &run->capture, error)))
        return false;
    *(run->compares ? &run->crosscheck.recorder : &run->supervisor.recorder) = *recorder;
    return true;
}

static bool prepare_crosscheck(struct run *run, struct server_options *options, struct arena *arena,
                               struct error *error)
{
    static char traps[] = "IGCDBG_TRAPS=0";
    static char *const untouched[] = {traps, NULL};
    options->environment = untouched;
    options->adds_line_tables = true;
    struct crosscheck_options *own = &run->crosscheck;
    own->choice = run->capture;
    own->replay = run->replay;
    own->checks = &run->supervisor.checks;
    own->jobs = run->supervisor.jobs;
    own->timeout_seconds = run->supervisor.timeout_seconds;
    own->is_cancelled = has_signal;
    own->compiler = command_find_plugin("igcdbg-compile", arena, error);
    return own->compiler && (run->supervisor.crosscheck = crosscheck_create(own, error));
}

static int run_program(struct run *run, struct server_options *options, char **arguments)
{
    struct error error;
    struct replay replay = {0};
    struct recorder *recorder = NULL;
    SCOPED(arena) arena = {0};
    options->device_library = command_find_plugin(SERVER_DEVICE_LIBRARY, &arena, &error);
    bool ok =
        options->device_library && prepare_reports(run, options, &error) && catch_signals(&error) &&
        prepare_recorder(run, &recorder, &error) &&
        (!run->compares || prepare_crosscheck(run, options, &arena, &error)) &&
        (!run->replay || replay_open(&replay, run->replay, &options->device, &error)) &&
        (run->server = server_start(options, run->replay ? replay.arguments : arguments, &error)) &&
        serve_program(run, &error);
    supervisor_stop(&run->supervisor);
    run->kernel_failed |= run->supervisor.has_cancelled;
    run->kernel_failed |= run->server && server_end_deliveries(run->server, run->wait_status == 0);
    server_destroy(run->server);
    run->kernel_failed |= reporter_finish(&run->supervisor.checks.reporter);
    struct crosscheck *crosscheck = run->supervisor.crosscheck;
    if (ok && crosscheck && !crosscheck_finish(crosscheck) && run->wait_status == 0)
        run->wait_status = W_EXITCODE(EXIT_TROUBLE, 0);
    if (ok && recorder && (!crosscheck || crosscheck_has_captured(crosscheck)))
        finish_capture(run, recorder);
    crosscheck_destroy(crosscheck);
    recorder_destroy(recorder);
    replay_close(&replay);
    if (!ok)
        return command_complain("%s", error.message);
    if (run->json.path)
        finish_json(run);
    if (WIFSIGNALED(run->wait_status))
        tell_of_signal(run, run->replay ? "the replay" : arguments[0]);
    return exit_status(run);
}

static int parse_and_run(bool compares, int argc, char **argv)
{
    struct run run = {.supervisor.wake = note_end_of_launch,
                      .compares = compares,
                      .crosscheck.tolerance = TOLERANCE_BY_TYPE};
    struct server_options options = {0};
    int status = run_parse(&run, &options, argc, argv);
    if (status == RUN_GOES_ON)
        status = run_program(&run, &options, argv + optind);
    reporter_deinit(&run.supervisor.checks.reporter);
    suppressions_deinit(&run.suppressions);
    run_json_deinit(&run.json);
    return status;
}

int command_run(int argc, char **argv)
{
    return parse_and_run(false, argc, argv);
}

int command_crosscheck(int argc, char **argv)
{
    return parse_and_run(true, argc, argv);
}
