/* The two formats that start with "CTNI": patch tokens and debug data. Only binary.c uses this. */
#ifndef IGC_DUMP_CTNI_H
#define IGC_DUMP_CTNI_H

#include "base/cursor.h"
#include "igc-dump/binary.h"

/* Each reads from the cursor's offset to its size, and appends to the binary's kernels. */
bool ctni_parse_patch_tokens(struct cursor file, struct arena *arena, struct binary *binary,
                             struct error *error);
/* A kernel that is there already, from index `first` on, gains its DWARF. */
bool ctni_parse_debug_data(struct cursor file, struct arena *arena, struct binary *binary,
                           size_t first, struct error *error);

#endif
