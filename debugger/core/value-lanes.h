/* Reads for many lanes of a hardware thread at once, which is what makes conditions quick. A set of
 * lanes is a mask, and each lane's number is 1 to 8 bytes, with zeros above. */
#ifndef DEBUGGER_CORE_VALUE_LANES_H
#define DEBUGGER_CORE_VALUE_LANES_H

#include "debugger/core/frame.h"

/* Both give the lanes that could be read. The frame's own lane does not matter. */

/* The bytes at a location, after its first `skip`, and not converted from a `stored_type`. */
uint32_t value_read_lanes(const struct frame *frame, const struct model_location *location,
                          uint64_t skip, unsigned size, uint32_t lanes,
                          uint64_t numbers[EMU_MAX_LANES]);
/* Replaces each pointer with what it points to. */
uint32_t value_load_lanes(const struct frame *frame, unsigned size, uint32_t lanes,
                          uint64_t pointers[EMU_MAX_LANES]);

#endif
