/* What the commands share. Each is one file with one function, listed in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdint.h>

#include "base/arena.h"
#include "base/message.h"

enum exit_status {
    EXIT_FINE = 0,
    /* A difference, a fault or a failed test. */
    EXIT_FINDING = 1,
    /* Bad usage or bad input. */
    EXIT_TROUBLE = 2,
};

/* argv[0] is "igcdbg NAME", which getopt_long puts in its messages. */
int command_list(int argc, char **argv);
int command_scopes(int argc, char **argv);
int command_vars(int argc, char **argv);
int command_where(int argc, char **argv);
int command_disasm(int argc, char **argv);
int command_dbg(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_repair(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_view(int argc, char **argv);
int command_gdb(int argc, char **argv);
int command_dap(int argc, char **argv);
int command_run(int argc, char **argv);
int command_crosscheck(int argc, char **argv);
int command_test(int argc, char **argv);

static inline int command_trouble(void)
{
    return EXIT_TROUBLE;
}

/* Prints "igcdbg: " and the text on standard error, and yields EXIT_TROUBLE. */
#define command_complain(...) (message_print(__VA_ARGS__), command_trouble())
/* Says where the help is, after bad usage, and returns EXIT_TROUBLE. */
int command_hint_help(const char *command);
/* Both, for bad usage. */
#define command_refuse(command, ...) (message_print(__VA_ARGS__), command_hint_help(command))

/* In decimal, or in hex after 0x. False unless all of the text is one number of 64 bits. */
bool command_parse_number(const char *text, uint64_t *number);

/* The path of a file that is installed with igcdbg. */
const char *command_find_plugin(const char *name, struct arena *arena, struct error *error);

#endif
