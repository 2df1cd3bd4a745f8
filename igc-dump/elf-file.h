/* An ELF file as plain records: sections, symbols and relocations, checked once at load. */
#ifndef IGC_DUMP_ELF_FILE_H
#define IGC_DUMP_ELF_FILE_H

#include <stdint.h>

#include "base/array.h"

struct elf_symbol {
    const char *name;
    uint64_t value, size;
    /* An index into the file's sections, or one of ELF's special values. */
    uint32_t section;
    uint8_t type;
};

struct elf_relocation {
    uint64_t offset;
    uint32_t type;
    const struct elf_symbol *symbol;
    /* Without an explicit addend, the bytes in place hold it. */
    bool has_addend;
    int64_t addend;
};

struct elf_section {
    const char *name;
    uint32_t type;
    uint64_t address, file_offset;
    /* The file's own copy, which may be patched. NULL for a section that has no bytes. */
    uint8_t *data;
    size_t size;
    ARRAY(struct elf_relocation) relocations;
};

struct elf_file {
    uint16_t type, machine;
    ARRAY(struct elf_section) sections;
    ARRAY(struct elf_symbol) symbols;
    struct arena arena;
};

/* Keeps no reference to `bytes`. Errors do not name the file: the caller adds that. */
struct elf_file *elf_file_parse(const void *bytes, size_t size, struct error *error);
void elf_file_destroy(struct elf_file *file);

/* The first section of that name, or NULL. */
struct elf_section *elf_file_section(const struct elf_file *file, const char *name);

#endif
