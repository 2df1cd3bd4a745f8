/* Writes a kernel model as a symbol file. */
#ifndef DWARF_WRITE_REPAIR_H
#define DWARF_WRITE_REPAIR_H

#include "base/buffer.h"
#include "dwarf/model/model.h"

struct repair_options {
    uint64_t load_address; /* where GDB is to see offset 0 of the kernel's code */
    /* For gdb-oneapi, which knows the GPU's lanes and memories; both are null for stock GDB. */
    const struct oneapi_frames *oneapi;
    const uint8_t *code; /* may be null */
};

/* Fills the empty buffer `elf` with a linked ELF: a symbol for each function, and DWARF. For
 * stock GDB it is x86-64's and standard, and its locations use the registers of host-frame.h. The
 * caller frees `elf`, also on failure. */
bool repair_write(const struct model *model, const struct repair_options *options,
                  struct buffer *elf, struct error *error);

#endif
