/* Changes to SPIR-V before IGC sees it, other than traps. */
#ifndef DRIVER_COMPILER_SPIRV_PATCH_H
#define DRIVER_COMPILER_SPIRV_PATCH_H

#include "igc-dump/spirv.h"

/* Gives a specialisation constant its value. Returns false if there is none of that id. */
bool spirv_specialize(struct buffer *module, uint32_t id, uint64_t value);
/* Bytes in the value of that constant; 0 if there is none. */
size_t spirv_specialization_size(const struct buffer *module, uint32_t id);

/* Appends the module without the places of its variables. Its lines and scopes stay. */
void spirv_drop_variables(const struct buffer *module, struct buffer *out);

/* Appends to `repaired` a module that means the same, without what IGC cannot compile.
 * docs/device.md lists the repairs. */
void spirv_repair(const struct buffer *module, struct buffer *repaired);
/* Whether IGC gets it wrong under -cl-opt-disable, unless it is repaired. */
bool spirv_needs_optimiser(const struct buffer *module);

#endif
