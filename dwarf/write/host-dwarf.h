/* The parts of the DWARF that depend on host-frame.h: locations and call-frame information. */
#ifndef DWARF_WRITE_HOST_DWARF_H
#define DWARF_WRITE_HOST_DWARF_H

#include "dwarf/write/op-writer.h"

/* Appends a standard location expression for a variable of `size` bytes. False, with some of it
 * appended, if it needs the size of a register and `grf_size` is 0. */
bool host_write_location(struct buffer *expression, const struct model_location *location,
                         uint64_t size, uint32_t grf_size);

/* As host_write_location, for a location with a stored type. */
bool host_write_converted(struct buffer *expression, const struct model_location *location,
                          const struct conversion *conversion, uint32_t grf_size);

/* Starts .debug_frame. Its rule ends the stack: where there is a caller, the reader unwinds. */
void host_write_frame_rule(struct buffer *section);
/* Puts one function under that rule. */
void host_write_frame_range(struct buffer *section, uint64_t address, uint64_t size);

#endif
