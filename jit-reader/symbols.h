/* Turns a raw IGC ELF into GDB's functions, nested scopes and lines. */
#ifndef JIT_READER_SYMBOLS_H
#define JIT_READER_SYMBOLS_H

#include <gdb/jit-reader.h>

/* The code is taken to be at the address of its section. Any other object is declined, a repaired
 * ELF too, and GDB then reads it itself. */
enum gdb_status symbols_read(struct gdb_reader_funcs *self, struct gdb_symbol_callbacks *gdb,
                             void *memory, long size);

#endif
