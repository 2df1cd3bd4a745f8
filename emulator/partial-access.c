/* Accesses that begin inside their memory and end outside it. IGC merges neighbouring accesses into
 * one, so the part that is inside may be what a correct line asked for. */
#include <string.h>

#include "emulator/thread.h"

/* Eight components of 8 bytes for each lane. No block is larger. */
#define MAX_RESULT_SIZE (8 * 8 * EMU_MAX_LANES)

/* A message that has faulted. */
struct partial_access {
    struct emu_thread *thread;
    const struct message *message;
    const struct isa_channels *channels;
    bool *observed;
    /* What was loaded, laid out as the result is. It begins as zeros. */
    uint8_t loaded[MAX_RESULT_SIZE];
};

/* Moves the first bytes of one element as a block, and returns how many: as many as are inside, or
 * none if that is under `least`. `slot` counts from the message's data or result. Registers and
 * the thread's fault stay as they were. */
static size_t move_start(struct partial_access *partial, unsigned channel, unsigned component,
                         size_t slot, size_t least)
{
    struct emu_thread *thread = partial->thread;
    struct message part = *partial->message;
    size_t size = part.element_size;
    bool loads = part.action == MESSAGE_LOAD;
    if (part.action == MESSAGE_ATOMIC || (loads && !part.result) || slot + size > MAX_RESULT_SIZE)
        return 0;
    part.is_block = true;
    part.components = 1;
    part.addresses += channel * part.address_size;
    part.offset += (int32_t)(component * size);
    *(loads ? &part.result : &part.data) += slot;

    struct isa_channels one = *partial->channels;
    one.count = 1;
    struct emu_fault fault = *thread->fault;
    uint8_t *result = register_at(&thread->registers, part.result), before[MAX_RESULT_SIZE];
    if (loads)
        memcpy(before, result, size);
    for (part.slot_size = part.element_size; part.element_size >= least;
         part.slot_size = --part.element_size)
        if (emu_message_access(thread, &part, &one, 1, partial->observed))
            break;
    size_t moved = part.element_size >= least ? part.element_size : 0;
    if (loads) {
        memcpy(partial->loaded + slot, result, moved);
        memcpy(result, before, size);
    }
    *thread->fault = fault;
    return moved;
}

/* Writes these channels' results. */
static void deliver(const struct partial_access *partial, uint32_t channels)
{
    const struct message *message = partial->message;
    if (message->action == MESSAGE_STORE || !message->result)
        return;
    uint8_t *result = register_at(&partial->thread->registers, message->result);
    size_t start = 0, size = message->slot_size;
    for (unsigned rest = message->components; rest; rest &= rest - 1, start += message->pitch)
        EACH_CHANNEL (i, channels) {
            size_t slot = start + i * size;
            if (slot + size <= MAX_RESULT_SIZE)
                memcpy(result + slot, partial->loaded + slot, size);
        }
}

/* Before pvc, a shared load of 8 bytes with little alignment is a gather of two dwords. */
static bool gathers_a_pair(const struct partial_access *partial)
{
    const struct message *message = partial->message;
    const uint32_t *words = register_at(&partial->thread->registers, message->addresses);
    return partial->channels->unmasked && partial->channels->count == 2 && !message->is_block &&
           message->components == 1 && message->element_size == 4 &&
           words[message->address_size / sizeof *words] - words[0] == 4;
}

/* False if half of the load is outside, or the code goes on to use what is. */
static bool move_needed_part(struct partial_access *partial)
{
    const struct emu_thread *thread = partial->thread;
    size_t inside = move_start(partial, 0, 0, 0, partial->message->element_size / 2 + 1);
    return inside &&
           !emu_load_is_used_from(thread->group->setup->program, thread->next - 1, inside);
}

/* IGC rounds a load that all lanes share up to a power of two, whatever lies behind the data. If
 * the message may be such a load, this completes it with zeros and returns true. */
static bool complete_widened_load(struct partial_access *partial, uint32_t enabled)
{
    const struct message *message = partial->message;
    if (partial->thread->fault->kind != EMU_FAULT_ACCESS || message->action != MESSAGE_LOAD ||
        message->is_2d_block || enabled != low_bits(partial->channels->count))
        return false;
    bool is_pair = gathers_a_pair(partial);
    bool is_single =
        message->is_block || (partial->channels->count == 1 && message->components == 1);
    size_t size = message->element_size;
    if (is_pair ? !move_start(partial, 1, 0, size, 1) || !move_start(partial, 0, 0, 0, size)
                : !is_single || !move_needed_part(partial))
        return false;
    deliver(partial, is_pair ? 3 : 1);
    return true;
}

/* Triton does an atomic operation on a half as an OR with 0 and then a compare-and-swap, both of
 * the dword around it. The other half of that may be outside, where it reads as zero. If the
 * operands of this channel leave it so, this does the operation on the `half` that is meant. */
static bool complete_half_atomic(struct partial_access *partial, unsigned channel, unsigned half)
{
    struct emu_thread *thread = partial->thread;
    struct message part = *partial->message;
    if (part.action != MESSAGE_ATOMIC || part.element_size != 4 || !part.result ||
        thread->fault->access.address % 4 ||
        (part.atomic != ATOMIC_OR && part.atomic != ATOMIC_COMPARE_SWAP))
        return false;
    size_t slot = channel * sizeof(uint32_t), shift = 16 * half;
    uint32_t *first = register_at(&thread->registers, part.data + slot);
    uint32_t *last = first + (part.atomic == ATOMIC_OR ? 0 : part.pitch / sizeof *first);
    uint32_t *result = register_at(&thread->registers, part.result + slot);
    const uint32_t before[] = {*first, *last, *result};
    if ((*first | *last) & ~(UINT32_C(0xffff) << shift))
        return false;

    struct emu_fault fault = *thread->fault;
    part.element_size = 2;
    part.offset += (int32_t)(2 * half);
    *first = before[0] >> shift;
    *last = before[1] >> shift;
    bool is_done =
        emu_message_access(thread, &part, partial->channels, 1U << channel, partial->observed);
    uint32_t old = is_done ? *result << shift : 0;
    memcpy(partial->loaded + slot, &old, sizeof old);
    *first = before[0];
    *last = before[1];
    *result = before[2];
    *thread->fault = fault;
    return is_done;
}

/* Stores, or loads and keeps, those of the channels' bytes that are inside. */
static void move_channels(struct partial_access *partial, uint32_t channels)
{
    const struct message *message = partial->message;
    EACH_CHANNEL (i, channels) {
        size_t slot = (size_t)i * message->slot_size;
        for (unsigned rest = message->components; rest; rest &= rest - 1, slot += message->pitch)
            move_start(partial, i, __builtin_ctz(rest), slot, 1);
    }
}

bool emu_guard_retry(struct emu_thread *thread, const struct message *message,
                     const struct isa_channels *channels, uint32_t enabled, bool *observed)
{
    bool is_scalar = message->is_block || channels->unmasked;
    uint32_t left = enabled;
    struct partial_access partial = {thread, message, channels, observed, {0}};
    if (complete_widened_load(&partial, enabled))
        return true;
    do {
        thread->fault->has_surface = message->base == BASE_SURFACE;
        if (is_scalar && thread->registers.active)
            thread->fault->other_lanes = __builtin_popcount(thread->registers.active) - 1;
        thread->fault->surface = message->surface;
        if (thread->fault->kind != EMU_FAULT_ACCESS)
            return false;
        uint32_t bad = is_scalar ? left : 1U << (thread->fault->lane - channels->first);
        left &= ~bad;
        if (!(bad & (bad - 1)) && (complete_half_atomic(&partial, __builtin_ctz(bad), 0) ||
                                   complete_half_atomic(&partial, __builtin_ctz(bad), 1)))
            continue;
        if (!emu_guard_forgives(thread, thread->next[-1].offset))
            return false;
        move_channels(&partial, message->is_block ? 1 : bad);
    } while (left && !emu_message_access(thread, message, channels, left, observed));
    /* Only now, since the result may lie over the addresses. */
    deliver(&partial, message->is_block ? 1 : enabled & ~left);
    return true;
}
