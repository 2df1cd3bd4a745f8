/* Location expressions in the operations that Intel's GDB evaluates. */
#ifndef DWARF_WRITE_ONEAPI_LOCATIONS_H
#define DWARF_WRITE_ONEAPI_LOCATIONS_H

#include "dwarf/write/oneapi-frames.h"
#include "dwarf/write/op-writer.h"

/* Fills the empty `expression` for the location's range from `begin` on, and returns how far it
 * holds. It stays empty where the variable cannot be shown. `conversion` is null unless the
 * location has a stored type. */
uint32_t oneapi_write_location(const struct oneapi_frames *frames, struct buffer *expression,
                               const struct model_location *location, uint64_t size,
                               const struct conversion *conversion, uint32_t begin);

#endif
