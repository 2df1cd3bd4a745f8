/* Finds dumps for a program that comes as a binary: from clGetProgramInfo a moment ago, or from a
 * library's own cache in a later run. The binary is always what runs. Dumps are matched to a kernel
 * by its machine code, so those of another build do no harm. */
#ifndef DRIVER_COMPILER_BINARIES_H
#define DRIVER_COMPILER_BINARIES_H

#include "driver/compiler/compiler.h"

/* Notes how a zebin was made, as it is handed to the program. `options` and `dump_folder` may be
 * NULL. */
void binaries_remember(const struct buffer *zebin, const struct code *input, const char *options,
                       const char *dump_folder);

/* The folder with the zebin's dumps, in `arena`; or NULL. It may run the compiler. */
const char *binaries_find_dumps(const struct buffer *zebin, struct arena *arena);
/* For a program that is unloaded. Its dumps stay if the user keeps them, or if its binary has been
 * handed out and so may come back. */
void binaries_release_dumps(const struct buffer *zebin, const char *dump_folder);

#endif
