/* Files and types, copied from the IR's metadata into the model when a stage first needs them. */
#ifndef DWARF_REBUILD_TYPES_H
#define DWARF_REBUILD_TYPES_H

#include "dwarf/rebuild/context.h"

/* Null unless the node is a DIFile. */
const struct model_file *file_of(struct rebuild *rebuild, uint32_t node);
/* Null for void, and for what cannot be read. */
const struct model_type *type_of(struct rebuild *rebuild, uint32_t node);
/* The base type that Numba would call `float32` or `uint8`. */
const struct model_type *number_type(struct rebuild *rebuild, uint8_t encoding, uint64_t size);
/* A number, a pointer or an enumeration. Accepts null. */
bool is_scalar(const struct model_type *type);
/* Whether the same bits mean the same in both. Either may be null. */
bool types_agree(const struct model_type *left, const struct model_type *right);

#endif
