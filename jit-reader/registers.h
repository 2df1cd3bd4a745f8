/* The registers of the frame that GDB offers, and of its caller, by their DWARF numbers. */
#ifndef JIT_READER_REGISTERS_H
#define JIT_READER_REGISTERS_H

#include <gdb/jit-reader.h>
#include <stdbool.h>
#include <stddef.h>

/* Asking for a register that the target lacks aborts GDB. Register 0 always exists. Returns the
 * register's size; 0, with nothing stored, if it has no value or is larger than `capacity`. */
size_t register_get(struct gdb_unwind_callbacks *gdb, int number, void *bytes, size_t capacity);

/* `size` must be the register's. False if memory ran out. */
bool register_set(struct gdb_unwind_callbacks *gdb, int number, const void *bytes, size_t size);

/* Whether the target has the register; false if that cannot be found out. If it has, the caller's
 * is set to zero. */
bool register_exists(struct gdb_unwind_callbacks *gdb, int number);

#endif
