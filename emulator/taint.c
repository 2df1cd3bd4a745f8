#include "emulator/taint.h"

#include <stdlib.h>

#include "emulator/taint-registers.h"
#include "emulator/thread.h"

/* Each is NULL until it gets a mark. */
struct thread_marks {
    struct register_marks *registers;
    struct emu_taint_mark *private, *scratch;
};

struct emu_taint {
    const struct emu_setup *setup;
    emu_taint_use *use;
    void *context;
    struct emu_taint_mark *local;
    bool failed;
    struct thread_marks threads[];
};

struct emu_taint *emu_taint_create(const struct emu_setup *setup, emu_taint_use *use, void *context)
{
    struct emu_taint *taint =
        calloc(1, sizeof *taint + setup->thread_count * sizeof *taint->threads);
    if (taint)
        *taint = (struct emu_taint){setup, use, .context = context};
    return taint;
}

bool emu_taint_destroy(struct emu_taint *taint)
{
    if (!taint)
        return true;
    for (unsigned i = 0; i < taint->setup->thread_count; i++) {
        free(taint->threads[i].registers);
        free(taint->threads[i].private);
        free(taint->threads[i].scratch);
    }
    bool ok = !taint->failed;
    free(taint->local);
    free(taint);
    return ok;
}

static struct register_marks *marks_of(const struct emu_taint *taint,
                                       const struct emu_thread *thread)
{
    return taint->threads[thread->index].registers;
}

static void mark_register(struct emu_taint *taint, const struct emu_thread *thread, size_t offset,
                          struct emu_taint_mark mark)
{
    struct register_marks **marks = &taint->threads[thread->index].registers;
    if (!*marks && mark.undefined_bits)
        taint->failed |= !(*marks = calloc(1, sizeof **marks));
    if (*marks)
        emu_marks_put(*marks, offset, mark);
}

static void note_use(const struct emu_taint *taint, struct emu_thread *thread, uint32_t offset,
                     struct undefined value)
{
    if (value.bits)
        taint->use(taint->context, thread, offset, value.origin);
}

/* ---- Messages ---- */

static uint32_t enabled_by(const struct emu_thread *thread, const struct isa_channels *channels)
{
    return unmasked_channels(&thread->registers, channels) &
           predicate_of(&thread->registers, channels);
}

void emu_taint_load(struct emu_taint *taint, const struct emu_batch *batch, unsigned channel,
                    uint32_t byte, uint32_t origin)
{
    mark_register(taint, batch->thread,
                  emu_batch_slot(batch, batch->message->result, channel, byte),
                  (struct emu_taint_mark){UINT8_MAX, .origin = origin});
}

struct emu_taint_mark emu_taint_stored(const struct emu_taint *taint, const struct emu_batch *batch,
                                       unsigned channel, uint32_t byte)
{
    const struct register_marks *marks = marks_of(taint, batch->thread);
    return marks ? marks->bytes[emu_batch_slot(batch, batch->message->data, channel, byte)]
                 : (struct emu_taint_mark){0};
}

/* The marks of the memory that a channel accesses. */
struct memory_marks {
    /* NULL for global memory. */
    struct emu_taint_mark **marks;
    size_t offset, size;
};

static struct memory_marks find_memory(struct emu_taint *taint, const struct emu_batch *batch,
                                       unsigned channel)
{
    struct emu_thread *thread = batch->thread;
    struct thread_marks *own = &taint->threads[thread->index];
    struct emu_taint_mark **marks[] = {[EMU_SPACE_PRIVATE] = &own->private,
                                       [EMU_SPACE_LOCAL] = &taint->local,
                                       [EMU_SPACE_SCRATCH] = &own->scratch};
    enum emu_space space =
        batch->access.space == EMU_SPACE_GLOBAL ? EMU_SPACE_PRIVATE : batch->access.space;
    const struct segment *segment = segment_of(thread, space);
    size_t offset = (uintptr_t)batch->bytes[channel] - (uintptr_t)segment->bytes;
    return (struct memory_marks){offset < segment->size ? marks[space] : NULL, offset,
                                 segment->size};
}

static void store_channel(struct emu_taint *taint, const struct emu_batch *batch, unsigned channel,
                          struct memory_marks memory)
{
    for (uint32_t i = 0; i < batch->access.size; i++) {
        struct emu_taint_mark mark = emu_taint_stored(taint, batch, channel, i);
        if (!*memory.marks && mark.undefined_bits)
            taint->failed |= !(*memory.marks = calloc(memory.size, sizeof mark));
        if (*memory.marks && emu_batch_slot(batch, batch->message->data, channel, i))
            (*memory.marks)[memory.offset + i] = mark;
    }
}

/* An atomic operation uses its operands, and leaves its cell defined. */
static void apply_atomic(struct emu_taint *taint, const struct emu_batch *batch, unsigned channel,
                         struct memory_marks memory)
{
    const struct message *message = batch->message;
    const struct register_marks *marks = marks_of(taint, batch->thread);
    for (size_t i = 0; marks && i < atomic_operand_count(message->atomic); i++)
        note_use(taint, batch->thread, batch->offset,
                 emu_marks_read(
                     marks, emu_batch_slot(batch, message->data, channel, 0) + i * message->pitch,
                     message->element_size));
    if (memory.marks && *memory.marks)
        memset(*memory.marks + memory.offset, 0, batch->access.size * sizeof **memory.marks);
}

static void check_addresses(const struct emu_taint *taint, struct emu_thread *thread,
                            uint32_t offset, const struct message *message, uint32_t channels)
{
    const struct register_marks *marks = marks_of(taint, thread);
    size_t size = message->address_size;
    EACH_CHANNEL (i, marks ? channels : 0)
        note_use(taint, thread, offset, emu_marks_read(marks, message->addresses + i * size, size));
}

void emu_taint_transfer(struct emu_taint *taint, const struct emu_batch *batch)
{
    const struct message *message = batch->message;
    check_addresses(taint, batch->thread, batch->offset, message, batch->channels);
    EACH_CHANNEL (i, batch->channels) {
        struct memory_marks memory = find_memory(taint, batch, i);
        if (message->action == MESSAGE_ATOMIC)
            apply_atomic(taint, batch, i, memory);
        else if (memory.marks && message->action == MESSAGE_STORE)
            store_channel(taint, batch, i, memory);
        else if (memory.marks && *memory.marks)
            for (uint32_t byte = 0; byte < batch->access.size; byte++)
                mark_register(taint, batch->thread, emu_batch_slot(batch, message->result, i, byte),
                              (*memory.marks)[memory.offset + byte]);
    }
}

/* ---- Instructions ---- */

/* The result is cleared here, since some messages have no batch, or none for some channels. */
static void step_send(const struct emu_taint *taint, struct emu_thread *thread,
                      const struct instruction *send)
{
    struct register_marks *marks = marks_of(taint, thread);
    const struct message *message = send->send.message;
    if (send->decoded->operands->kind != OPERAND_REGISTER)
        return;
    if (!message || message->action != MESSAGE_LOAD || message->is_block || message->is_2d_block) {
        emu_marks_clear(marks, send->decoded->operands->offset,
                        emu_send_result_size(thread, send->decoded));
        return;
    }
    uint32_t enabled = message->result ? enabled_by(thread, &send->channels) : 0;
    check_addresses(taint, thread, send->offset, message, enabled);
    EACH_CHANNEL (i, enabled)
        for (size_t part = 0; part < (size_t)__builtin_popcount(message->components); part++)
            emu_marks_clear(
                marks, message->result + part * message->pitch + (size_t)i * message->slot_size,
                message->slot_size);
}

void emu_taint_step(struct emu_taint *taint, struct emu_thread *thread)
{
    struct register_marks *marks = marks_of(taint, thread);
    const struct instruction *instruction = thread->next;
    const struct decoded *decoded = instruction->decoded;
    if (!marks || emu_instruction_is_refused(instruction))
        return;
    enum isa_kind kind = decoded->opcode->kind;
    if (kind == ISA_ARITHMETIC)
        emu_marks_compute(marks, &thread->registers, decoded, taint->setup->program->gpu->grf_size);
    if (kind == ISA_SEND || kind == ISA_BRANCH)
        note_use(taint, thread, instruction->offset,
                 emu_marks_of_predicate(marks, &thread->registers, &decoded->channels));
    if (kind == ISA_SEND)
        step_send(taint, thread, instruction);
    if (decoded->opcode->flow == ISA_FLOW_CALL && decoded->operands->kind == OPERAND_REGISTER)
        emu_marks_clear(marks, decoded->operands->offset, sizeof(uint64_t));
}
