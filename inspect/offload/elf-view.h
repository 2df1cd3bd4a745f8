/* The sections of an ELF file, read in place. A host library can be gigabytes, nearly all of which
 * is never looked at. */
#ifndef INSPECT_OFFLOAD_ELF_VIEW_H
#define INSPECT_OFFLOAD_ELF_VIEW_H

#include <gelf.h>

#include "base/error.h"

/* A part of a file that is in memory. */
struct file_span {
    const uint8_t *bytes;
    size_t size;
    size_t offset; /* of the bytes in the file */
};

struct elf_view {
    Elf *elf;
    struct file_span file;
    GElf_Ehdr header;
    size_t section_count, names_section;
};

struct viewed_section {
    const char *name;
    GElf_Shdr header;
    struct file_span contents; /* empty for a section that has no bytes in the file */
};

/* `offset` counts from the start of `whole`, and the part must lie inside it. */
struct file_span file_span_part(struct file_span whole, size_t offset, size_t size);
bool file_span_starts_with(struct file_span span, const char *magic);
/* The machine of a little-endian ELF file; EM_NONE for anything else. */
uint16_t file_span_machine(struct file_span span);

/* Close the view after a failure too. Errors give an offset but not the file. */
bool elf_view_open(struct elf_view *view, struct file_span file, struct error *error);
void elf_view_close(struct elf_view *view);

/* The name lives as long as the view. */
bool elf_view_section(const struct elf_view *view, size_t index, struct viewed_section *section,
                      struct error *error);

#endif
