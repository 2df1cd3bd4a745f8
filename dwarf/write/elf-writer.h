/* Writes a linked ELF file that is meant for a debugger, not for running. */
#ifndef DWARF_WRITE_ELF_WRITER_H
#define DWARF_WRITE_ELF_WRITER_H

#include "base/buffer.h"

struct elf_output_section {
    const char *name;
    uint64_t flags; /* SHF_*; with SHF_ALLOC it is at `address` and gets a segment */
    uint64_t address;
    const void *bytes; /* null for memory whose contents only the target has */
    size_t size;
};

struct elf_output_symbol {
    const char *name;
    size_t section; /* an index into the sections given */
    uint64_t address, size;
};

struct elf_output {
    const struct elf_output_section *sections;
    size_t section_count;
    /* All are global. One in an executable section is a function, any other an object. */
    const struct elf_output_symbol *symbols;
    size_t symbol_count;
    uint16_t machine; /* 0 for x86-64 */
};

/* Fills the empty buffer `elf`, whose `failed` tells whether memory ran out. */
void elf_write(const struct elf_output *output, struct buffer *elf);

#endif
