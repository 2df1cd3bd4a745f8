/* The buffer in which a kernel's printf leaves its arguments. launch_output makes text of them.
 *
 * Its first 32-bit word is the offset of the free space, which each call advances atomically. A
 * call's record is the address of the format, and for each argument a word for its type, a word for
 * the number of elements if it is a vector, and the elements, padded to four bytes each.
 *
 * A failed assertion leaves such a record in a buffer of its own, in which two words come before
 * that offset: the buffer's size, and a flag that the kernel sets. */
#ifndef RUNTIME_PRINTF_H
#define RUNTIME_PRINTF_H

#include "runtime/launch.h"

#define PRINTF_BUFFER_ADDRESS (RUNTIME_DATA_BASE + (UINT64_C(1) << 32))
#define ASSERT_BUFFER_ADDRESS (RUNTIME_DATA_BASE + (UINT64_C(2) << 32))

/* Maps those of the two that the kernel may use. */
bool printf_map_buffers(struct launch *launch, struct error *error);
/* Forgets what the launch has printed so far. */
void printf_discard(const struct launch *launch);

#endif
