#include "emulator/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct emu_memory *emu_memory_create(void)
{
    return calloc(1, sizeof(struct emu_memory));
}

void emu_memory_destroy(struct emu_memory *memory)
{
    if (!memory)
        return;
    free(memory->regions.items);
    free(memory);
}

/* How many regions begin at or below the address. */
static size_t count_up_to(const struct emu_memory *memory, uint64_t address)
{
    size_t low = 0, high = memory->regions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory->regions.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool emu_memory_map(struct emu_memory *memory, struct emu_region region, struct error *error)
{
    size_t index = count_up_to(memory, region.address), count = memory->regions.count;
    uint64_t limit = index < count ? memory->regions.items[index].address : UINT64_MAX;
    bool same_start = index > 0 && memory->regions.items[index - 1].address == region.address;
    if (same_start || emu_memory_find(memory, region.address) ||
        region.size > limit - region.address)
        return error_set(error, "%" PRIu64 " bytes at 0x%" PRIx64 " overlap another allocation",
                         region.size, region.address);
    if (!ARRAY_PUSH(NULL, &memory->regions))
        return error_no_memory(error);
    struct emu_region *place = &memory->regions.items[index];
    memmove(place + 1, place, (count - index) * sizeof *place);
    *place = region;
    memory->version++;
    return true;
}

void emu_memory_unmap(struct emu_memory *memory, uint64_t address)
{
    size_t count = count_up_to(memory, address);
    memory->version++;
    if (count > 0 && memory->regions.items[count - 1].address == address)
        ARRAY_REMOVE(&memory->regions, count - 1);
}

const struct emu_region *emu_memory_find(const struct emu_memory *memory, uint64_t address)
{
    size_t count = count_up_to(memory, address);
    const struct emu_region *region = count ? &memory->regions.items[count - 1] : NULL;
    return region && region_holds(region, address, 0) ? region : NULL;
}
