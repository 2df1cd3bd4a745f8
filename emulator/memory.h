/* The map of global memory, for the emulator's own quick look-ups. */
#ifndef EMULATOR_MEMORY_H
#define EMULATOR_MEMORY_H

#include "base/array.h"
#include "emulator/emulator.h"

struct emu_memory {
    /* Sorted by address. */
    ARRAY(struct emu_region) regions;
    /* Counts the changes. */
    uint64_t version;
};

static inline bool region_holds(const struct emu_region *region, uint64_t address, uint32_t size)
{
    return address - region->address < region->size &&
           size <= region->size - (address - region->address);
}

/* As emu_memory_find. The hint is the index that was found last time, or any number. */
static inline const struct emu_region *memory_find_again(const struct emu_memory *memory,
                                                         uint64_t address, uint32_t *hint)
{
    const struct emu_region *regions = memory->regions.items;
    if (*hint < memory->regions.count && region_holds(&regions[*hint], address, 1))
        return &regions[*hint];
    const struct emu_region *found = emu_memory_find(memory, address);
    if (found)
        *hint = found - regions;
    return found;
}

#endif
