/* Finds the dump of a kernel that a GPU's driver has loaded. */
#ifndef JIT_READER_SWAP_MATCH_H
#define JIT_READER_SWAP_MATCH_H

#include "igc-dump/dump-tree.h"

/* `code` is a section of `module`, the ELF image that the driver made. The dump has the kernel's
 * name, its code and, if the image has one, its line table, all but for what the driver relocated.
 * Of several it is the newest. Null if there is none. */
const struct dump_variant *match_kernel(const struct dump_tree *tree, const struct elf_file *module,
                                        const struct elf_section *code);

#endif
