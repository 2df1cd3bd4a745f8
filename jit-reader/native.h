/* Tells a process of this machine from a GPU before GDB has offered any frame of it. */
#ifndef JIT_READER_NATIVE_H
#define JIT_READER_NATIVE_H

#include <gdb/jit-reader.h>
#include <stdbool.h>

/* Whether the memory that `read` reaches is that of a process which GDB traces. */
bool native_is_target(gdb_target_read *read);

#endif
