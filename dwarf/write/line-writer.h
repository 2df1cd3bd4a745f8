/* Writes a model's line table as DWARF 4. */
#ifndef DWARF_WRITE_LINE_WRITER_H
#define DWARF_WRITE_LINE_WRITER_H

#include "base/buffer.h"
#include "dwarf/model/model.h"

/* Fills the empty buffer with .debug_line. Files keep their numbers in the model. */
void line_table_write(const struct model *model, uint64_t load_address, struct buffer *section);

#endif
