/* A GPU keeps no copy of the registers that a thread began with. But most of what they held is
 * still in the memory that r0 points to, and these expressions read it there. */
#ifndef DWARF_WRITE_ONEAPI_PAYLOAD_H
#define DWARF_WRITE_ONEAPI_PAYLOAD_H

#include "base/buffer.h"
#include "dwarf/model/place.h"
#include "igc-dump/asm-text.h"

/* A zeroed struct says that nothing can be found. */
struct oneapi_payload {
    /* No instruction writes to r0. */
    bool keeps_header;
    uint32_t simd_width, grf_size;
    /* The bytes of the register file that the prologue loads with the kernel's arguments. */
    uint32_t begin, end;
    /* Of the number in the code by which the driver moves those loads; 0 if there is none. */
    uint64_t patch_address;
};

struct oneapi_payload oneapi_payload_find(const struct asm_text *listing, uint32_t simd_width,
                                          uint64_t load_address);

/* Pushes the number of `size` bytes at a PLACE_ENTRY. False if it is no argument in memory. */
bool oneapi_payload_put_argument(const struct oneapi_payload *payload, struct buffer *expression,
                                 const struct place *place, uint64_t size);

/* Writes the whole location of a variable of at most 8 bytes whose place has an `index`. GDB shows
 * no value if the driver gave the kernel no implicit arguments. False if r0 is not kept. */
bool oneapi_payload_put_index(const struct oneapi_payload *payload, struct buffer *expression,
                              const struct place *place, uint8_t size);

#endif
