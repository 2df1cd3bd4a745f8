/* Writes a kernel model as a symbol file for Intel's GDB, gdb-oneapi. */
#ifndef DWARF_WRITE_ONEAPI_REPAIR_H
#define DWARF_WRITE_ONEAPI_REPAIR_H

#include "dwarf/model/model.h"
#include "igc-dump/dump-variant.h"

struct oneapi_repair_options {
    /* What the model was loaded from; null if the kernel has no dump. */
    const struct dump_variant *variant;
    /* As much machine code as the model says; null to read it from the variant. */
    const uint8_t *code;
    uint64_t load_address;
    /* How far from a thread's scratch the emulator serves its registers as the launch left them.
     * 0 for a GPU, where only what oneapi-payload.h finds of them can be shown. */
    uint64_t entry_offset;
};

/* Fills the empty buffer `elf` with a linked ELF for the intelgt machine. The caller frees `elf`,
 * also on failure. */
bool oneapi_repair_write(const struct model *model, const struct oneapi_repair_options *options,
                         struct buffer *elf, struct error *error);

#endif
