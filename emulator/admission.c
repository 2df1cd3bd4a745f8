/* Asks a guard to admit a message. All channels are described at once, by vector instructions. */
#include "emulator/thread.h"

LANE_INLINE uint64_t address_of(const struct message *message, const void *payload, uint32_t shared,
                                size_t channel)
{
    if (message->address_size == 8)
        return ((const uint64_t *)payload)[channel] + message->offset;
    if (message->address_size == 4)
        return short_address(message, ((const uint32_t *)payload)[channel] + shared);
    return short_address(message, message->address_size ? ((const uint16_t *)payload)[channel] : 0);
}

/* False if some channel is too far from the first. */
LANE_INLINE bool find_distances(struct emu_request *request, struct message message,
                                const void *payload, uint32_t shared, unsigned count)
{
    uint32_t enabled = request->channels;
    uint64_t first = address_of(&message, payload, shared, __builtin_ctz(enabled)), far = 0;
    int32_t *distances = request->distances;
    request->address += first;
    if (message.address_size == 8) {
        uint64_t start = first - message.offset;
        FOLD_LANES(count, uint64_t distance = (((const uint64_t *)payload)[i] - start) &
                                              LANE_MASK(uint64_t, enabled);
                   far |= distance + (UINT64_C(1) << 31); distances[i] = (int32_t)distance);
        return far >> 32 == 0;
    }
    uint32_t any = 0;
    if (message.address_size == 4)
        FOLD_LANES(count, uint32_t address =
                              short_address(&message, ((const uint32_t *)payload)[i] + shared);
                   any |= address & LANE_MASK(uint32_t, enabled);
                   distances[i] = (address - (uint32_t)first) & LANE_MASK(uint32_t, enabled));
    else
        EACH_LANE_SERIALLY(count, distances[i] = (address_of(&message, payload, 0, i) - first) &
                                                 LANE_MASK(uint32_t, enabled));
    return any >> 31 == 0 || !(enabled & (enabled - 1));
}

LANE_INLINE void sum_up(struct emu_request *request, unsigned count)
{
    int32_t lowest = 0, highest = 0;
    uint32_t any = 0;
    FOLD_LANES(count, int32_t distance = request->distances[i];
               lowest = distance < lowest ? distance : lowest;
               highest = distance > highest ? distance : highest; any |= distance);
    request->begin = request->address + lowest;
    request->end = request->address + highest + request->size;
    request->alignment = __builtin_ctz(any | (uint32_t)request->address | request->size);
}

static bool admit_each(struct emu_thread *thread, const struct message *message,
                       const struct isa_channels *channels, uint32_t enabled)
{
    EACH_CHANNEL (i, enabled)
        if (!emu_guard_admits(thread, message, channels, 1U << i))
            return false;
    return true;
}

VECTORISED bool emu_guard_admits(struct emu_thread *thread, const struct message *message,
                                 const struct isa_channels *channels, uint32_t enabled)
{
    const struct emu_setup *setup = thread->group->setup;
    if (message->base == BASE_SCRATCH ||
        (message->base == BASE_SURFACE && message->surface >= setup->surface_count))
        return true;
    unsigned first = __builtin_ctz(message->components);
    unsigned count = message->is_block ? 1 : channels->count;
    /* Field by field: clearing the array would cost as much as the rest. */
    struct emu_request request;
    request.group = thread->group;
    request.group_number = thread->group->number;
    request.thread = thread->index;
    request.active = thread->registers.active;
    request.channels = message->is_block ? 1 : enabled;
    request.first_lane = channels->first;
    request.is_scalar = channels->unmasked || message->is_block;
    request.is_predicated = channels->predicate != PREDICATE_NONE;
    request.is_local = message->base == BASE_LOCAL;
    request.is_atomic = message->action == MESSAGE_ATOMIC;
    request.stores = message->action == MESSAGE_STORE;
    request.exchanges = message->atomic == ATOMIC_STORE;
    request.returns = message->result != 0;
    request.size = (32 - __builtin_clz(message->components) - first) * message->element_size;
    request.address =
        (uint64_t)first * message->element_size +
        (message->base == BASE_SURFACE ? setup->surfaces[message->surface].address : 0);
    uint32_t shared =
        message->shared_offset
            ? *(const uint32_t *)register_at(&thread->registers, message->shared_offset)
            : 0;
    if (!find_distances(&request, *message, register_at(&thread->registers, message->addresses),
                        shared, count))
        return admit_each(thread, message, channels, enabled);
    sum_up(&request, count);
    if (setup->guard->admit(setup->guard->context, &request))
        return true;
    emu_fault_instruction(thread, "an access that the guard refuses");
    return false;
}
