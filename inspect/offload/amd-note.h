/* The MessagePack note in which an AMD code object, from version 3 on, describes its kernels. */
#ifndef INSPECT_OFFLOAD_AMD_NOTE_H
#define INSPECT_OFFLOAD_AMD_NOTE_H

#include "inspect/offload/code-object.h"

struct amd_note {
    const char *target; /* such as "amdgcn-amd-amdhsa--gfx906"; null before version 4 */
    ARRAY(struct kernel_record) kernels;
};

/* Adds to `note`, with records in `arena`. `offset` is where the bytes are in their file; errors
 * give an offset but not the file. */
bool amd_note_parse(const void *bytes, size_t size, size_t offset, struct arena *arena,
                    struct amd_note *note, struct error *error);

#endif
