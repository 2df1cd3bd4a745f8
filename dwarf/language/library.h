/* Tells the files of a kernel language's own library from the user's code. Stepping, reports and
 * the rebuilt line table attribute library code to the user's line that called it. */
#ifndef DWARF_LANGUAGE_LIBRARY_H
#define DWARF_LANGUAGE_LIBRARY_H

#include <stdbool.h>

/* Whether the file belongs to Numba, numba-dpex, Triton or the helpers of PyTorch's Triton kernels.
 * `path` is as the compiler recorded it, and need not exist here. Null is no library's. */
bool is_library_file(const char *path);

#endif
