/* Which kernel a compile unit describes. IGC writes one unit for each kernel, and a zebin with
 * several kernels has them side by side, each starting at address 0. */
#ifndef DWARF_READ_KERNEL_UNIT_H
#define DWARF_READ_KERNEL_UNIT_H

#include "igc-dump/dump-variant.h"

/* As dump_read_elf for a variant's DUMP_ELF, leaving only that kernel's unit in .debug_info. */
bool kernel_unit_read(const struct dump_variant *variant, struct elf_file *elf,
                      struct error *error);

/* The same for a file that is already read and relocated. Errors do not name it. */
bool kernel_unit_select(struct elf_file *elf, const char *kernel, struct error *error);

/* The name that an ELF file's DWARF gives its kernel, in `arena`; null if it gives none. */
const char *kernel_unit_name(const struct elf_file *elf, struct arena *arena);

#endif
