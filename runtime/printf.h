/* The buffer in which a kernel's printf leaves its arguments. launch_output makes text of them.
 *
 * Its first 32-bit word is the offset of the free space, which each call advances atomically. A
 * call's record is the address of the format, and for each argument a word for its type, a word for
 * the number of elements if it is a vector, and the elements, padded to four bytes each. */
#ifndef RUNTIME_PRINTF_H
#define RUNTIME_PRINTF_H

#include "runtime/launch.h"

#define PRINTF_BUFFER_ADDRESS (RUNTIME_DATA_BASE + (UINT64_C(1) << 32))

/* Does nothing for a kernel that does not print. */
bool printf_map_buffer(struct launch *launch, struct error *error);

#endif
