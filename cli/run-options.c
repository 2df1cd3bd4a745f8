/* The command line of `igcdbg run` and `igcdbg crosscheck`. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/run.h"

#define MAX_JOBS 1024
#define MAX_TIMEOUT_SECONDS 1e9

static const char common_help[] =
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
    "                  stop a launch that takes longer, and say where its work items are\n";

static const char run_usage[] =
    "Usage: igcdbg run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
    "       igcdbg run [OPTIONS] --replay FILE\n"
    "Run a Triton, numba-dpex, dpnp or OpenCL program on the emulated GPU.\n\n";
static const char run_help[] =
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

static const char crosscheck_usage[] =
    "Usage: igcdbg crosscheck [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
    "       igcdbg crosscheck [OPTIONS] --replay FILE\n"
    "Run each launch as the program built it and as a reference, and show the first value in "
    "which\n"
    "they part. The reference is the unoptimised build, unless one of the first three options is\n"
    "given.\n\n"
    "  --reference-ocloc PATH\n"
    "                  build the reference with that compiler\n"
    "  --reference-device NAME\n"
    "                  build it for that GPU\n"
    "  --reference-options OPTIONS\n"
    "                  build it with those, in place of the program's options for optimisation\n"
    "  --tolerance X   let floats differ by that share, or by no bit if it is 0 (default: 1e-12\n"
    "                  for double, 1e-5 for float, 4e-3 for half, 3e-2 for narrower ones)\n";
static const char crosscheck_help[] =
    "  --capture FILE  store the first launch that differs, cut down to one work-group\n"
    "  --kernel NAME   compare only launches of that kernel\n"
    "  --launch N      compare only the Nth of those, counted from 1\n"
    "  --replay FILE   compare the launches of a capture\n"
    "  -h, --help      show this help\n\n"
    "The exit status is the program's own if it fails, or else 1 if anything was reported.\n\n"
    "Examples:\n"
    "  igcdbg crosscheck --device dg2 --capture bug.zip -- python sum.py\n"
    "  igcdbg crosscheck --reference-device bmg --replay bug.zip\n";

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

static bool read_crosscheck_option(struct crosscheck_options *options, int option,
                                   struct error *error)
{
    SCOPED(arena) arena = {0};
    char *end;
    switch (option) {
    case 'O':
        options->reference.ocloc = optarg;
        const char *path = file_find_program(optarg, &arena);
        return (path && access(path, X_OK) == 0) ||
               error_set(error, "--reference-ocloc: %s is not a program", optarg);
    case 'D':
        options->reference.device = optarg;
        return gpu_find(optarg, error);
    case 'B':
        options->reference.options = optarg;
        return true;
    default:
        options->tolerance = strtod(optarg, &end);
        return (end != optarg && !*end && options->tolerance >= 0 && options->tolerance < 1) ||
               error_set(error, "--tolerance takes a number from 0 to below 1, such as 1e-4");
    }
}

/* NULL if the options go together. */
static const char *find_misuse(const struct run *run, const struct server_options *options,
                               bool has_program)
{
    if (!run->compares && !run->capture.path && (run->capture.kernel || run->capture.launch))
        return "--kernel and --launch go with --capture";
    if (run->json.path && run->replay && file_is_same(run->json.path, run->replay))
        return "--report-json would overwrite the capture";
    if (run->replay && has_program)
        return "--replay takes no program";
    if (run->replay && options->raises)
        return "--raise needs a program to raise in";
    if (run->replay && run->capture.path && file_is_same(run->capture.path, run->replay))
        return "--capture would overwrite the capture that is replayed";
    if (run->replay && ((run->capture.path && !run->compares) || options->dump_folder))
        return "--replay cannot go with --capture or --dump-dir; a capture is a ZIP archive, with "
               "the dumps in it";
    return run->replay || has_program ? NULL : "name a program to run";
}

int run_parse(struct run *run, struct server_options *options, int argc, char **argv)
{
    enum {
        CROSSCHECK_OPTIONS = 4
    };
    static const struct option known[] = {
        {"reference-ocloc", required_argument, NULL, 'O'},
        {"reference-device", required_argument, NULL, 'D'},
        {"reference-options", required_argument, NULL, 'B'},
        {"tolerance", required_argument, NULL, 'T'},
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
    struct error error;
    bool repeatable = false;
    const struct option *own = run->compares ? known : known + CROSSCHECK_OPTIONS;
    for (int option; (option = getopt_long(argc, argv, "+h", own, NULL)) != -1;) {
        switch (option) {
        case 'd':
            options->device = optarg;
            break;
        case 'o':
            options->dump_folder = optarg;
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
            run->supervisor.checks.finds_races = options->checks_races = true;
            break;
        case 'n':
            run->supervisor.checks.finds_nans = options->adds_line_tables = true;
            break;
        case 'f':
            if (!read_byte(optarg, &options->fill))
                return command_complain("--fill-memory takes a number from 0 to 255, or to 0xff");
            run->supervisor.checks.fill = options->fill;
            break;
        case 'x':
            options->raises = true;
            break;
        case 't':
            run->supervisor.timeout_seconds = read_seconds(optarg);
            if (run->supervisor.timeout_seconds == 0)
                return command_complain("--timeout takes a number of seconds above 0");
            options->adds_line_tables = true;
            break;
        case 'A':
            options->checks_all_configs = true;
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
        case 'O':
        case 'D':
        case 'B':
        case 'T':
            if (!read_crosscheck_option(&run->crosscheck, option, &error))
                return command_complain("%s", error.message);
            break;
        case 'h':
            printf("%s%s%s", run->compares ? crosscheck_usage : run_usage, common_help,
                   run->compares ? crosscheck_help : run_help);
            return EXIT_FINE;
        default:
            return command_hint_help(argv[0]);
        }
    }
    const char *misuse = find_misuse(run, options, optind < argc);
    if (misuse)
        return command_refuse(argv[0], "%s", misuse);
    if (repeatable || run->replay)
        run->supervisor.jobs = 1;
    options->is_lockstep = repeatable || options->raises || run->capture.path || run->compares;
    return RUN_GOES_ON;
}
