/* Unwinds GPU frames: those that the stub presents to stock GDB as host-frame.h describes, and
 * gdb-oneapi's. */
#ifndef JIT_READER_UNWIND_H
#define JIT_READER_UNWIND_H

#include <gdb/jit-reader.h>
#include <stdbool.h>

/* Declines host frames, and in stock GDB a kernel's own, which the repaired ELF marks as the
 * outermost. */
enum gdb_status unwind_frame(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb);
struct gdb_frame_id unwind_frame_id(struct gdb_reader_funcs *self,
                                    struct gdb_unwind_callbacks *gdb);

/* Whether `read` is known to read a process on the host: it finds the code of the last host frame
 * that was offered. */
bool unwind_is_in_host(gdb_target_read *read);

#endif
