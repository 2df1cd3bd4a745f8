/* The one reader of ELF files: header, sections, symbols, relocations and notes as plain records.
 * Errors do not name the file: the caller adds that. */
#ifndef IGC_DUMP_ELF_FILE_H
#define IGC_DUMP_ELF_FILE_H

#include "base/array.h"
#include "base/cursor.h"

enum {
    ELF_MACHINE_GEN = 182,
    ELF_MACHINE_ZEBIN = 205,
};

/* What the first 20 bytes say. */
struct elf_identity {
    uint16_t type, machine;
    uint8_t abi_version;
};

struct elf_symbol {
    const char *name; /* empty if `is_name_corrupt` */
    uint64_t value, size;
    /* An index into the file's sections, or one of ELF's special values. */
    uint32_t section;
    uint8_t type;
    bool is_name_corrupt;
    uint8_t other;
};

struct elf_relocation {
    uint64_t offset;
    uint32_t type;
    const struct elf_symbol *symbol;
    /* Bytes that it fills: 8, or 4 with one half of the address; 0 if the type is not known. */
    uint8_t width;
    bool is_high_half;
    /* Without an explicit addend, the bytes in place may hold it. */
    bool has_addend;
    int64_t addend;
};

struct elf_section {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, file_offset;
    /* NULL for a section that has no bytes. It may be patched, unless the file is a view. */
    uint8_t *data;
    size_t size;
    ARRAY(struct elf_relocation) relocations;
};

struct elf_note {
    uint32_t type;
    struct cursor name, contents;
};

struct elf_file {
    uint16_t type, machine;
    uint32_t flags;
    ARRAY(struct elf_section) sections;
    ARRAY(struct elf_symbol) symbols;
    struct arena arena;
    /* Private. */
    struct Elf *handle;
    bool is_view;
    size_t size, offset, table_offset;
};

/* All zeros for anything but an ELF file, which is taken to be little-endian. */
struct elf_identity elf_identify(const void *bytes, size_t size);

/* Both fill a zeroed `file`, which needs its deinit after a failure too.
 *
 * The first reads and checks sections, symbols and relocations, from a copy of the bytes. */
bool elf_file_parse(struct elf_file *file, const void *bytes, size_t size, struct error *error);
/* The second reads only the section table, in place: a host library can be gigabytes, nearly all of
 * which is never touched. The bytes must outlive `file`. Errors count from `offset`, where the
 * bytes are in their container. After one, `file` has the sections before the damage. */
bool elf_file_view(struct elf_file *file, const void *bytes, size_t size, size_t offset,
                   struct error *error);
void elf_file_deinit(struct elf_file *file);

/* Appends the entries of one of the file's symbol tables to `symbols`. */
bool elf_file_read_symbols(struct elf_file *file, const struct elf_section *table,
                           struct error *error);
/* Fails unless the file has a section with that index. */
bool elf_file_check_index(const struct elf_file *file, size_t index, struct error *error);
/* False if the file has no segment. */
bool elf_file_first_segment(const struct elf_file *file, uint64_t *address);

/* The first section of that name, or NULL. */
struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
/* Its bytes; none if it is missing. */
struct cursor elf_file_contents(const struct elf_file *file, const char *name);

/* Steps over one note of a note section. False at the end, and with `notes` failed if it is cut. */
bool elf_next_note(struct cursor *notes, struct elf_note *note);

/* Stores `address` plus the addend in `bytes`, a section's `size` bytes or a copy of them. Without
 * an explicit addend, `adds_in_place` says whether they hold one. False if it is outside them. */
bool elf_relocate(const struct elf_relocation *relocation, uint64_t address, bool adds_in_place,
                  uint8_t *bytes, size_t size);

#endif
