#include "emulator/guard.h"

#include <string.h>

#include "emulator/thread.h"

bool emu_program_signals_barrier(const struct emu_program *program, uint32_t offset)
{
    const struct instruction *at = emu_program_at(program, offset);
    return at && !emu_instruction_is_refused(at) && at->decoded->opcode->kind == ISA_SEND &&
           at->send.message && at->send.message->action == MESSAGE_BARRIER;
}

bool emu_program_has_barrier(const struct emu_program *program)
{
    return program->has_barrier;
}

void emu_group_set_number(struct emu_group *group, uint64_t number)
{
    group->number = number;
    if (group->setup->local_size && group->setup->guard && group->setup->guard->waive)
        emu_group_revoke_waivers(group);
}

uint64_t emu_thread_group_number(const struct emu_thread *thread)
{
    return thread->group->number;
}

const struct emu_group *emu_thread_group(const struct emu_thread *thread)
{
    return thread->group;
}

unsigned emu_thread_index(const struct emu_thread *thread)
{
    return thread->index;
}

struct emu_thread *emu_thread_sibling(const struct emu_thread *thread, unsigned index)
{
    return &thread->group->threads[index];
}

void emu_group_revoke_waivers(const struct emu_group *group)
{
    memset(group->windows, 0, group->setup->program->window_count * sizeof *group->windows);
}

bool emu_thread_waits_next(const struct emu_thread *thread)
{
    const struct emu_program *program = thread->group->setup->program;
    for (const struct instruction *at = thread->next;
         at < program->instructions + program->instruction_count; at++) {
        enum isa_kind kind = at->decoded->opcode->kind;
        if (kind != ISA_ARITHMETIC && kind != ISA_WAIT)
            return kind == ISA_BARRIER;
    }
    return false;
}

bool emu_thread_find_absent(const struct emu_thread *thread, unsigned *other, unsigned *lane)
{
    const struct emu_group *group = thread->group;
    uint32_t absent = absent_lanes(thread);
    *other = thread->index;
    *lane = absent ? __builtin_ctz(absent) : 0;
    if (absent)
        return true;
    for (*other = 0; *other < group->thread_count; ++*other) {
        const struct emu_thread *sibling = &group->threads[*other];
        bool has_arrived = sibling->signalled & ~sibling->notified & 1;
        if (sibling->done && !has_arrived)
            return true;
        /* Those that wait have been compared with each other. */
        if (sibling != thread && has_arrived && !(thread->signalled & 1))
            return thread->barrier_site != sibling->barrier_site;
    }
    for (*other = 0; thread->awaited && *other < group->thread_count; ++*other)
        if (group->threads[*other].awaited & ~thread->awaited)
            return true;
    return false;
}

size_t emu_batch_stored(const struct emu_batch *batch, unsigned channel, uint8_t *bytes,
                        size_t room)
{
    const struct message *message = batch->message;
    if (message->action != MESSAGE_STORE)
        return 0;
    const uint8_t *slot = register_at(&batch->thread->registers, message->data);
    size_t size = message->element_size, first = __builtin_ctz(message->components);
    slot += (size_t)channel * message->slot_size;
    for (unsigned rest = message->components; rest; rest &= rest - 1, slot += message->pitch) {
        size_t at = (__builtin_ctz(rest) - first) * size;
        if (at < room)
            memcpy(bytes + at, slot, size < room - at ? size : room - at);
    }
    size = batch->access.size;
    if (size >= room)
        return room;
    bool goes_on = batch->is_scalar && batch->channels >> channel & 2 &&
                   batch->addresses[channel + 1] == batch->addresses[channel] + size;
    return size + (goes_on ? emu_batch_stored(batch, channel + 1, bytes + size, room - size) : 0);
}

size_t emu_batch_slot(const struct emu_batch *batch, size_t start, unsigned channel, uint32_t byte)
{
    const struct message *message = batch->message;
    const struct isa_channels *channels = &batch->thread->next[-1].channels;
    const struct registers *registers = &batch->thread->registers;
    uint32_t enabled = unmasked_channels(registers, channels) & predicate_of(registers, channels);
    unsigned component = __builtin_ctz(message->components) + byte / message->element_size;
    if (!start || !(message->components >> component & 1) ||
        (message->is_block && !message->is_2d_block &&
         !(enabled >> byte / 4 % channels->count & 1)))
        return 0;
    size_t part = __builtin_popcount(message->components & low_bits(component));
    return start + part * message->pitch + (size_t)channel * message->slot_size +
           byte % message->element_size;
}

uint32_t emu_guard_find_gaps(const struct emu_setup *setup, const struct emu_batch *batch)
{
    uint32_t found = 0, size = batch->access.size;
    unsigned count = EMU_MAX_LANES - __builtin_clz(batch->channels);
    for (size_t gap = 0; gap < setup->local_gap_count; gap++) {
        uint32_t lowest = setup->local_gaps[gap].address - size + 1;
        uint32_t span = setup->local_gaps[gap].size + size - 1, any = 0;
#pragma omp simd reduction(| : any)
        for (unsigned i = 0; i < count; i++)
            any |= (uint32_t)batch->addresses[i] - lowest < span;
        for (unsigned i = 0; any && i < count; i++)
            found |= (uint32_t)((uint32_t)batch->addresses[i] - lowest < span) << i;
    }
    return found & batch->channels;
}

bool emu_guard_forgives(struct emu_thread *thread, uint32_t offset)
{
    const struct emu_guard *guard = thread->group->setup->guard;
    thread->fault->offset = offset;
    return guard && guard->forgive && guard->forgive(guard->context, thread, thread->fault);
}
