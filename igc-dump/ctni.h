/* The two formats that start with "CTNI": patch tokens and debug data. */
#ifndef IGC_DUMP_CTNI_H
#define IGC_DUMP_CTNI_H

#include "base/cursor.h"
#include "igc-dump/binary.h"

struct ctni_debug_kernel {
    const char *name;
    uint32_t name_size, second_size;
    struct binary_part elf;
};

struct ctni_debug_data {
    uint32_t version, size, core_family, stepping, pointer_size, kernel_count;
    ARRAY(struct ctni_debug_kernel) kernels;
};

/* Each reads from the cursor's offset to its size, and appends to the kernels. After an error those
 * before the damage are there. */
bool ctni_parse_patch_tokens(struct cursor file, struct arena *arena, struct binary *binary,
                             struct error *error);
bool ctni_parse_debug_data(struct cursor file, struct arena *arena, struct ctni_debug_data *data,
                           struct error *error);

#endif
