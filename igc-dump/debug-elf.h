/* The ELF file in which IGC puts one kernel's code and DWARF. */
#ifndef IGC_DUMP_DEBUG_ELF_H
#define IGC_DUMP_DEBUG_ELF_H

#include "igc-dump/elf-file.h"

/* Whether a file with this header could be IGC's. */
bool debug_elf_may_be_from_igc(uint16_t type, uint16_t machine);

/* Whether IGC wrote this file, and put DWARF in it. */
bool debug_elf_is_from_igc(const struct elf_file *file);

/* Whether the section holds the code of a kernel other than the dummy one. */
bool debug_elf_is_code(const struct elf_section *section);

/* The section with the kernel's code; null unless there is exactly one, the dummy kernel aside. */
const struct elf_section *debug_elf_code(const struct elf_file *file);

/* The same in a file that may hold several kernels: the section of the one named. */
const struct elf_section *debug_elf_code_of(const struct elf_file *file, const char *kernel);

/* The name that the code's section gives the kernel; null if it gives none. */
const char *debug_elf_kernel_name(const struct elf_section *code);

/* Applies the relocations of the DWARF sections, once, as if the code were at address 0, and
 * corrects a false version. */
bool debug_elf_relocate(struct elf_file *file, struct error *error);

#endif
