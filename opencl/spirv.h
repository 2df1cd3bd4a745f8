/* The little that the device reads and changes in SPIR-V before IGC sees it.
 *
 * A module is 32-bit words: a header of five, whose fourth is above every id, and then
 * instructions. The first word of each has its length in the high half and its opcode in the low.
 */
#ifndef OPENCL_SPIRV_H
#define OPENCL_SPIRV_H

#include "base/buffer.h"

/* Whether it has SPIR-V's header, and instructions that end where it does. The other functions take
 * only modules that pass. */
bool spirv_is_module(const struct buffer *module);
bool spirv_has_debug_info(const struct buffer *module);
/* Gives a specialisation constant its value. Returns false if there is none of that id. */
bool spirv_specialize(struct buffer *module, uint32_t id, uint64_t value);

/* Appends to `repaired` a module that means the same, without two things that IGC 1.0.12504 cannot
 * compile. It crashes on a pointer to one component of a built-in vector, so the whole vector is
 * loaded. It rejects an atomic operation on a pointer of another type, so that gets a cast. */
void spirv_repair(const struct buffer *module, struct buffer *repaired);

#endif
