#include "emulator/salvage.h"

#include <string.h>

/* Moves the first bytes of one element as a block, and returns how many: as many as are inside, or
 * none if that is under `least`. `slot` counts from the message's data or result. Registers and
 * the thread's fault stay as they were. */
static size_t move_start(struct salvage *salvage, unsigned channel, unsigned component, size_t slot,
                         size_t least)
{
    struct emu_thread *thread = salvage->thread;
    struct message part = *salvage->message;
    size_t size = part.element_size;
    bool loads = part.action == MESSAGE_LOAD;
    if (part.action == MESSAGE_ATOMIC || (loads && !part.result) || slot + size > MAX_RESULT_SIZE)
        return 0;
    part.is_block = true;
    part.components = 1;
    part.addresses += channel * part.address_size;
    part.offset += (int32_t)(component * size);
    *(loads ? &part.result : &part.data) += slot;

    struct channels one = *salvage->channels;
    one.count = 1;
    struct emu_fault fault = *thread->fault;
    uint8_t *result = register_at(&thread->registers, part.result), before[MAX_RESULT_SIZE];
    if (loads)
        memcpy(before, result, size);
    for (part.slot_size = part.element_size; part.element_size >= least;
         part.slot_size = --part.element_size)
        if (emu_message_access(thread, &part, &one, 1, salvage->observed))
            break;
    size_t moved = part.element_size >= least ? part.element_size : 0;
    if (loads) {
        memcpy(salvage->loaded + slot, result, moved);
        memcpy(result, before, size);
    }
    *thread->fault = fault;
    return moved;
}

bool emu_salvage_widened_load(struct salvage *salvage, uint32_t enabled)
{
    const struct message *message = salvage->message;
    const struct emu_fault *fault = salvage->thread->fault;
    bool is_shared =
        message->is_block || (salvage->channels->count == 1 && message->components == 1);
    if (fault->kind != EMU_FAULT_ACCESS || message->action != MESSAGE_LOAD || !is_shared ||
        enabled != low_bits(salvage->channels->count))
        return false;
    const struct emu_thread *thread = salvage->thread;
    size_t inside = move_start(salvage, 0, 0, 0, message->element_size / 2 + 1);
    if (!inside || emu_load_is_used_from(thread->group->setup->program, thread->next - 1, inside))
        return false;
    emu_salvage_deliver(salvage, 1);
    return true;
}

void emu_salvage_channels(struct salvage *salvage, uint32_t channels)
{
    const struct message *message = salvage->message;
    EACH_CHANNEL (i, channels) {
        size_t slot = (size_t)i * message->slot_size;
        for (unsigned rest = message->components; rest; rest &= rest - 1, slot += message->pitch)
            move_start(salvage, i, __builtin_ctz(rest), slot, 1);
    }
}

void emu_salvage_deliver(const struct salvage *salvage, uint32_t channels)
{
    const struct message *message = salvage->message;
    if (message->action == MESSAGE_STORE || !message->result)
        return;
    uint8_t *result = register_at(&salvage->thread->registers, message->result);
    size_t row = 0, size = message->slot_size;
    for (unsigned rest = message->components; rest; rest &= rest - 1, row += message->pitch)
        EACH_CHANNEL (i, channels) {
            size_t slot = row + i * size;
            if (slot + size <= MAX_RESULT_SIZE)
                memcpy(result + slot, salvage->loaded + slot, size);
        }
}
