#ifndef DWARF_LANGUAGE_NUMBA_TYPES_H
#define DWARF_LANGUAGE_NUMBA_TYPES_H

#include "dwarf/read/builder.h"

/* Gives the model's integers and bools the encodings that they have in Python. */
void correct_numba_types(struct builder *builder);

/* The same for one type, if it is an enum's or a time's. */
void correct_numba_number(struct model_type *type);

/* Whether it has a tuple of integers that may be signed or unsigned. */
bool is_vague_numba_type(const struct builder *builder, const struct model_type *type);

#endif
