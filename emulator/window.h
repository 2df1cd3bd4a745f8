/* What the fast paths of memory access share: the range of valid bytes in which they may work. */
#ifndef EMULATOR_WINDOW_H
#define EMULATOR_WINDOW_H

#include "emulator/memory.h"
#include "emulator/thread.h"

typedef uint16_t unaligned_16 __attribute__((aligned(1)));
typedef uint32_t unaligned_32 __attribute__((aligned(1)));
typedef uint64_t unaligned_64 __attribute__((aligned(1)));

/* Valid bytes around the first channel's address. */
struct window {
    /* With the address as the message gives it. */
    struct emu_region region;
    enum emu_space space;
};

/* From a channel's address to the end of what it touches. */
LANE_INLINE uint32_t reach_of(const struct message *message)
{
    return (32 - __builtin_clz(message->components)) * message->element_size;
}

LANE_INLINE void narrow(struct emu_region *region, uint64_t begin, uint64_t end)
{
    uint64_t old_end = region->address + region->size;
    begin = begin > region->address ? begin : region->address;
    end = end < old_end ? end : old_end;
    *region = (struct emu_region){begin, end > begin ? end - begin : 0,
                                  region->bytes + (begin - region->address)};
}

/* To the side of the part on which the address is. */
LANE_INLINE void leave_out(struct emu_region *region, uint64_t address, uint64_t part,
                           uint64_t size)
{
    if (part > address)
        narrow(region, 0, part);
    else
        narrow(region, part + size, UINT64_MAX);
}

LANE_INLINE bool find_in_local(struct emu_group *group, uint64_t address, struct window *window)
{
    const struct emu_setup *setup = group->setup;
    *window = (struct window){{0, group->local.size, group->local.bytes}, EMU_SPACE_LOCAL};
    for (size_t i = 0; i < setup->local_gap_count; i++)
        leave_out(&window->region, address, setup->local_gaps[i].address,
                  setup->local_gaps[i].size);
    return true;
}

LANE_INLINE bool find_in_global(struct emu_thread *thread, const struct message *message,
                                uint64_t address, struct window *window)
{
    const struct emu_setup *setup = thread->group->setup;
    if (address - thread->private_address < setup->private_size) {
        *window =
            (struct window){{thread->private_address, setup->private_size, thread->private.bytes},
                            EMU_SPACE_PRIVATE};
        return true;
    }
    const struct emu_region *region =
        memory_find_again(setup->memory, address, region_hint(thread));
    if (!region)
        return false;
    *window = (struct window){*region, EMU_SPACE_GLOBAL};
    for (size_t i = 0; i < restrictions_on(setup, message); i++) {
        const struct emu_restriction *part = &setup->restrictions[i];
        if (part->address - region->address < region->size)
            leave_out(&window->region, address, part->address, part->size);
    }
    return !emu_setup_sparse_at(setup, address);
}

LANE_INLINE bool find_window(struct emu_thread *thread, const struct message *message,
                             enum message_base base, uint64_t address, struct window *window)
{
    const struct emu_setup *setup = thread->group->setup;
    if (base == BASE_GLOBAL)
        return find_in_global(thread, message, address, window);
    if (base == BASE_LOCAL)
        return find_in_local(thread->group, address, window);
    if (base == BASE_SCRATCH) {
        *window =
            (struct window){{0, thread->scratch.size, thread->scratch.bytes}, EMU_SPACE_SCRATCH};
        return true;
    }
    if (message->surface >= setup->surface_count)
        return false;
    const struct emu_surface *surface = &setup->surfaces[message->surface];
    if (address >= surface->size ||
        !find_in_global(thread, message, surface->address + address, window))
        return false;
    narrow(&window->region, surface->address, surface->address + surface->size);
    window->region.address -= surface->address;
    return true;
}

/* False unless it holds `size` bytes at the address. */
LANE_INLINE bool open_window(struct emu_thread *thread, const struct message *message,
                             enum message_base base, uint64_t address, uint32_t size,
                             struct window *window)
{
    return find_window(thread, message, base, address, window) &&
           region_holds(&window->region, address, size);
}

LANE_INLINE bool is_watched(const struct emu_thread *thread, const struct message *message,
                            const struct window *window)
{
    if (!thread->watched)
        return false;
    unsigned reads = message->action != MESSAGE_STORE ? EMU_OBSERVE_READS(window->space) : 0;
    unsigned writes = message->action != MESSAGE_LOAD ? EMU_OBSERVE_WRITES(window->space) : 0;
    return thread->watched & (reads | writes);
}

/* Before a write that ends `reach` bytes into the window. */
LANE_INLINE void note_write(struct emu_thread *thread, const struct window *window, uint64_t reach)
{
    struct segment *segment = segment_of(thread, window->space);
    if (!segment)
        return;
    size_t end = window->region.bytes - segment->bytes + reach;
    segment->used = end > segment->used ? end : segment->used;
}

LANE_INLINE uint64_t address_of(const struct message *message, bool is_long, const void *payload,
                                size_t channel)
{
    if (is_long)
        return ((const uint64_t *)payload)[channel] + message->offset;
    return short_address(message, message->address_size ? ((const uint32_t *)payload)[channel] : 0);
}

/* For a message with an address for each channel: the fast path that any host has, and that of
 * access-avx2.c, which is NULL unless it suits both the host and the message. */
direct_access emu_access_by_pointers, emu_access_by_offsets;
direct_access *emu_avx2_access(const struct message *message, unsigned count);

#endif
