/* What a GDB can take. */
#ifndef JIT_READER_GDB_TRAITS_H
#define JIT_READER_GDB_TRAITS_H

#include <stdbool.h>

struct gdb_traits {
    /* A reader's line table makes GDB 14, GDB 15 and gdb-oneapi abort. */
    bool takes_line_tables;
    /* It is gdb-oneapi, whatever it calls itself. */
    bool knows_intel_gpus;
};

/* Starts `program`, which is looked for in PATH, and asks it. Both are false without an answer. */
struct gdb_traits gdb_traits_of(const char *program);

#endif
