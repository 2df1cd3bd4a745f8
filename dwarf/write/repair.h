/* Writes a kernel model as a symbol file. */
#ifndef DWARF_WRITE_REPAIR_H
#define DWARF_WRITE_REPAIR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "dwarf/model/model.h"

struct conversion;

/* What differs in a file for a debugger that knows the GPU, and so its lanes and local memory. */
struct repair_dialect {
    uint16_t machine;
    const char *producer;
    const uint8_t *code; /* may be null */
    const void *context;
    /* Fills the empty `expression` for the location's range from `begin` on, and returns how far
     * it holds. It stays empty where the variable cannot be shown. `conversion` is null unless
     * the location has a stored type. */
    uint32_t (*write_location)(const void *context, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin);
    void (*write_frames)(const void *context, uint64_t load_address, struct buffer *section);
};

struct repair_options {
    uint64_t load_address;                /* where GDB is to see offset 0 of the kernel's code */
    const struct repair_dialect *dialect; /* null for stock GDB */
};

/* Fills the empty buffer `elf` with a linked ELF: a symbol for each function, and DWARF. For
 * stock GDB it is x86-64's and standard, and its locations use the registers of host-frame.h. The
 * caller frees `elf`, also on failure. */
bool repair_write(const struct model *model, const struct repair_options *options,
                  struct buffer *elf, struct error *error);

#endif
