/* igcdbg gdb --dump: the kernels of a dump, as symbol files for a GDB that runs no program. */
#ifndef CLI_GDB_DUMP_H
#define CLI_GDB_DUMP_H

#include "cli/inspect.h"
#include "debugger/remote/options.h"

/* In the exchange folder: the GDB commands that load them. */
#define GDB_DUMP_COMMANDS ".load"

/* A zeroed one, with `inspection.search` filled in, is ready. */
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
