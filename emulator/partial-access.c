#include "emulator/partial-access.h"

#include <string.h>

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

bool emu_partial_widened_load(struct partial_access *partial, uint32_t enabled)
{
    const struct message *message = partial->message;
    if (partial->thread->fault->kind != EMU_FAULT_ACCESS || message->action != MESSAGE_LOAD ||
        enabled != low_bits(partial->channels->count))
        return false;
    bool is_pair = gathers_a_pair(partial);
    bool is_single =
        message->is_block || (partial->channels->count == 1 && message->components == 1);
    size_t size = message->element_size;
    if (is_pair ? !move_start(partial, 1, 0, size, 1) || !move_start(partial, 0, 0, 0, size)
                : !is_single || !move_needed_part(partial))
        return false;
    emu_partial_deliver(partial, is_pair ? 3 : 1);
    return true;
}

void emu_partial_move_channels(struct partial_access *partial, uint32_t channels)
{
    const struct message *message = partial->message;
    EACH_CHANNEL (i, channels) {
        size_t slot = (size_t)i * message->slot_size;
        for (unsigned rest = message->components; rest; rest &= rest - 1, slot += message->pitch)
            move_start(partial, i, __builtin_ctz(rest), slot, 1);
    }
}

void emu_partial_deliver(const struct partial_access *partial, uint32_t channels)
{
    const struct message *message = partial->message;
    if (message->action == MESSAGE_STORE || !message->result)
        return;
    uint8_t *result = register_at(&partial->thread->registers, message->result);
    size_t row = 0, size = message->slot_size;
    for (unsigned rest = message->components; rest; rest &= rest - 1, row += message->pitch)
        EACH_CHANNEL (i, channels) {
            size_t slot = row + i * size;
            if (slot + size <= MAX_RESULT_SIZE)
                memcpy(result + slot, partial->loaded + slot, size);
        }
}
