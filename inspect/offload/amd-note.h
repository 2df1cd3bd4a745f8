/* The MessagePack note in which an AMD code object, from version 3 on, describes its kernels. */
#ifndef INSPECT_OFFLOAD_AMD_NOTE_H
#define INSPECT_OFFLOAD_AMD_NOTE_H

#include <stdint.h>

#include "base/array.h"

/* Sizes are in bytes: private ones for a work item, local ones for a work group. */
enum amd_figure {
    AMD_WAVEFRONT,
    AMD_SCALAR_REGISTERS,
    AMD_VECTOR_REGISTERS,
    AMD_ACCUMULATORS,
    AMD_SCALAR_SPILLS, /* in registers, like the next */
    AMD_VECTOR_SPILLS,
    AMD_PRIVATE_SIZE,
    AMD_LOCAL_SIZE,
    AMD_ARGUMENTS_SIZE,
    AMD_GROUP_LIMIT, /* work items */
    AMD_FIGURE_COUNT
};

struct amd_kernel {
    const char *symbol;                /* of its code */
    int64_t figures[AMD_FIGURE_COUNT]; /* -1 for one that the note does not give */
};

struct amd_note {
    const char *target; /* such as "amdgcn-amd-amdhsa--gfx906"; null before version 4 */
    ARRAY(struct amd_kernel) kernels;
};

/* Adds to `note`, with records in `arena`. `offset` is where the bytes are in their file; errors
 * give an offset but not the file. */
bool amd_note_parse(const void *bytes, size_t size, size_t offset, struct arena *arena,
                    struct amd_note *note, struct error *error);

#endif
