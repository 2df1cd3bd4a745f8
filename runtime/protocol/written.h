/* Which bytes of a range of memory have been written. Under --check-races, the driver and the
 * server share one for each allocation that the host reaches only through commands. A byte never
 * becomes unwritten again, so any thread of either process may add to it. */
#ifndef RUNTIME_PROTOCOL_WRITTEN_H
#define RUNTIME_PROTOCOL_WRITTEN_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Zeros say that nothing has been written. */
struct written_bits {
    /* The bytes before this offset are written, whatever their bits say. So an allocation that is
     * written whole costs no memory. */
    _Atomic uint64_t prefix;
    _Atomic uint64_t words[];
};

struct written {
    uint64_t address, size;
    struct written_bits *bits;
};

size_t written_size_of_bits(uint64_t size);
/* Sets `bits` from a memory file of that size, which stays the caller's to close. */
bool written_map(struct written *written, int file, struct error *error);
void written_unmap(const struct written *written);

/* In these, the address is in the range, and bytes past its end are left out. */
void written_add(const struct written *written, uint64_t address, uint64_t size);
bool written_has_all(const struct written *written, uint64_t address, uint64_t size);

bool written_is_whole(const struct written *written);

#endif
