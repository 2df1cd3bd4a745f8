#include "config.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/replay.h"

#ifdef HAVE_EMULATOR
#define WITH_EMULATOR(function) function
#else
#define WITH_EMULATOR(function) NULL
#endif

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"list", "list the kernels in a dump or a binary", command_list},
    {"scopes", "show a kernel's functions as a tree", command_scopes},
    {"vars", "show variables, and where they live", command_vars},
    {"where", "name the function and line at an offset in the code", command_where},
    {"disasm", "show machine code under its source lines", command_disasm},
    {"dbg", "print every field of a .dbg file", command_dbg},
    {"doctor", "say what debug information is missing, and how to get it", command_doctor},
    {"repair", "write a kernel's rebuilt debug information as an ELF file", command_repair},
    {"diff", "compare two builds, by kernel and by source line", command_diff},
    {"export", "print kernels' source and assembly as JSON Lines", command_export},
    {"view", "write one HTML page of a dump, or of two", command_view},
    {"gdb", "debug a program's kernels in GDB, on the emulated GPU", WITH_EMULATOR(command_gdb)},
    {"dap", "debug them in an editor, as its debug adapter", WITH_EMULATOR(command_dap)},
    {"run", "run a program on the emulated GPU", WITH_EMULATOR(command_run)},
    {"crosscheck", "find the first value in which two builds of a kernel part",
     WITH_EMULATOR(command_crosscheck)},
    {"test", "run scripted breakpoint tests", WITH_EMULATOR(command_test)},
};

static void print_help(FILE *stream)
{
    fputs("Usage: igcdbg COMMAND [ARGUMENTS]\n"
          "Debug Intel GPU kernels written in Python, with no GPU.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'igcdbg COMMAND --help' gives a command's options and examples.\n"
          "Exit status: 0 fine, 1 a finding, 2 bad usage or input.\n",
          stream);
}

static int run_command(const struct command *command, int argc, char **argv)
{
    if (!command->run)
        return command_complain("'%s' needs the emulator, which configure left out of this build",
                                command->name);
    char title[32];
    snprintf(title, sizeof title, "igcdbg %s", command->name);
    argv[0] = title;
    return command->run(argc, argv);
}

int main(int argc, char **argv)
{
    /* The debugged program shares standard error, so each message is written in one piece. */
    setvbuf(stderr, NULL, _IOLBF, 0);
#ifdef HAVE_EMULATOR
    if (argc > 0 && replay_is_player(argv[0]))
        return replay_play(argv[0]);
#endif
    if (argc < 2) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return EXIT_FINE;
    }
    if (strcmp(name, "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_FINE;
    }
    /* An editor starts what it takes for GDB with this option first. */
    int skipped = !text_starts_with(name, "--interpreter");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(skipped ? name : "gdb", commands[i].name) == 0)
            return run_command(&commands[i], argc - skipped, argv + skipped);
    return command_refuse("igcdbg", "'%s' is not a command", name);
}
