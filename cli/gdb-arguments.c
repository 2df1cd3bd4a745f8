#include "cli/gdb.h"

#include <getopt.h>

#include "base/text.h"

enum {
    OPERAND = 1,
    OPTION_DEVICE = 256,
    OPTION_GDB,
    OPTION_OPTIMIZED,
    OPTION_DUMP_FOLDER,
    OPTION_UNREPAIRED,
    OPTION_DUMP,
    OPTION_KERNEL,
    OPTION_SOURCE,
    OPTION_REPLAY,
    OPTION_CHECK_NAN,
    OPTION_SUPPRESS,
    OPTION_NO_DEFAULT_SUPPRESSIONS,
    OPTION_HELP,
    OPTION_ARGS,
    OPTION_PROGRAM,
    OPTION_UNSUPPORTED,
    OPTION_INTERPRETER,
    OPTION_COMMAND,
    OPTION_COMMAND_FILE,
    OPTION_WORKING_FOLDER,
    OPTION_FOR_GDB,
};

/* GDB's options are here only if they take a value, which could be mistaken for the program, or
 * if they would be read as short for one that is here. Unknown ones are passed on as they are. */
static const struct option options[] = {
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"gdb", required_argument, NULL, OPTION_GDB},
    {"optimized", no_argument, NULL, OPTION_OPTIMIZED},
    {"dump-dir", required_argument, NULL, OPTION_DUMP_FOLDER},
    {"unrepaired", no_argument, NULL, OPTION_UNREPAIRED},
    {"dump", required_argument, NULL, OPTION_DUMP},
    {"kernel", required_argument, NULL, OPTION_KERNEL},
    {"source", required_argument, NULL, OPTION_SOURCE},
    {"replay", required_argument, NULL, OPTION_REPLAY},
    {"check-nan", no_argument, NULL, OPTION_CHECK_NAN},
    {"suppress", required_argument, NULL, OPTION_SUPPRESS},
    {"no-default-suppressions", no_argument, NULL, OPTION_NO_DEFAULT_SUPPRESSIONS},
    {"n", no_argument, NULL, OPTION_FOR_GDB},
    {"help", no_argument, NULL, OPTION_HELP},
    {"args", no_argument, NULL, OPTION_ARGS},
    {"e", required_argument, NULL, OPTION_PROGRAM},
    {"exec", required_argument, NULL, OPTION_PROGRAM},
    {"se", required_argument, NULL, OPTION_PROGRAM},
    {"c", required_argument, NULL, OPTION_UNSUPPORTED},
    {"core", required_argument, NULL, OPTION_UNSUPPORTED},
    {"p", required_argument, NULL, OPTION_UNSUPPORTED},
    {"pid", required_argument, NULL, OPTION_UNSUPPORTED},
    {"s", required_argument, NULL, OPTION_UNSUPPORTED},
    {"symbols", required_argument, NULL, OPTION_UNSUPPORTED},
    {"i", required_argument, NULL, OPTION_INTERPRETER},
    {"interpreter", required_argument, NULL, OPTION_INTERPRETER},
    {"ui", required_argument, NULL, OPTION_INTERPRETER},
    {"ex", required_argument, NULL, OPTION_COMMAND},
    {"eval-command", required_argument, NULL, OPTION_COMMAND},
    {"x", required_argument, NULL, OPTION_COMMAND_FILE},
    {"command", required_argument, NULL, OPTION_COMMAND_FILE},
    {"cd", required_argument, NULL, OPTION_WORKING_FOLDER},
#define FOR_GDB(name)                                                                              \
    {                                                                                              \
        name, required_argument, NULL, OPTION_FOR_GDB                                              \
    }
    FOR_GDB("annotate"),
    FOR_GDB("b"),
    FOR_GDB("baud"),
    FOR_GDB("d"),
    FOR_GDB("D"),
    FOR_GDB("data-directory"),
    FOR_GDB("directory"),
    FOR_GDB("early-init-command"),
    FOR_GDB("early-init-eval-command"),
    FOR_GDB("eiex"),
    FOR_GDB("eix"),
    FOR_GDB("iex"),
    FOR_GDB("init-command"),
    FOR_GDB("init-eval-command"),
    FOR_GDB("ix"),
    FOR_GDB("l"),
    FOR_GDB("t"),
    FOR_GDB("tty"),
    {0},
};

static bool name_program(struct gdb_arguments *parsed, const char *word, struct error *error)
{
    if (parsed->program)
        return error_set(error,
                         "'%s' follows the program; to give it arguments, write --args %s %s", word,
                         parsed->program, word);
    parsed->program = word;
    return true;
}

static bool keep_for_gdb(struct gdb_arguments *parsed, int option, char **words, int count,
                         struct arena *arena)
{
    if (option == OPTION_COMMAND || option == OPTION_COMMAND_FILE) {
        ARRAY_APPEND(arena, &parsed->options, option == OPTION_COMMAND ? "-ex" : "-x");
        if (option == OPTION_COMMAND)
            ARRAY_APPEND(arena, &parsed->commands, parsed->options.count);
        else
            ARRAY_APPEND(arena, &parsed->command_files, parsed->options.count);
        ARRAY_APPEND(arena, &parsed->options, optarg);
        return !arena->failed;
    }
    if (option == OPTION_INTERPRETER) {
        parsed->speaks_mi = text_starts_with(optarg, "mi");
        parsed->has_other_interpreter = strcmp(optarg, "console") != 0;
    } else if (option == OPTION_WORKING_FOLDER) {
        parsed->working_folder = optarg;
    }
    parsed->is_batch |= count && text_starts_with(*words + strspn(*words, "-"), "batch");
    for (int i = 0; i < count; i++)
        ARRAY_APPEND(arena, &parsed->options, words[i]);
    return !arena->failed;
}

bool gdb_arguments_parse(int argc, char **argv, struct arena *arena, struct gdb_arguments *parsed,
                         struct error *error)
{
    opterr = 0;
    int first = optind, option;
    for (; (option = getopt_long_only(argc, argv, "-:", options, NULL)) != -1; first = optind) {
        if (option == OPTION_ARGS)
            break;
        switch (option) {
        case OPTION_DEVICE:
            parsed->device = optarg;
            break;
        case OPTION_GDB:
            parsed->gdb = optarg;
            break;
        case OPTION_OPTIMIZED:
            parsed->optimized = true;
            break;
        case OPTION_DUMP_FOLDER:
            parsed->dump_folder = optarg;
            break;
        case OPTION_UNREPAIRED:
            parsed->unrepaired = true;
            break;
        case OPTION_DUMP:
            parsed->dump = optarg;
            break;
        case OPTION_KERNEL:
            parsed->kernel = optarg;
            break;
        case OPTION_SOURCE:
            parsed->source_folder = optarg;
            break;
        case OPTION_REPLAY:
            parsed->replay = optarg;
            break;
        case OPTION_CHECK_NAN:
            parsed->finds_nans = true;
            break;
        case OPTION_SUPPRESS:
            if (!ARRAY_APPEND(arena, &parsed->suppression_files, optarg))
                return error_no_memory(error);
            break;
        case OPTION_NO_DEFAULT_SUPPRESSIONS:
            parsed->omits_default_suppressions = true;
            break;
        case OPTION_HELP:
            parsed->help = true;
            break;
        case OPERAND:
        case OPTION_PROGRAM:
            if (!name_program(parsed, optarg, error))
                return false;
            break;
        case ':':
            return error_set(error, "%s needs a value", argv[first]);
        case OPTION_UNSUPPORTED:
            return error_set(error, "%s cannot be used: igcdbg has to start the program itself",
                             argv[first]);
        default:
            if (!keep_for_gdb(parsed, option, argv + first, optind - first, arena))
                return error_no_memory(error);
        }
    }
    /* After --args or --, the rest is the program with its arguments. */
    parsed->program_arguments = argv + (optind < argc ? optind + 1 : argc);
    return optind == argc || name_program(parsed, argv[optind], error);
}
