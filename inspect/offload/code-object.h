/* An AMD code object or an NVIDIA cubin, as the parts in which two builds of it can differ. */
#ifndef INSPECT_OFFLOAD_CODE_OBJECT_H
#define INSPECT_OFFLOAD_CODE_OBJECT_H

#include "igc-dump/elf-file.h"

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

/* Sizes are in bytes: private ones for a work item, local ones for a work group. NVIDIA calls those
 * the stack and shared memory. */
enum kernel_figure {
    KERNEL_WAVEFRONT,
    KERNEL_REGISTERS, /* NVIDIA's; the next five are AMD's */
    KERNEL_SCALAR_REGISTERS,
    KERNEL_VECTOR_REGISTERS,
    KERNEL_ACCUMULATORS,
    KERNEL_SCALAR_SPILLS, /* in registers, like the next */
    KERNEL_VECTOR_SPILLS,
    KERNEL_PRIVATE_SIZE,
    KERNEL_LOCAL_SIZE,
    KERNEL_ARGUMENTS_SIZE,
    KERNEL_GROUP_LIMIT, /* work items */
    KERNEL_FIGURE_COUNT
};

struct kernel_record {
    const char *symbol;                   /* of its code */
    int64_t figures[KERNEL_FIGURE_COUNT]; /* -1 for one that the file does not give */
};

enum part_kind {
    PART_KERNEL,
    PART_FUNCTION,
    PART_DATA, /* a variable, or under a section's name what no symbol covers there */
};

struct code_part {
    enum part_kind kind;
    const char *symbol;                 /* without the suffix that makes it unique to one compile */
    const struct kernel_record *kernel; /* null for the other kinds */
    int64_t size;                       /* -1 if there is no symbol to say */
    /* Where a disassembler finds it. The section is null if there is no symbol to say. */
    const char *section;
    uint64_t address;
    size_t symbol_index; /* in a cubin */
    uint64_t digest;     /* of its bytes */
    /* The same with each distance to another part replaced by that part's name, so that it stays
     * when parts move. */
    uint64_t symbolic_digest;
    uint64_t descriptor_digest; /* of an AMD kernel's launch settings, such as its rounding mode */
};

struct code_origin {
    const char *file;
    uint32_t line;
    const struct code_origin *call; /* where it is inlined; only nvdisasm tells */
};

enum vendor {
    VENDOR_AMD,
    VENDOR_NVIDIA,
    VENDOR_COUNT
};

struct code_object {
    enum vendor vendor;
    const char *target; /* "sm_90a" or "amdgcn-amd-amdhsa--gfx906"; null before AMD's version 4 */
    uint32_t processor; /* the number in the ELF header */
    bool has_lines;
    ARRAY(struct code_part) parts; /* of AMD's the kernels come first, in the note's order */
};

/* Both fill a zeroed `object` with records in `arena`, which do not point into the bytes. Errors do
 * not name the file. */
bool amd_object_parse(struct file_span file, struct arena *arena, struct code_object *object,
                      struct error *error);
bool cubin_parse(struct file_span file, struct arena *arena, struct code_object *object,
                 struct error *error);

#endif
