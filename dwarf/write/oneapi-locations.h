/* Location expressions in the operations that Intel's GDB evaluates. */
#ifndef DWARF_WRITE_ONEAPI_LOCATIONS_H
#define DWARF_WRITE_ONEAPI_LOCATIONS_H

#include "dwarf/write/host-dwarf.h"
#include "dwarf/write/oneapi-frames.h"

/* As write_location in struct repair_dialect. */
uint32_t oneapi_write_location(const struct oneapi_frames *frames, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin);

#endif
