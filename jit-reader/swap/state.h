/* What igcdbg-swap.gdb tells of the session: the output of a few of GDB's own commands. */
#ifndef JIT_READER_SWAP_STATE_H
#define JIT_READER_SWAP_STATE_H

#include <stdint.h>
#include <stdio.h>

#include "base/array.h"

/* The regular expression of our catchpoints, by which they are known again. */
#define MODULE_PATTERN "in-memory@"

/* An entry of the library list whose ELF image is in the target's memory. */
struct module {
    uint64_t image_begin, image_end;
    /* Where it is loaded. */
    uint64_t begin, end;
    /* GDB has read IGC's debug information. */
    bool is_read;
};

/* One place of an enabled breakpoint. */
struct breakpoint_place {
    unsigned number;
    uint64_t address;
};

/* A zeroed struct is empty. */
struct gdb_state {
    unsigned inferior;
    bool repairs_on_load;
    ARRAY(struct module) modules;
    /* GDB has read a library that is a file. */
    bool has_read_files;
    /* The paths of the inferior's symbol files. */
    ARRAY(const char *) symbol_files;
    ARRAY(struct breakpoint_place) places;
    /* Our catchpoints' numbers, or 0. */
    unsigned load_catchpoint, unload_catchpoint;
    /* The user has a catchpoint for every load. */
    bool user_catches_loads;
    struct arena arena;
};

/* Lines that it does not know are passed over. False if memory ran out. */
bool gdb_state_read(struct gdb_state *state, FILE *stream);

#endif
