#ifndef DWARF_LANGUAGE_NUMBA_TYPES_H
#define DWARF_LANGUAGE_NUMBA_TYPES_H

#include "dwarf/read/builder.h"

/* Gives the model's integers and bools the encodings that they have in Python. */
void correct_numba_types(struct builder *builder);

#endif
