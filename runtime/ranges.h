/* Hands out ranges of addresses. It moves on through its space and wraps round, so a range that
 * was given back stays unused for as long as can be, and it leaves a gap after each range. That
 * is what turns a stale pointer or an overrun into a fault. */
#ifndef RUNTIME_RANGES_H
#define RUNTIME_RANGES_H

#include <stdint.h>

#include "base/array.h"

struct range {
    uint64_t address, size;
};

/* The owner sets the first five, and zeroes the rest. */
struct ranges {
    uint64_t begin, end;
    /* The alignment, and the least gap. */
    uint64_t spacing;
    /* Added to the gap. It shrinks when so many ranges are taken that the space would not do. */
    uint64_t slack;
    /* The end of the space, which is kept for ranges that find no other room. */
    uint64_t reserve;
    uint64_t next, laps;
    /* In order of address. */
    ARRAY(struct range) taken;
};

/* Returns the address, or 0 if there is no room. */
uint64_t ranges_take(struct ranges *ranges, uint64_t size);
/* Takes exactly that range, if it is free and aligned. */
bool ranges_take_at(struct ranges *ranges, uint64_t address, uint64_t size);
/* Returns the size of the range that began at `address`, or 0 if none did. */
uint64_t ranges_give_back(struct ranges *ranges, uint64_t address);
void ranges_deinit(struct ranges *ranges);

#endif
