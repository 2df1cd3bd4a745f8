/* The names of the files in a capture. */
#ifndef RUNTIME_CAPTURE_NAMES_H
#define RUNTIME_CAPTURE_NAMES_H

#include "base/arena.h"

/* Why a file of that name might not stay inside the folder that it is unpacked to, as a phrase;
 * NULL if it will. */
const char *capture_name_problem(const char *name);

/* Where the source file with that absolute path is kept. NULL if memory ran out. */
const char *capture_source_name(struct arena *arena, const char *path);

#endif
