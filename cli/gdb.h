/* The parts of "igcdbg gdb". */
#ifndef CLI_GDB_H
#define CLI_GDB_H

#include "cli/inspect.h"
#include "debugger/remote/options.h"

/* Its command line, split into our options, the program, and the rest for GDB. */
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

/* In the exchange folder: the GDB commands that load the kernels of --dump. */
#define GDB_DUMP_COMMANDS ".load"

/* The kernels of a dump, as symbol files for a GDB that runs no program. A zeroed one, with
 * `inspection.search` filled in, is ready. */
struct gdb_dump {
    struct inspection inspection;
    ARRAY(struct dumped_kernel) kernels;
    struct arena arena;
};

/* Writes the files into the stub's exchange folder, and gives the stub the kernels. False after a
 * complaint. */
bool gdb_dump_load(struct gdb_dump *dump, struct stub_options *stub);
void gdb_dump_deinit(struct gdb_dump *dump);

#endif
