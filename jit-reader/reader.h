/* What the files of the plugin share. */
#ifndef JIT_READER_READER_H
#define JIT_READER_READER_H

#include <gdb/jit-reader.h>
#include <stdbool.h>
#include <stdint.h>

/* Turns a raw IGC ELF or a zebin into GDB's functions, nested scopes and lines. A kernel is taken
 * to be at the address of its section; those that have none follow each other from 0. A damaged one
 * is reported and left out. Any other object is declined, an ELF that was repaired for stock GDB
 * too, and GDB then reads it itself. */
enum gdb_status symbols_read(struct gdb_reader_funcs *self, struct gdb_symbol_callbacks *gdb,
                             void *memory, long size);

/* Unwinds GPU frames: those that the stub presents to stock GDB as host-frame.h describes, and
 * gdb-oneapi's. Declines host frames, and in stock GDB a kernel's own, which the repaired ELF marks
 * as the outermost. */
enum gdb_status unwind_frame(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb);
struct gdb_frame_id unwind_frame_id(struct gdb_reader_funcs *self,
                                    struct gdb_unwind_callbacks *gdb);

/* Whether `read` is known to read a process on the host: it finds the code of the last host frame
 * that was offered. */
bool unwind_is_in_host(gdb_target_read *read);
/* Whether the memory that `read` reaches is that of a process which GDB traces. Unlike that test,
 * it works before GDB has offered any frame. */
bool native_is_target(gdb_target_read *read);

/* Unwinds a frame of gdb-oneapi's GPU inferior, from registers and machine code alone. `ip` is
 * register 0. Declines the frames of other 32-bit machines, those that it cannot make sure of, and
 * those of kernels whose debug information was swapped, which says more. Otherwise it sets the
 * caller's registers, and `identity` to a number that no other frame of the thread has. */
bool unwind_gpu_frame(struct gdb_unwind_callbacks *gdb, uint32_t ip, uint64_t *identity);

#endif
