/* C++ names, through libiberty. */
#ifndef IGC_DUMP_DEMANGLE_H
#define IGC_DUMP_DEMANGLE_H

#include "base/arena.h"

/* A short symbol can stand for a name of any length; this is where the demangler is stopped. */
#define DEMANGLED_LIMIT 16384

/* Null if it is no C++ name, or is too long. A SYCL kernel's symbol, which is that of a type's
 * name, gives the type. */
char *demangle(struct arena *arena, const char *symbol, bool with_parameters);

#endif
