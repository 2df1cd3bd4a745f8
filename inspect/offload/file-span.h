/* A part of a file that is in memory. */
#ifndef INSPECT_OFFLOAD_FILE_SPAN_H
#define INSPECT_OFFLOAD_FILE_SPAN_H

#include "igc-dump/elf-file.h"

struct file_span {
    const uint8_t *bytes;
    size_t size;
    size_t offset; /* of the bytes in the file */
};

/* `offset` counts from the start of `whole`, and the part must lie inside it. */
static inline struct file_span file_span_part(struct file_span whole, size_t offset, size_t size)
{
    return (struct file_span){whole.bytes + offset, size, whole.offset + offset};
}

/* Of a view of `elf`. Empty for a section that has no bytes in the file. */
static inline struct file_span file_span_of(struct file_span elf, const struct elf_section *section)
{
    return section->data ? file_span_part(elf, section->file_offset, section->size)
                         : file_span_part(elf, 0, 0);
}

#endif
