/* Changes to SPIR-V before IGC sees it, other than traps. */
#ifndef DRIVER_COMPILER_SPIRV_PATCH_H
#define DRIVER_COMPILER_SPIRV_PATCH_H

#include "igc-dump/spirv.h"

/* Gives a specialisation constant its value. Returns false if there is none of that id. */
bool spirv_specialize(struct buffer *module, uint32_t id, uint64_t value);

/* Appends to `repaired` a module that means the same, without three things that IGC 1.0.12504
 * cannot compile. It crashes on a pointer to one component of a built-in vector, so the whole
 * vector is loaded. It rejects an atomic operation on a pointer of another type, and miscompiles a
 * pointer in a struct's member of another type, so those get a cast. */
void spirv_repair(const struct buffer *module, struct buffer *repaired);

#endif
