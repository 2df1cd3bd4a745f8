/* An AMD code object, as the parts in which two builds of it can differ. */
#ifndef INSPECT_OFFLOAD_AMD_OBJECT_H
#define INSPECT_OFFLOAD_AMD_OBJECT_H

#include "igc-dump/elf-file.h"
#include "inspect/offload/amd-note.h"

/* A part of a file that is in memory. */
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

enum amd_part_kind {
    AMD_PART_KERNEL,
    AMD_PART_FUNCTION,
    AMD_PART_DATA, /* a variable, or under a section's name what no symbol covers there */
};

struct amd_part {
    enum amd_part_kind kind;
    const char *symbol;              /* without the suffix that makes it unique to one compile */
    const struct amd_kernel *kernel; /* null for the other kinds */
    int64_t size;                    /* -1 if there is no symbol to say */
    uint64_t digest;                 /* of its bytes */
    /* The same with each distance to another part replaced by that part's name, so that it stays
     * when parts move. */
    uint64_t symbolic_digest;
    uint64_t descriptor_digest; /* of a kernel's launch settings, such as its rounding mode */
};

struct amd_object {
    struct amd_note note;
    uint32_t processor;           /* the number in the ELF header */
    ARRAY(struct amd_part) parts; /* the kernels first, in the note's order */
};

/* Fills a zeroed `object` with records in `arena`. Errors give an offset but not the file. */
bool amd_object_parse(struct file_span file, struct arena *arena, struct amd_object *object,
                      struct error *error);

#endif
