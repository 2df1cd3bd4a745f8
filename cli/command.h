/* What the commands share. Each is one file with one function, listed in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/error.h"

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
int command_gdb(int argc, char **argv);
int command_run(int argc, char **argv);
int command_test(int argc, char **argv);

/* Prints "igcdbg: " and the text on standard error, and returns EXIT_TROUBLE. */
int command_complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* Says where the help is, after bad usage, and returns EXIT_TROUBLE. */
int command_hint_help(const char *command);

/* The path of a file that is installed with igcdbg. The caller frees it. */
char *command_find_plugin(const char *name, struct error *error);

#endif
