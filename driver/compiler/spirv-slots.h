/* A struct that a function takes or returns by value lies in its caller's memory, and its address
 * in a register that may be lost. In the default build it gets a slot like any other variable. */
#ifndef DRIVER_COMPILER_SPIRV_SLOTS_H
#define DRIVER_COMPILER_SPIRV_SLOTS_H

#include "base/buffer.h"

/* Appends the changed module to `out`. False, with nothing appended, if there is no such struct. */
bool spirv_slots_add(const struct buffer *module, struct buffer *out);

#endif
