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
    ARRAY(const char *) suppression_files;
    bool optimized, unrepaired, finds_nans, omits_default_suppressions, help;
    /* What GDB's own options say. */
    bool speaks_mi, has_other_interpreter, is_batch;
    const char *working_folder;
    /* NULL if none was named. */
    const char *program;
    /* What followed the program after --args. */
    char **program_arguments;
    /* GDB's own options, in their order. A command's "-ex" and a file's "-x" are spelt so, and
     * their values are at these positions. */
    ARRAY(const char *) options;
    ARRAY(size_t) commands, command_files;
    /* If not NULL, a FIFO that GDB opens when it has run the commands of its options. */
    const char *input_gate;
};

/* The result points into argv and the arena. */
bool gdb_arguments_parse(int argc, char **argv, struct arena *arena, struct gdb_arguments *parsed,
                         struct error *error);

/* Puts the commands among GDB's options through a router (jit-reader/prompt/routes.h). Copies of
 * files go into `folder`, whose name for a shell is `plain_folder`. */
void gdb_input_route_options(struct gdb_arguments *arguments, const char *folder,
                             const char *plain_folder, struct arena *arena);
/* As child_start, for a GDB whose standard input is routed too. `router` gets the process that does
 * it, which the caller must end, or 0. */
pid_t gdb_input_start(const struct gdb_arguments *arguments, const char *const *words,
                      pid_t *router, struct error *error);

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
