/* igcdbg test: runs scripts of GDB commands, several at once, and reports them in order. */
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/script/tap.h"

enum {
    JOB_LIMIT = 256,
    LONGEST_WAIT_MILLISECONDS = 200
};

static const char help[] =
    "Usage: igcdbg test [OPTIONS] FILE...\n"
    "Run scripts of GDB commands on the emulated GPU, and report them as TAP.\n\n"
    "  -j, --jobs N       run N scripts at once (default: one for each core)\n"
    "  --timeout SECONDS  for each script (default: the script's own, or 300)\n"
    "  --update           rewrite the expectations that fail, from what GDB printed\n"
    "  --device NAME      the GPU to emulate\n"
    "  --check-nan        stop where a NaN or infinity that reaches memory is made\n"
    "  --gdb PROGRAM      the GDB to start\n"
    "  -h, --help         show this help\n\n"
    "A script runs in its own folder, and looks like this:\n"
    "  program: python sum.py\n"
    "  (gdb) break sum.py:8 if left == 3\n"
    "  (gdb) run\n"
    "  ... kernel_sum (left=3, right=1) at sum.py:8\n"
    "  (gdb) continue\n"
    "  !...Breakpoint...\n\n"
    "Each line under a command must be printed by it, in that order; '...' is any text, and a\n"
    "line after '!' must not be printed.\n\n"
    "Example:\n"
    "  igcdbg test samples/*.test\n";

struct job {
    struct script script;
    struct script_run run;
    bool has_started;
    /* Why it could not be read or started, or NULL. */
    const char *trouble;
};

struct suite {
    struct script_run_options options;
    unsigned job_limit;
    bool updates;
    char **paths;
    struct job *jobs;
    size_t count, started, reported;
    int status;
    struct arena arena;
};

static volatile sig_atomic_t ending_signal;

static void note_signal(int signal_number)
{
    ending_signal = signal_number;
}

static void start_job(struct suite *suite)
{
    struct job *job = &suite->jobs[suite->started];
    struct error error;
    job->run.descriptor = -1;
    job->has_started = script_read(&job->script, suite->paths[suite->started++], &error) &&
                       script_run_start(&job->run, &job->script, &suite->options, &error);
    if (!job->has_started)
        job->trouble = arena_strdup(&suite->arena, error.message);
}

static void release_job(struct job *job)
{
    script_run_deinit(&job->run);
    script_deinit(&job->script);
}

static void report_job(struct suite *suite)
{
    const char *path = suite->paths[suite->reported];
    struct job *job = &suite->jobs[suite->reported++];
    struct error error;
    bool passed = job->has_started && tap_run_passed(&job->run), updated = false;
    if (job->has_started && !passed && suite->updates && tap_run_is_complete(&job->run) &&
        !(updated = script_update(&job->run, &error)))
        job->trouble = error.message;
    tap_print_result(suite->reported, path, passed || updated, updated ? "updated" : NULL);
    if (job->has_started && !passed)
        tap_explain(&job->run);
    if (job->trouble)
        tap_print_comment("%s", job->trouble);
    fflush(stdout);
    if (job->trouble)
        suite->status = command_complain("%s", job->trouble);
    else if (!passed && !updated && suite->status == EXIT_FINE)
        suite->status = EXIT_FINDING;
    release_job(job);
}

static bool is_running(const struct job *job)
{
    return job->has_started && job->run.descriptor >= 0;
}

static void advance(struct suite *suite)
{
    struct pollfd running[JOB_LIMIT];
    nfds_t count = 0;
    for (size_t i = suite->reported; i < suite->count && count < suite->job_limit; i++) {
        if (i == suite->started)
            start_job(suite);
        if (is_running(&suite->jobs[i]))
            running[count++] = (struct pollfd){suite->jobs[i].run.descriptor, POLLIN, 0};
    }
    if (count)
        poll(running, count, LONGEST_WAIT_MILLISECONDS);
    for (size_t i = suite->reported; i < suite->started; i++)
        if (is_running(&suite->jobs[i]))
            script_run_advance(&suite->jobs[i].run);
    while (suite->reported < suite->started && !is_running(&suite->jobs[suite->reported]))
        report_job(suite);
}

static int run_suite(struct suite *suite)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    suite->jobs = arena_alloc(&suite->arena, suite->count, sizeof *suite->jobs);
    if (suite->arena.failed)
        return command_complain("out of memory");
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    printf("TAP version 13\n1..%zu\n", suite->count);
    fflush(stdout);
    while (suite->reported < suite->count && !ending_signal)
        advance(suite);
    while (suite->reported < suite->started)
        release_job(&suite->jobs[suite->reported++]);
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
    return suite->status;
}

static void pass_on(struct suite *suite, const char *option, const char *value)
{
    /* Scripts run in their own folders, so a path must not depend on this one. */
    char *here = strchr(value, '/') && value[0] != '/' ? get_current_dir_name() : NULL;
    ARRAY_APPEND(
        &suite->arena, &suite->options.arguments,
        arena_printf(&suite->arena, "%s=%s%s%s", option, here ? here : "", here ? "/" : "", value));
    free(here);
}

static void suite_deinit(struct suite *suite)
{
    arena_deinit(&suite->arena);
}

int command_test(int argc, char **argv)
{
    static const struct option known[] = {
        {"jobs", required_argument, NULL, 'j'}, {"timeout", required_argument, NULL, 't'},
        {"update", no_argument, NULL, 'u'},     {"device", required_argument, NULL, 'd'},
        {"check-nan", no_argument, NULL, 'n'},  {"gdb", required_argument, NULL, 'g'},
        {"help", no_argument, NULL, 'h'},       {0},
    };
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    SCOPED(suite) suite = {.job_limit = cores < 1 ? 1 : cores > JOB_LIMIT ? JOB_LIMIT : cores};
    for (int option; (option = getopt_long(argc, argv, "j:h", known, NULL)) != -1;) {
        switch (option) {
        case 'j':
            if (!script_parse_seconds(optarg, &suite.job_limit) || suite.job_limit > JOB_LIMIT)
                return command_refuse(argv[0], "--jobs must be 1 to %d", JOB_LIMIT);
            break;
        case 't':
            if (!script_parse_seconds(optarg, &suite.options.timeout))
                return command_refuse(argv[0], "'%s' is not a time-out in seconds", optarg);
            break;
        case 'u':
            suite.updates = true;
            break;
        case 'd':
        case 'g':
            pass_on(&suite, option == 'd' ? "--device" : "--gdb", optarg);
            break;
        case 'n':
            ARRAY_APPEND(&suite.arena, &suite.options.arguments, "--check-nan");
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_FINE;
        default:
            return command_hint_help(argv[0]);
        }
    }
    suite.paths = argv + optind;
    suite.count = (size_t)(argc - optind);
    return suite.count ? run_suite(&suite) : command_refuse(argv[0], "name a script to run");
}
