/* The values that a send moves between registers and memory. */
#include <sys/param.h>

#include "emulator/trace-graph.h"

/* One element of one channel. */
struct element {
    /* In struct registers; below the flags if the emulator moves it by way of its temporaries. */
    size_t slot;
    uint8_t *bytes;
    /* Its size, lane and place in memory. */
    struct emu_value value;
};

static bool is_register(size_t offset)
{
    return offset >= REGISTER_OFFSET(flags);
}

static uint32_t read_slot(struct emu_trace *trace, const struct emu_thread *thread, size_t slot,
                          unsigned size, uint8_t lane)
{
    return trace_read_register(trace, thread, slot, (struct emu_value){.size = size, .lane = lane});
}

/* For a message whose layout is not known: the lane's dword in each of the first registers of both
 * payloads, which hold coordinates and colours; or all of a header. */
static void add_payloads(struct emu_trace *trace, const struct emu_thread *thread,
                         const struct decoded *decoded, uint8_t lane, struct trace_inputs *inputs)
{
    const struct operand *addresses = &decoded->operands[1], *data = addresses + 1;
    bool is_header = lane == EMU_ALL_LANES;
    size_t pitch = is_header ? 4 : 4 * (size_t)decoded->channels.count;
    size_t start = is_header ? 0 : 4 * (size_t)(lane - decoded->channels.first);
    for (size_t i = 0; addresses->kind == OPERAND_REGISTER && i < (is_header ? 8 : 2); i++)
        trace_add_input(inputs,
                        read_slot(trace, thread, addresses->offset + start + i * pitch, 4, lane),
                        EMU_ROLE_ADDRESS);
    size_t end = data->length * (size_t)trace->setup.program->gpu->grf_size;
    for (size_t at = start; !is_header && data->kind == OPERAND_REGISTER && at < end; at += pitch)
        trace_add_input(inputs, read_slot(trace, thread, data->offset + at, 4, lane),
                        EMU_ROLE_OTHER_DATA);
}

static void add_address(struct emu_trace *trace, const struct emu_batch *batch, unsigned channel,
                        uint8_t lane, struct trace_inputs *inputs)
{
    const struct message *message = batch->message;
    size_t size = message->address_size;
    if (!is_register(message->addresses))
        add_payloads(trace, batch->thread, batch->thread->next[-1].decoded, lane, inputs);
    else if (size)
        trace_add_input(
            inputs,
            read_slot(trace, batch->thread, message->addresses + channel * size, size, lane),
            EMU_ROLE_ADDRESS);
}

static void trace_load(struct emu_trace *trace, const struct emu_batch *batch,
                       struct element element, struct trace_inputs *inputs)
{
    if (!is_register(element.slot))
        return;
    trace_add_input(inputs, trace_read(trace, element.bytes, element.value), EMU_ROLE_SOURCE_0);
    element.value.kind =
        batch->message->action == MESSAGE_LOAD ? EMU_VALUE_LOADED : EMU_VALUE_RETURNED;
    element.value.is_copy = true;
    trace_expect(
        trace,
        (struct trace_result){.bytes = register_at(&batch->thread->registers, element.slot),
                              .size = batch->message->is_block ? 0 : batch->message->slot_size},
        element.value, inputs);
}

static void trace_store(struct emu_trace *trace, const struct emu_batch *batch,
                        struct element element, struct trace_inputs *inputs)
{
    struct emu_value value = element.value;
    value.kind = EMU_VALUE_STORED;
    value.is_copy = is_register(element.slot);
    trace_add_input(inputs, read_slot(trace, batch->thread, element.slot, value.size, value.lane),
                    EMU_ROLE_SOURCE_0);
    trace_expect(trace, (struct trace_result){.bytes = element.bytes}, value, inputs);
}

/* The lanes take their turns, so each must see the one before it in the shadow. Until the message
 * has run, the cell has its first bits. */
static void trace_atomic(struct emu_trace *trace, const struct emu_batch *batch, unsigned channel,
                         struct element element, struct trace_inputs *inputs)
{
    const struct message *message = batch->message;
    struct emu_value value = element.value;
    struct trace_inputs of_result = *inputs;
    element.slot = emu_batch_slot(batch, message->result, channel, 0);
    trace_load(trace, batch, element, &of_result);
    if (message->atomic == ATOMIC_LOAD)
        return;
    trace_add_input(inputs, trace_read(trace, element.bytes, value), EMU_ROLE_OTHER_DATA);
    size_t slot = emu_batch_slot(batch, message->data, channel, 0);
    for (size_t i = 0; i < atomic_operand_count(message->atomic); i++)
        trace_add_input(
            inputs,
            read_slot(trace, batch->thread, slot + i * message->pitch, value.size, value.lane), i);
    bool is_float = message->atomic >= ATOMIC_FLOAT_ADD && message->atomic != ATOMIC_COMPARE_SWAP;
    value.kind = EMU_VALUE_ATOMIC;
    value.type = !is_float         ? TYPE_NONE
                 : value.size == 8 ? TYPE_DF
                 : value.size == 4 ? TYPE_F
                                   : TYPE_HF;
    value.is_order_dependent = is_float || batch->compares || batch->exchanges;
    trace_expect(trace, (struct trace_result){.bytes = element.bytes}, value, inputs);
    if (!trace->failed)
        trace_write(trace, element.bytes, value.size, (uint32_t)trace->values.count - 1);
}

static void trace_channel(struct emu_trace *trace, const struct emu_batch *batch, unsigned channel)
{
    const struct message *message = batch->message;
    const struct emu_thread *thread = batch->thread;
    bool is_private =
        (uintptr_t)batch->bytes[channel] - (uintptr_t)thread->private.bytes < thread->private.size;
    bool is_global = message->base == BASE_GLOBAL || message->base == BASE_SURFACE;
    struct emu_value value = {
        .size = message->element_size > 8 ? 4 : message->element_size,
        .lane = batch->is_scalar ? EMU_ALL_LANES : batch->first_lane + channel,
        .space = !is_global   ? batch->access.space
                 : is_private ? EMU_SPACE_PRIVATE
                              : EMU_SPACE_GLOBAL,
        .is_in_memory = true,
    };
    struct trace_inputs addresses = {0};
    add_address(trace, batch, channel, value.lane, &addresses);
    size_t start = message->action == MESSAGE_LOAD ? message->result : message->data;
    for (uint32_t byte = 0; byte < batch->access.size; byte += value.size) {
        struct element element = {emu_batch_slot(batch, start, channel, byte),
                                  batch->bytes[channel] + byte, value};
        element.value.address = batch->addresses[channel] + byte;
        element.value.size = MIN(value.size, batch->access.size - byte);
        struct trace_inputs inputs = addresses;
        if (message->action == MESSAGE_ATOMIC)
            trace_atomic(trace, batch, channel, element, &inputs);
        else if (element.slot)
            (message->action == MESSAGE_LOAD ? trace_load : trace_store)(trace, batch, element,
                                                                         &inputs);
    }
}

static void trace_spill(struct emu_trace *trace, const struct emu_batch *batch, unsigned channel)
{
    const struct message *message = batch->message;
    bool loads = message->action == MESSAGE_LOAD;
    size_t size = MIN(message->element_size, 4);
    for (uint32_t byte = 0; byte < batch->access.size; byte += size) {
        size_t slot = emu_batch_slot(batch, loads ? message->result : message->data, channel, byte);
        const uint8_t *in_memory = batch->bytes[channel] + byte;
        const uint8_t *in_register = register_at(&batch->thread->registers, slot);
        if (slot)
            trace_copy(trace, loads ? in_register : in_memory, loads ? in_memory : in_register,
                       size);
    }
}

void trace_batch(struct emu_trace *trace, const struct emu_batch *batch)
{
    const struct message *message = batch->message;
    bool is_spill = message->base == BASE_SCRATCH && batch->is_scalar;
    /* An increment whose result is not wanted has only its addresses. */
    if (is_register(message->result) || is_register(message->data) ||
        is_register(message->addresses))
        trace->known_channels |= message->is_block ? UINT32_MAX : batch->channels;
    EACH_CHANNEL (i, batch->channels)
        (is_spill ? trace_spill : trace_channel)(trace, batch, i);
}

/* A channel that faulted: a load has left zeros, and a store nothing. */
static void trace_dropped(struct emu_trace *trace, struct emu_thread *thread,
                          const struct instruction *send, unsigned channel)
{
    const struct message *message = send->send.message;
    const struct emu_batch batch = {.thread = thread, .message = message};
    struct emu_value value = {.size = MIN(message->element_size, 8),
                              .lane = trace_lane(&send->channels, channel),
                              .kind = EMU_VALUE_DROPPED};
    struct trace_inputs inputs = {0};
    add_address(trace, &batch, channel, value.lane, &inputs);
    if (message->action != MESSAGE_LOAD)
        trace_add(trace, value, &inputs);
    value.kind = EMU_VALUE_LOADED;
    for (size_t part = 0; message->result && part < (size_t)__builtin_popcount(message->components);
         part++) {
        size_t slot =
            message->result + part * message->pitch + (size_t)channel * message->slot_size;
        trace_expect(trace,
                     (struct trace_result){.bytes = register_at(&thread->registers, slot),
                                           .size = message->slot_size},
                     value, &inputs);
    }
}

/* What a sampler or a 2-D block has left in the result. */
static void trace_opaque_result(struct emu_trace *trace, struct emu_thread *thread,
                                const struct decoded *decoded, uint32_t enabled)
{
    const struct isa_channels *channels = &decoded->channels;
    size_t size = emu_send_result_size(thread, decoded), start = decoded->operands->offset;
    for (size_t at = 0; at < size && start + at < sizeof thread->registers; at += 4) {
        unsigned channel = at / 4 % channels->count;
        struct emu_value value = {
            .size = 4, .lane = trace_lane(channels, channel), .kind = EMU_VALUE_LOADED};
        struct trace_inputs inputs = {0};
        if (!(enabled >> channel & 1))
            continue;
        if (!channels->unmasked)
            add_payloads(trace, thread, decoded, value.lane, &inputs);
        trace_expect(trace,
                     (struct trace_result){.bytes = register_at(&thread->registers, start + at)},
                     value, &inputs);
    }
}

void trace_end_send(struct emu_trace *trace, struct emu_thread *thread,
                    const struct instruction *send)
{
    const struct message *message = send->send.message;
    const struct registers *registers = &thread->registers;
    uint32_t unknown = unmasked_channels(registers, &send->channels) &
                       predicate_of(registers, &send->channels) & ~trace->known_channels;
    if (message && message->action <= MESSAGE_ATOMIC && !message->is_block &&
        !message->is_2d_block) {
        EACH_CHANNEL (i, unknown)
            trace_dropped(trace, thread, send, i);
    } else if (unknown && send->decoded->operands->kind == OPERAND_REGISTER) {
        trace_opaque_result(trace, thread, send->decoded, unknown);
    }
}
