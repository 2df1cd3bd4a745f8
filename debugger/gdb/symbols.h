/* The symbol files that GDB gets through its JIT interface: a repaired ELF for each kernel.
 *
 * A change is made by updating the descriptor and stopping the host thread in the hook, where GDB
 * keeps a breakpoint. Each stop carries one change.
 *
 * At each change GDB goes through all the files that it has. So beyond a number of them, the oldest
 * is set aside until its kernel is launched again, unless GDB needs it for a breakpoint. */
#ifndef DEBUGGER_GDB_SYMBOLS_H
#define DEBUGGER_GDB_SYMBOLS_H

#include "debugger/core/inferior.h"
#include "debugger/gdb/host-program.h"

struct symbol_file {
    uint64_t kernel_id;
    /* Of its first function. */
    char *name;
    /* A JIT entry, then the ELF. */
    struct buffer image;
    uint64_t address;
    uint64_t code_address, code_size;
    enum symbol_file_state {
        SYMBOLS_NEW,
        SYMBOLS_KNOWN,
        SYMBOLS_SET_ASIDE,
        SYMBOLS_WITHDRAWN
    } state;
    bool has_source;
    /* It is not to be set aside: it has had a breakpoint, or has been needed again. */
    bool is_kept;
};

/* A zeroed struct is empty. */
struct symbols {
    /* In ascending order of their addresses. */
    ARRAY(struct symbol_file) files;
    uint64_t bytes_placed;
    struct jit_descriptor descriptor;
};

void symbols_deinit(struct symbols *symbols);

/* Makes the file of the running kernel, unless it has one. `folder` is that of shown_source, or
 * NULL if GDB is to read the sources themselves. False if memory ran out. */
bool symbols_add(struct symbols *symbols, const struct execution *execution, const char *folder,
                 struct error *error);

/* Puts the next change in the descriptor. False if GDB is up to date. */
bool symbols_announce(struct symbols *symbols, const struct inferior *inferior, bool may_set_aside);

/* The part of an image from `address` on. */
struct span symbols_find(const struct symbols *symbols, uint64_t address);

#endif
