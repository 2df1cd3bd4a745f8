/* A Python kernel from a notebook's cell names a source file that does not exist. */
#ifndef DRIVER_COMPILER_SPIRV_CELLS_H
#define DRIVER_COMPILER_SPIRV_CELLS_H

#include "driver/compiler/kept-text.h"

/* Appends the module to `out`, with the path of a kept copy wherever its debug information names a
 * cell whose text the interpreter has. */
void spirv_cells_resolve(const struct buffer *module, const struct keeper *keeper,
                         struct buffer *out);

#endif
