#include "runtime/ranges.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Multiples of GOLDEN_RATIO / FRACTION stay as far apart as can be, modulo 1. */
#define FRACTION 65536
#define GOLDEN_RATIO 40503

/* The index of the first range that begins at or after `address`. */
static size_t first_from(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->taken.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->taken.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t with_gap(const struct ranges *ranges, uint64_t size)
{
    return (size + 2 * ranges->spacing - 1) / ranges->spacing * ranges->spacing;
}

/* The first address from that one on with `room` bytes that end by `end`, and with `slack` more on
 * either side between them and other ranges. 0 if there is none. */
static uint64_t find_room(const struct ranges *ranges, uint64_t address, uint64_t end,
                          uint64_t room, uint64_t slack)
{
    /* Ranges of one size would otherwise get the same addresses in every lap. */
    uint64_t stagger = slack ? ranges->laps * GOLDEN_RATIO % FRACTION * (slack / ranges->spacing) /
                                   FRACTION * ranges->spacing
                             : 0;
    size_t first = first_from(ranges, address);
    address += address == ranges->begin ? stagger : 0;
    for (size_t i = first ? first - 1 : 0; i < ranges->taken.count && address < end; i++) {
        const struct range *range = &ranges->taken.items[i];
        if (address + room + slack <= range->address)
            break;
        uint64_t after = range->address + with_gap(ranges, range->size) + slack;
        address = after > address ? after + stagger : address;
    }
    return address + room <= end ? address : 0;
}

bool ranges_take_at(struct ranges *ranges, uint64_t address, uint64_t size)
{
    if (size == 0 || size > ranges->end - ranges->begin || address < ranges->begin ||
        address >= ranges->end || address % ranges->spacing ||
        find_room(ranges, address, ranges->end, with_gap(ranges, size), 0) != address)
        return false;
    size_t index = first_from(ranges, address);
    if (!ARRAY_PUSH(NULL, &ranges->taken))
        return false;
    struct range *place = &ranges->taken.items[index];
    memmove(place + 1, place, (ranges->taken.count - 1 - index) * sizeof *place);
    *place = (struct range){address, size};
    return true;
}

static uint64_t find_next_room(struct ranges *ranges, uint64_t end, uint64_t room, uint64_t slack)
{
    uint64_t address = find_room(ranges, MAX(ranges->next, ranges->begin), end, room, slack);
    if (address)
        return address;
    ranges->laps++;
    return find_room(ranges, ranges->begin, end, room, slack);
}

/* With a third of each range's share of the space as slack, a hole is soon found. */
uint64_t ranges_take(struct ranges *ranges, uint64_t size)
{
    uint64_t room = with_gap(ranges, size), spacing = ranges->spacing, address = 0;
    uint64_t usual = ranges->end - ranges->begin - ranges->reserve;
    uint64_t steps = MIN(ranges->slack, usual / 3 / (ranges->taken.count + 1)) / spacing;
    for (;; steps /= 2) {
        address = find_next_room(ranges, ranges->begin + usual, room, steps * spacing);
        if (!address)
            address = find_next_room(ranges, ranges->end, room, steps * spacing);
        if (address || steps == 0)
            break;
    }
    if (!ranges_take_at(ranges, address, size))
        return 0;
    ranges->next = address + room + steps * spacing;
    return address;
}

uint64_t ranges_give_back(struct ranges *ranges, uint64_t address)
{
    size_t index = first_from(ranges, address);
    if (index == ranges->taken.count || ranges->taken.items[index].address != address)
        return 0;
    uint64_t size = ranges->taken.items[index].size;
    ARRAY_REMOVE(&ranges->taken, index);
    return size;
}

void ranges_deinit(struct ranges *ranges)
{
    free(ranges->taken.items);
}
