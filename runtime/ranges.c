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

static uint64_t find_room(const struct ranges *ranges, uint64_t address, uint64_t room)
{
    size_t first = first_from(ranges, address);
    for (size_t i = first ? first - 1 : 0; i < ranges->taken.count; i++) {
        const struct range *range = &ranges->taken.items[i];
        if (address + room <= range->address)
            break;
        uint64_t end = range->address + with_gap(ranges, range->size);
        address = end > address ? end : address;
    }
    return address + room <= ranges->end ? address : 0;
}

bool ranges_take_at(struct ranges *ranges, uint64_t address, uint64_t size)
{
    if (size == 0 || size > ranges->end - ranges->begin || address < ranges->begin ||
        address >= ranges->end || address % ranges->spacing ||
        find_room(ranges, address, with_gap(ranges, size)) != address)
        return false;
    size_t index = first_from(ranges, address);
    if (!ARRAY_PUSH(NULL, &ranges->taken))
        return false;
    struct range *place = &ranges->taken.items[index];
    memmove(place + 1, place, (ranges->taken.count - 1 - index) * sizeof *place);
    *place = (struct range){address, size};
    return true;
}

uint64_t ranges_take(struct ranges *ranges, uint64_t size)
{
    uint64_t room = with_gap(ranges, size);
    uint64_t address = ranges->next ? find_room(ranges, ranges->next, room) : 0;
    if (!address)
        address = find_room(ranges, ranges->begin, room);
    if (!ranges_take_at(ranges, address, size))
        return 0;
    bool is_low = address - ranges->begin < (ranges->end - ranges->begin) / 2;
    ranges->next = address + room + (is_low ? ranges->slack : 0);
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
