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

/* From one of a kernel's own files; null also for those of its functions. */
const char *kernel_name_in(const struct dump_file *file, enum dump_kind kind, struct arena *arena);

/* From an ELF file's sections, or else from `name_elf`. */
const char *kernel_name_in_elf(const struct dump_file *file,
                               const char *(*name_elf)(const struct elf_file *, struct arena *),
                               struct arena *arena);

/* IGC of 2021 gives vISA only so much of a name, while the IR and the binary have all of it. */
#define KERNEL_NAME_CUT 240
bool kernel_name_is_cut_from(const char *cut, const char *whole);

ARRAY_STRUCT(kernel_names, const char *);

/* All the kernels that the IR or the SPIR-V of the variant's module defines. */
void kernel_names_of_module(const struct dump_variant *variant, struct arena *arena,
                            struct kernel_names *names);

#endif
