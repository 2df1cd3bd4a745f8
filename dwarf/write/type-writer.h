/* Writes a model's types as DWARF entries, each labelled with its index. */
#ifndef DWARF_WRITE_TYPE_WRITER_H
#define DWARF_WRITE_TYPE_WRITER_H

#include "dwarf/model/model.h"
#include "dwarf/write/die-writer.h"

void types_write(struct die_writer *writer, const struct model *model);
/* Adds DW_AT_type to the open entry, unless the type is void. */
void type_write_reference(struct die_writer *writer, const struct model_type *type);

#endif
