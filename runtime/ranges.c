#include "runtime/ranges.h"

#include <stdlib.h>
#include <string.h>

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

/* `address` must not be inside a range or its gap. */
static uint64_t find_room(const struct ranges *ranges, uint64_t address, uint64_t room)
{
    for (size_t i = first_from(ranges, address); i < ranges->taken.count; i++) {
        const struct range *range = &ranges->taken.items[i];
        if (address + room <= range->address)
            break;
        address = range->address + with_gap(ranges, range->size);
    }
    return address + room <= ranges->end ? address : 0;
}

uint64_t ranges_take(struct ranges *ranges, uint64_t size)
{
    if (size == 0 || size > ranges->end - ranges->begin)
        return 0;
    uint64_t room = with_gap(ranges, size);
    uint64_t address = ranges->next ? find_room(ranges, ranges->next, room) : 0;
    if (!address)
        address = find_room(ranges, ranges->begin, room);
    size_t index = first_from(ranges, address);
    if (!address || !ARRAY_PUSH(NULL, &ranges->taken))
        return 0;
    struct range *place = &ranges->taken.items[index];
    memmove(place + 1, place, (ranges->taken.count - 1 - index) * sizeof *place);
    *place = (struct range){address, size};
    ranges->next = address + room;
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
