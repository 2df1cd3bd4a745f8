/* Unwinds the frames of gdb-oneapi's GPU inferior, from registers and machine code alone. */
#ifndef JIT_READER_UNWIND_GPU_H
#define JIT_READER_UNWIND_GPU_H

#include <gdb/jit-reader.h>
#include <stdbool.h>
#include <stdint.h>

/* `ip` is register 0. Declines the frames of other 32-bit machines, those that it cannot make sure
 * of, and those of kernels whose debug information was swapped, which says more. Otherwise it sets
 * the caller's registers, and `identity` to a number that no other frame of the thread has. */
bool unwind_gpu_frame(struct gdb_unwind_callbacks *gdb, uint32_t ip, uint64_t *identity);

#endif
