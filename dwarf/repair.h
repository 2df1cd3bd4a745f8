/* Writes a kernel model as a symbol file for stock GDB. */
#ifndef DWARF_REPAIR_H
#define DWARF_REPAIR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "dwarf/model.h"

struct repair_options {
    uint64_t load_address; /* where GDB is to see offset 0 of the kernel's code */
};

/* Fills the empty buffer `elf` with a linked x86-64 ELF: a symbol for each function, and standard
 * DWARF whose locations use the registers of host-frame.h. The caller frees `elf`, also on failure.
 */
bool repair_write(const struct model *model, const struct repair_options *options,
                  struct buffer *elf, struct error *error);

#endif
