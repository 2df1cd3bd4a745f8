/* Where IGC leaves a function's result depends on how it calls the function, and no dump says. So
 * in the default build of "igcdbg gdb", each function of OpenCL C stores it in a variable first. */
#ifndef DRIVER_COMPILER_SPIRV_RESULTS_H
#define DRIVER_COMPILER_SPIRV_RESULTS_H

#include "base/buffer.h"

/* Appends the module, in which those functions have the variable `__return__`. If there are none,
 * returns false and appends nothing. */
bool spirv_results_add(const struct buffer *module, struct buffer *out);

#endif
