/* Loads, stores and atomic operations. Every channel's address is checked before any is used, so
 * a fault leaves memory and registers as they were. */
#include <inttypes.h>
#include <string.h>

#include "emulator/memory.h"
#include "emulator/thread.h"

/* The state of one message while it is run. */
struct transfer {
    struct emu_thread *thread;
    const struct message *message;
    const struct isa_channels *channels;
    uint32_t enabled;
    /* Each channel touches `size` bytes, from its first component that is moved. */
    unsigned first_component;
    uint32_t size;
    uint64_t addresses[EMU_MAX_LANES];
    uint8_t *bytes[EMU_MAX_LANES];
};

static unsigned lane_of(const struct transfer *transfer, unsigned channel)
{
    const struct isa_channels *channels = transfer->channels;
    return channels->unmasked || transfer->message->is_block ? first_active_lane(transfer->thread)
                                                             : channels->first + channel;
}

static struct emu_access describe(const struct transfer *transfer, unsigned channel)
{
    const struct message *message = transfer->message;
    const struct emu_setup *setup = transfer->thread->group->setup;
    struct emu_access access = {
        .space = EMU_SPACE_GLOBAL,
        .address = transfer->addresses[channel],
        .size = transfer->size,
        .reads = message->action != MESSAGE_STORE,
        .writes = message->action != MESSAGE_LOAD && message->atomic != ATOMIC_LOAD,
        .atomic = message->action == MESSAGE_ATOMIC,
    };
    if (message->base == BASE_LOCAL)
        access.space = EMU_SPACE_LOCAL;
    else if (message->base == BASE_SCRATCH)
        access.space = EMU_SPACE_SCRATCH;
    else if (access.address - transfer->thread->private_address < setup->private_size)
        access.space = EMU_SPACE_PRIVATE;
    return access;
}

static struct emu_batch describe_all(const struct transfer *transfer)
{
    const struct message *message = transfer->message;
    const struct isa_channels *channels = transfer->channels;
    return (struct emu_batch){
        .access = describe(transfer, __builtin_ctz(transfer->enabled)),
        .offset = transfer->thread->next[-1].offset,
        .channels = transfer->enabled,
        .first_lane = channels->first,
        .is_scalar = channels->unmasked || message->is_block,
        .is_predicated = channels->predicate != PREDICATE_NONE,
        .element_size = message->element_size,
        .returns = message->result != 0,
        .compares = message->atomic >= ATOMIC_COMPARE_SWAP,
        .exchanges = message->atomic == ATOMIC_STORE,
        .addresses = transfer->addresses,
        .bytes = transfer->bytes,
        .thread = transfer->thread,
        .message = message,
    };
}

static bool is_recursing(const struct emu_thread *thread)
{
    for (unsigned i = 1; i < thread->depth; i++)
        for (unsigned k = 0; k < i; k++)
            if (thread->calls[i].target == thread->calls[k].target)
                return true;
    return false;
}

/* IGC has two stacks, which grow upwards: one in private memory and one in scratch memory. It makes
 * them large enough unless there is recursion. The frames are then much alike, so the first that
 * does not fit ends a few of their sizes past the end. */
static bool overflows_stack(const struct emu_thread *thread, const struct emu_access *access)
{
    if (access->space == EMU_SPACE_LOCAL || !is_recursing(thread))
        return false;
    bool is_scratch = access->space == EMU_SPACE_SCRATCH;
    uint64_t size = is_scratch ? thread->scratch.size : thread->private.size;
    uint64_t end = access->address + access->size - (is_scratch ? 0 : thread->private_address);
    return end > size && end - size <= 4 * size / thread->depth + access->size;
}

static bool fault_at(const struct transfer *transfer, unsigned channel, const char *problem)
{
    struct emu_access access = describe(transfer, channel);
    const char *verb = access.atomic ? "atomic access to" : access.writes ? "write of" : "read of";
    emu_fault_instruction(transfer->thread, "%s %" PRIu32 " byte%s at 0x%" PRIx64 ", %s", verb,
                          access.size, access.size == 1 ? "" : "s", access.address, problem);
    struct emu_fault *fault = transfer->thread->fault;
    fault->kind = EMU_FAULT_ACCESS;
    fault->lane = lane_of(transfer, channel);
    fault->access = access;
    fault->private_address = transfer->thread->private_address;
    if (overflows_stack(transfer->thread, &access))
        fault->violation = EMU_STACK_OVERFLOW;
    struct emu_batch batch = describe_all(transfer);
    fault->stored_size = emu_batch_stored(&batch, channel, fault->stored, sizeof fault->stored);
    return false;
}

/* ---- From addresses to host bytes ---- */

static void read_addresses(struct transfer *transfer, uint64_t base)
{
    struct registers *registers = &transfer->thread->registers;
    struct message message = *transfer->message;
    const void *payload = register_at(registers, message.addresses);
    uint64_t *addresses = transfer->addresses;
    size_t count = message.is_block ? 1 : transfer->channels->count;
    uint32_t shared = message.shared_offset
                          ? *(const uint32_t *)register_at(registers, message.shared_offset)
                          : 0;
    base += (uint64_t)transfer->first_component * message.element_size;
    if (message.address_size == 0)
        addresses[0] = base + short_address(&message, 0);
    else if (message.address_size == 8)
        EACH_LANE(count, addresses[i] = base + message.offset + ((const uint64_t *)payload)[i]);
    else if (message.address_size == 4)
        EACH_LANE(count,
                  addresses[i] =
                      base + short_address(&message, ((const uint32_t *)payload)[i] + shared));
    else
        EACH_LANE_SERIALLY(
            count, addresses[i] = base + short_address(&message, ((const uint16_t *)payload)[i]));
}

/* Finds the bytes of those channels that lie in the region, and returns the others. */
static inline uint32_t resolve_in(struct transfer *transfer, uint32_t channels,
                                  struct emu_region region)
{
    if (region.size < transfer->size)
        return channels;
    uint64_t last = region.size - transfer->size;
    uint32_t outside = 0;
    EACH_CHANNEL (i, channels) {
        uint64_t offset = transfer->addresses[i] - region.address;
        if (offset <= last)
            transfer->bytes[i] = region.bytes + offset;
        else
            outside |= 1U << i;
    }
    return outside;
}

static void note_use(const struct transfer *transfer, uint32_t channels, struct segment *segment)
{
    if (transfer->message->action == MESSAGE_LOAD)
        return;
    EACH_CHANNEL (i, channels) {
        size_t end = transfer->bytes[i] - segment->bytes + transfer->size;
        segment->used = end > segment->used ? end : segment->used;
    }
}

static bool resolve_in_space(struct transfer *transfer, enum emu_space space, const char *problem)
{
    struct segment *segment = segment_of(transfer->thread, space);
    read_addresses(transfer, 0);
    uint32_t outside = resolve_in(transfer, transfer->enabled,
                                  (struct emu_region){0, segment->size, segment->bytes});
    note_use(transfer, transfer->enabled & ~outside, segment);
    return !outside || fault_at(transfer, __builtin_ctz(outside), problem);
}

static bool find_region(struct emu_thread *thread, uint64_t address, uint32_t size,
                        struct emu_region *region)
{
    const struct emu_setup *setup = thread->group->setup;
    *region =
        (struct emu_region){thread->private_address, setup->private_size, thread->private.bytes};
    const struct emu_region *found =
        region_holds(region, address, size)
            ? region
            : memory_find_again(setup->memory, address, region_hint(thread));
    if (found)
        *region = *found;
    return region_holds(region, address, size);
}

/* IGC's MemOpt pass merges loads across a gap, so only the ends of a load must be elements. */
static bool touches_gap(const struct transfer *transfer, const struct emu_sparse *sparse,
                        uint64_t address)
{
    const struct message *message = transfer->message;
    if (message->action == MESSAGE_LOAD && !message->is_2d_block)
        return emu_sparse_is_gap(sparse, address) ||
               emu_sparse_is_gap(sparse, address + transfer->size - 1);
    for (uint32_t i = 0; i < transfer->size; i++)
        if (emu_sparse_is_gap(sparse, address + i))
            return true;
    return false;
}

static bool avoids_gaps(const struct transfer *transfer, uint32_t channels, uint64_t address)
{
    const struct emu_sparse *sparse = emu_setup_sparse_at(transfer->thread->group->setup, address);
    EACH_CHANNEL (i, sparse ? channels : 0)
        if (touches_gap(transfer, sparse, transfer->addresses[i]))
            return fault_at(transfer, i, "between the elements of a tensor");
    return true;
}

static bool resolve_global(struct transfer *transfer)
{
    struct emu_thread *thread = transfer->thread;
    for (uint32_t channels = transfer->enabled; channels;) {
        unsigned first = __builtin_ctz(channels);
        struct emu_region region;
        if (!find_region(thread, transfer->addresses[first], transfer->size, &region))
            return fault_at(transfer, first, "outside every allocation");
        uint32_t outside = resolve_in(transfer, channels, region);
        if (!avoids_gaps(transfer, channels & ~outside, region.address))
            return false;
        if (region.bytes == thread->private.bytes)
            note_use(transfer, channels & ~outside, &thread->private);
        channels = outside;
    }
    return true;
}

/* The hardware would drop an access past the end of a surface. It is a bug all the same. */
static bool resolve_in_surface(struct transfer *transfer)
{
    const struct emu_setup *setup = transfer->thread->group->setup;
    unsigned index = transfer->message->surface;
    if (index >= setup->surface_count) {
        emu_fault_instruction(transfer->thread, "no buffer is bound to index %u", index);
        return false;
    }
    struct emu_region surface = {setup->surfaces[index].address, setup->surfaces[index].size, NULL};
    read_addresses(transfer, surface.address);
    EACH_CHANNEL (i, transfer->enabled)
        if (!region_holds(&surface, transfer->addresses[i], transfer->size))
            return fault_at(transfer, i, "outside its buffer");
    return resolve_global(transfer);
}

static bool resolve(struct transfer *transfer)
{
    switch (transfer->message->base) {
    case BASE_LOCAL:
        return resolve_in_space(transfer, EMU_SPACE_LOCAL, "outside local memory");
    case BASE_SCRATCH:
        return resolve_in_space(transfer, EMU_SPACE_SCRATCH, "outside the thread's scratch memory");
    case BASE_SURFACE:
        return resolve_in_surface(transfer);
    case BASE_GLOBAL:
        break;
    }
    read_addresses(transfer, 0);
    return resolve_global(transfer);
}

/* ---- Moving the data ---- */

/* Inlined with constant sizes, so that each memcpy is one move. */
__attribute__((always_inline)) static inline void
move_sized(const struct transfer *transfer, uint8_t *slots, size_t skip, size_t size, size_t slot)
{
    if (transfer->message->action == MESSAGE_STORE) {
        EACH_CHANNEL (i, transfer->enabled)
            memcpy(transfer->bytes[i] + skip, slots + i * slot, size);
        return;
    }
    EACH_CHANNEL (i, transfer->enabled) {
        memcpy(slots + i * slot, transfer->bytes[i] + skip, size);
        memset(slots + i * slot + size, 0, slot - size);
    }
}

static void move_component(const struct transfer *transfer, uint8_t *slots, size_t skip)
{
    size_t size = transfer->message->element_size, slot = transfer->message->slot_size;
    if (size == 4)
        move_sized(transfer, slots, skip, 4, 4);
    else if (size == 8)
        move_sized(transfer, slots, skip, 8, 8);
    else if (size == 1 && slot == 4)
        move_sized(transfer, slots, skip, 1, 4);
    else if (size == 2 && slot == 4)
        move_sized(transfer, slots, skip, 2, 4);
    else
        move_sized(transfer, slots, skip, size, size);
}

static void move(const struct transfer *transfer)
{
    const struct message *message = transfer->message;
    uint8_t *slots = register_at(&transfer->thread->registers,
                                 message->action == MESSAGE_LOAD ? message->result : message->data);
    for (unsigned rest = message->components; rest; rest &= rest - 1, slots += message->pitch)
        move_component(transfer, slots,
                       (__builtin_ctz(rest) - transfer->first_component) * message->element_size);
}

static void move_part_of_block(const struct transfer *transfer, uint32_t enabled)
{
    const struct message *message = transfer->message;
    bool loads = message->action == MESSAGE_LOAD;
    uint8_t *slots =
        register_at(&transfer->thread->registers, loads ? message->result : message->data);
    uint8_t *to = loads ? slots : transfer->bytes[0], *from = loads ? transfer->bytes[0] : slots;
    for (size_t i = 0; i < transfer->size / 4; i++)
        if (enabled >> i % transfer->channels->count & 1)
            memcpy(to + 4 * i, from + 4 * i, 4);
}

static bool violate(const struct transfer *transfer, unsigned channel, enum emu_violation violation)
{
    static const char *const problems[] = {
        [EMU_OUT_OF_BOUNDS] = "outside its buffer",
        [EMU_MISALIGNED] = "which is not aligned",
        [EMU_READ_ONLY] = "in a read-only buffer",
    };
    fault_at(transfer, channel, problems[violation]);
    transfer->thread->fault->violation = violation;
    return false;
}

static uint32_t find_violations(const struct transfer *transfer,
                                const struct emu_restriction *restriction)
{
    uint32_t found = 0;
    if (restriction->violation == EMU_READ_ONLY && transfer->message->atomic == ATOMIC_LOAD)
        return 0;
    EACH_CHANNEL (i, transfer->enabled)
        if (restriction_touches(restriction, transfer->addresses[i], transfer->size) &&
            (restriction->violation != EMU_MISALIGNED ||
             (transfer->size >= restriction->alignment &&
              transfer->addresses[i] % restriction->alignment)))
            found |= 1U << i;
    return found;
}

/* An access that is only forbidden is forgiven here, for all its channels, since it is to go on. */
static bool obeys_restrictions(const struct transfer *transfer)
{
    struct emu_thread *thread = transfer->thread;
    const struct emu_setup *setup = thread->group->setup;
    const struct message *message = transfer->message;
    bool is_global = message->base == BASE_GLOBAL || message->base == BASE_SURFACE;
    for (size_t i = 0; is_global && i < restrictions_on(setup, message); i++) {
        enum emu_violation violation = setup->restrictions[i].violation;
        uint32_t found = find_violations(transfer, &setup->restrictions[i]);
        if (!found)
            continue;
        violate(transfer, __builtin_ctz(found), violation);
        if (violation == EMU_OUT_OF_BOUNDS)
            return false;
        bool is_scalar = transfer->channels->unmasked || message->is_block;
        thread->fault->other_lanes =
            __builtin_popcount(is_scalar && thread->registers.active ? thread->registers.active
                                                                     : found) -
            1;
        if (!emu_guard_forgives(thread, thread->next[-1].offset))
            return false;
    }
    return true;
}

static bool check_alignment(const struct transfer *transfer)
{
    EACH_CHANNEL (i, transfer->enabled)
        if ((transfer->addresses[i] | (uintptr_t)transfer->bytes[i]) & (transfer->size - 1))
            return violate(transfer, i, EMU_MISALIGNED);
    return true;
}

static bool tell_observer(const struct transfer *transfer)
{
    const struct emu_control *control = transfer->thread->control;
    bool stop = false;
    EACH_CHANNEL (i, transfer->enabled) {
        struct emu_access access = describe(transfer, i);
        unsigned kinds = (access.reads ? EMU_OBSERVE_READS(access.space) : 0) |
                         (access.writes ? EMU_OBSERVE_WRITES(access.space) : 0);
        if (!control->observed || control->observed & kinds)
            stop |=
                control->observe(control->context, transfer->thread, lane_of(transfer, i), &access);
    }
    return stop;
}

static bool pass_guards(const struct transfer *transfer)
{
    const struct emu_setup *setup = transfer->thread->group->setup;
    bool has_gaps = setup->local_gap_count && transfer->message->base == BASE_LOCAL;
    bool is_watched = setup->guard && setup->guard->watch;
    if (!has_gaps && !is_watched)
        return true;
    struct emu_batch batch = describe_all(transfer);
    uint32_t in_gaps = has_gaps ? emu_guard_find_gaps(setup, &batch) : 0;
    if (in_gaps)
        return fault_at(transfer, __builtin_ctz(in_gaps), "outside local memory");
    if (is_watched)
        setup->guard->watch(setup->guard->context, &batch);
    return true;
}

bool emu_message_access(struct emu_thread *thread, const struct message *message,
                        const struct isa_channels *channels, uint32_t enabled, bool *observed)
{
    const struct emu_guard *guard = thread->group->setup->guard;
    if (guard && guard->admit && !emu_guard_admits(thread, message, channels, enabled))
        return false;
    /* Field by field: clearing the arrays would cost as much as the access. */
    struct transfer transfer;
    transfer.thread = thread;
    transfer.message = message;
    transfer.channels = channels;
    transfer.enabled = message->is_block ? 1 : enabled;
    transfer.first_component = __builtin_ctz(message->components);
    transfer.size = (32 - __builtin_clz(message->components) - transfer.first_component) *
                    message->element_size;

    bool is_atomic = message->action == MESSAGE_ATOMIC;
    if (!resolve(&transfer) || (is_atomic && !check_alignment(&transfer)) ||
        !obeys_restrictions(&transfer) || !pass_guards(&transfer))
        return false;
    if (thread->control->observe)
        *observed = tell_observer(&transfer);
    if (is_atomic)
        emu_atomic_apply(message, &thread->registers, transfer.bytes, enabled);
    else if (message->is_block && enabled != low_bits(channels->count))
        move_part_of_block(&transfer, enabled);
    else
        move(&transfer);
    return true;
}
