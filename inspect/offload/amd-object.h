/* An AMD code object, as the parts in which two builds of it can differ. */
#ifndef INSPECT_OFFLOAD_AMD_OBJECT_H
#define INSPECT_OFFLOAD_AMD_OBJECT_H

#include "inspect/offload/amd-note.h"
#include "inspect/offload/file-span.h"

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
