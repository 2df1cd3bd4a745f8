/* The symbol files that GDB gets through its JIT interface: a repaired ELF for each kernel.
 *
 * A change is made by updating the descriptor and stopping the host thread in the hook, where GDB
 * keeps a breakpoint. Each stop carries one change. */
#ifndef DEBUGGER_GDB_SYMBOLS_H
#define DEBUGGER_GDB_SYMBOLS_H

#include "base/array.h"
#include "debugger/gdb/breakpoints.h"
#include "debugger/gdb/host-program.h"
#include "dwarf/model/model.h"
#include "runtime/launch.h"

struct symbol_file {
    uint64_t kernel_id;
    /* NULL once the kernel is unloaded. */
    const struct emu_program *program;
    struct model *model;
    /* A JIT entry, then the ELF. */
    struct buffer image;
    uint64_t address;
    uint64_t code_address, code_size;
    enum {
        SYMBOLS_NEW,
        SYMBOLS_KNOWN,
        SYMBOLS_WITHDRAWN
    } state;
};

/* A zeroed struct is empty. */
struct symbols {
    ARRAY(struct symbol_file) files;
    uint64_t bytes_placed;
    struct jit_descriptor descriptor;
};

void symbols_deinit(struct symbols *symbols);

/* The kernel's model, which is loaded on first use and lives as long as the kernel. If its debug
 * information is malformed, the model has only the kernel's name and `warning` says why; otherwise
 * `warning` is empty. NULL if memory ran out. */
const struct model *symbols_load(struct symbols *symbols, const struct loaded_kernel *kernel,
                                 struct error *warning);
void symbols_unload(struct symbols *symbols, uint64_t kernel_id);

/* Puts the next change in the descriptor. False if GDB is up to date. */
bool symbols_announce(struct symbols *symbols, const struct breakpoints *breakpoints);

/* The image that holds `address`, or NULL. */
const struct symbol_file *symbols_find(const struct symbols *symbols, uint64_t address);

#endif
