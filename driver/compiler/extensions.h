/* The OpenCL extensions that depend on the GPU and its compiler: matrix products, bfloat16, 2-D
 * blocks, and split and named barriers. */
#ifndef DRIVER_COMPILER_EXTENSIONS_H
#define DRIVER_COMPILER_EXTENSIONS_H

#include "base/buffer.h"
#include "isa/gpu.h"

#define EXTENSIONS_LIMIT 8

/* Stores the names of those that programs can use, and returns how many. */
size_t extensions_list(const struct gpu *gpu, const char *names[EXTENSIONS_LIMIT]);
bool extensions_include(const struct gpu *gpu, const char *name);
/* Appends the internal options without which IGC 1 does not declare their functions. */
void extensions_define(const struct gpu *gpu, struct buffer *options);

#endif
