/* Writes a kernel model as a symbol file. */
#ifndef DWARF_WRITE_REPAIR_H
#define DWARF_WRITE_REPAIR_H

#include "dwarf/model/model.h"
#include "igc-dump/shared-code.h"

/* Fills the empty buffer `elf` with a linked ELF for stock GDB: a symbol for each function, and
 * standard DWARF for x86-64, whose locations use the registers of host-frame.h. `load_address` is
 * where GDB is to see offset 0 of the code. The caller frees `elf`, also on failure. */
bool repair_write(const struct model *model, uint64_t load_address, struct buffer *elf,
                  struct error *error);

struct oneapi_repair_options {
    /* What the model was loaded from; null if the kernel has no dump. */
    const struct dump_variant *variant;
    /* The same for shared functions that follow the kernel in the model, if any do. */
    struct shared_code shared;
    /* As much machine code as the model says; null to read it from the variant. */
    const uint8_t *code;
    uint64_t load_address;
    /* How far from a thread's scratch the emulator serves its registers as the launch left them.
     * 0 for a GPU, where only what struct oneapi_payload finds of them can be shown. */
    uint64_t entry_offset;
};

/* The same for Intel's GDB, gdb-oneapi, and its intelgt machine. */
bool oneapi_repair_write(const struct model *model, const struct oneapi_repair_options *options,
                         struct buffer *elf, struct error *error);

#endif
