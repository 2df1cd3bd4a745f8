/* Splits the command line of "igcdbg gdb" into our options, the program, and the rest for GDB. */
#ifndef CLI_GDB_ARGUMENTS_H
#define CLI_GDB_ARGUMENTS_H

#include "base/array.h"

struct gdb_arguments {
    const char *device, *gdb, *dump_folder, *replay;
    /* What --dump is to load. */
    const char *dump, *kernel, *source_folder;
    bool optimized, unrepaired, speaks_mi, help;
    /* NULL if none was named. */
    const char *program;
    /* What followed the program after --args. */
    char **program_arguments;
    /* GDB's own options, in their order. */
    ARRAY(const char *) options;
};

/* The result points into argv and the arena. */
bool gdb_arguments_parse(int argc, char **argv, struct arena *arena, struct gdb_arguments *parsed,
                         struct error *error);

#endif
