/* Turns a raw IGC ELF or a zebin into GDB's functions, nested scopes and lines. */
#ifndef JIT_READER_SYMBOLS_H
#define JIT_READER_SYMBOLS_H

#include <gdb/jit-reader.h>

/* A kernel is taken to be at the address of its section; those that have none follow each other
 * from 0. A damaged one is reported and left out. Any other object is declined, an ELF that was
 * repaired for stock GDB too, and GDB then reads it itself. */
enum gdb_status symbols_read(struct gdb_reader_funcs *self, struct gdb_symbol_callbacks *gdb,
                             void *memory, long size);

#endif
