/* Kernels' names, from as little of their files as it takes. A damaged file just gives none: it is
 * reported by whatever reads all of it. */
#ifndef IGC_DUMP_KERNEL_NAME_H
#define IGC_DUMP_KERNEL_NAME_H

#include "igc-dump/dump-variant.h"

/* From the variant's own files, in `arena`; null if none has it. `name_elf`, which may be null, is
 * asked last. */
const char *kernel_name_read(const struct dump_variant *variant,
                             const char *(*name_elf)(const struct elf_file *, struct arena *),
                             struct arena *arena);

ARRAY_STRUCT(kernel_names, const char *);

/* All the kernels that the IR or the SPIR-V of the variant's module defines. */
void kernel_names_of_module(const struct dump_variant *variant, struct arena *arena,
                            struct kernel_names *names);

#endif
