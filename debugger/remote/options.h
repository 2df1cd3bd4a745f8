/* What the command line tells a stub. */
#ifndef DEBUGGER_REMOTE_OPTIONS_H
#define DEBUGGER_REMOTE_OPTIONS_H

#include "dwarf/model/model.h"
#include "runtime/server.h"

enum stub_dialect {
    STUB_STOCK,
    STUB_ONEAPI,
    /* Kernels come with IGC's own debug information, as they do on a GPU. */
    STUB_ONEAPI_UNREPAIRED,
};

/* A kernel whose symbols GDB has loaded from a file, and that is never run. */
struct dumped_kernel {
    struct model *model;
    uint64_t address;
    /* For each EMU_CODE_ALIGNMENT bytes, the instruction that begins there, or NULL. */
    const char *const *texts;
};

struct stub_options {
    enum stub_dialect dialect;
    /* GDB has been started for an editor. */
    bool speaks_mi;
    struct server_options server;
    struct suppressions *suppressions;
    bool finds_nans;
    /* What "run" starts, unless GDB names something else; may be NULL. */
    const char *program;
    /* The absolute path of the Python file that the command line names, or NULL. */
    const char *script;
    /* The file that GDB takes for the program: see debugger/gdb/host-program.h. */
    const char *stand_in;
    /* The program starts in that process's folder, so that GDB's "cd" works. */
    int gdb_pid;
    /* A private folder for files that pass to and from GDB: by its own path, which the user may get
     * to see, and by one that needs no quoting. */
    const char *folder, *exchange_folder;
    const struct dumped_kernel *dumped;
    size_t dumped_count;
};

#endif
