/* The send instruction: send.SFID result addresses data:LENGTH extended-descriptor descriptor.
 * Every descriptor has the length of the result in bits 24:20. */
#include <string.h>

#include "base/array.h"
#include "emulator/image-access.h"

enum {
    SEND_RESULT,
    SEND_ADDRESSES,
    SEND_DATA,
    SEND_EXTENDED,
    SEND_DESCRIPTOR,
    SEND_OPERANDS
};

#define SAMPLER_NUMBER 2
#define DATA_PORT_1_NUMBER 12
#define GATEWAY_BARRIER 4

static bool fits(uint16_t offset, size_t size)
{
    return size == 0 ||
           (offset >= REGISTER_OFFSET(grf) && offset + size <= sizeof(struct registers));
}

static bool decode_end(struct message *message, struct send_fields *send)
{
    message->action = MESSAGE_END_THREAD;
    return send->decoded->ends_thread;
}

static bool decode_gateway(struct message *message, struct send_fields *send)
{
    if (decode_end(message, send))
        return true;
    message->action = MESSAGE_BARRIER;
    return descriptor_field(send, 2, 0) == GATEWAY_BARRIER && fits(message->addresses, 12);
}

struct shared_function {
    const char *name;
    /* Its id (SFID), on GPUs that have that in the descriptor; 0 for one that those lack. */
    uint8_t number;
    bool (*decode)(struct message *message, struct send_fields *send);
};

static const struct shared_function shared_functions[] = {
    {"ugm", 0, emu_message_decode_lsc},
    {"ugml", 0, emu_message_decode_lsc},
    {"slm", 0, emu_message_decode_lsc},
    {"tgm", 0, emu_message_decode_lsc},
    {"dc0", 10, emu_message_decode_data_port_0},
    {"dcro", 9, emu_message_decode_data_port_0},
    {"dc1", DATA_PORT_1_NUMBER, emu_message_decode_data_port_1},
    {"gtwy", 3, decode_gateway},
    {"ts", 7, decode_end},
};

static bool is_sent_to(const struct send_fields *send, const char *name, unsigned number)
{
    return send->gpu->has_sfid_in_descriptor ? number && number == (send->extended & 15)
                                             : strcmp(name, send->decoded->function) == 0;
}

static const struct shared_function *find_shared_function(const struct send_fields *send)
{
    for (const struct shared_function *function = shared_functions;
         function < shared_functions + COUNT_OF(shared_functions); function++)
        if (is_sent_to(send, function->name, function->number))
            return function;
    return NULL;
}

/* NULL unless the message is for an image. A fence covers images too, whether or not a kernel has
 * any, and is an ordinary message. */
static image_handler *find_image_handler(const struct send_fields *send)
{
    unsigned kind = descriptor_field(send, 18, 14), operation = descriptor_field(send, 5, 0);
    if (is_sent_to(send, "smpl", SAMPLER_NUMBER))
        return emu_run_sampler_message;
    if (is_sent_to(send, "tgm", 0) && operation != LSC_FENCE)
        return operation == LSC_LOAD_BLOCK_2D || operation == LSC_STORE_BLOCK_2D
                   ? emu_run_media_block_lsc_message
                   : emu_run_typed_lsc_message;
    if (!is_sent_to(send, "dc1", DATA_PORT_1_NUMBER))
        return NULL;
    if (kind == DATA_PORT_MEDIA_READ || kind == DATA_PORT_MEDIA_WRITE)
        return emu_run_media_block_message;
    return kind == DATA_PORT_TYPED_READ || kind == DATA_PORT_TYPED_WRITE ? emu_run_typed_message
                                                                         : NULL;
}

/* Components and operands each begin in a new register, and share their payload equally. */
static bool lay_out_payloads(struct message *message, const struct send_fields *send)
{
    unsigned grf_size = send->gpu->grf_size,
             lanes = message->is_block ? 1 : send->decoded->channels.count;
    bool is_atomic = message->action == MESSAGE_ATOMIC, is_load = message->action == MESSAGE_LOAD;
    unsigned parts = is_atomic ? atomic_operand_count(message->atomic)
                               : (unsigned)__builtin_popcount(message->components);
    unsigned length = is_load ? send->result_length : send->data_length;
    unsigned part_size = lanes * message->slot_size;
    message->pitch = parts ? length / parts * grf_size : 0;

    if (!fits(message->addresses, lanes * message->address_size))
        return false;
    if (is_load && !message->result)
        return true;
    if (is_atomic &&
        (message->components != 1 || message->element_size < 2 || message->slot_size < 4 ||
         (message->result && !fits(message->result, part_size))))
        return false;
    return parts == 0 || (message->pitch >= part_size &&
                          fits(is_load ? message->result : message->data, parts * message->pitch));
}

static bool lay_out_2d_block(struct message *message, const struct send_fields *send)
{
    bool loads = message->action == MESSAGE_LOAD;
    unsigned grf_size = send->gpu->grf_size;
    message->pitch = grf_size * (loads ? send->result_length : send->data_length);
    return fits(message->addresses, grf_size) &&
           ((loads && !message->result) ||
            fits(loads ? message->result : message->data, message->pitch));
}

static struct send_fields read_fields(const struct gpu *gpu, const struct decoded *decoded,
                                      uint32_t extended, uint32_t descriptor)
{
    const struct operand *operands = decoded->operands;
    struct send_fields send = {
        .gpu = gpu,
        .decoded = decoded,
        .descriptor = descriptor,
        .extended = extended,
        .beside_extended =
            operands[SEND_EXTENDED].kind == OPERAND_REGISTER ? operands[SEND_EXTENDED].value : 0,
        .data_length = operands[SEND_DATA].length,
        .result_length = isa_result_length(descriptor),
        .first_payload = operands[SEND_ADDRESSES].offset,
        .second_payload = operands[SEND_DATA].offset,
        .result = isa_result_length(descriptor) ? operands[SEND_RESULT].offset : 0,
    };
    /* Before dg2, the length is not shown beside the register. */
    if (!send.data_length && operands[SEND_DATA].kind != OPERAND_NULL)
        send.data_length = isa_data_length(extended);
    return send;
}

static bool decode_message(struct message *message, struct send_fields send)
{
    *message = (struct message){
        .addresses = send.first_payload, .data = send.second_payload, .result = send.result};
    const struct shared_function *function = find_shared_function(&send);
    if (!function || !function->decode(message, &send))
        return false;
    if (send.decoded->ends_thread)
        return message->action == MESSAGE_END_THREAD;
    if (message->is_2d_block)
        return lay_out_2d_block(message, &send);
    return message->action > MESSAGE_ATOMIC || lay_out_payloads(message, &send);
}

static enum outcome deliver(struct emu_thread *thread, const struct isa_channels *channels,
                            const struct message *message)
{
    struct registers *registers = &thread->registers;
    uint32_t enabled = unmasked_channels(registers, channels) & predicate_of(registers, channels);
    if (message->action == MESSAGE_END_THREAD)
        return OUTCOME_ENDED;
    /* A load with no result is a prefetch, which may name any address. */
    if (!enabled || (message->action == MESSAGE_LOAD && !message->result))
        return OUTCOME_NEXT;
    if (message->action == MESSAGE_FENCE) {
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        return OUTCOME_NEXT;
    }
    if (message->action == MESSAGE_BARRIER)
        return emu_barrier_signal(thread, register_at(registers, message->addresses));
    if (message->is_2d_block)
        return emu_message_access_2d_block(thread, message, channels);
    bool observed = false;
    if (!emu_message_access(thread, message, channels, enabled, &observed) &&
        !emu_guard_retry(thread, message, channels, enabled, &observed))
        return OUTCOME_FAULT;
    return observed ? OUTCOME_OBSERVED : OUTCOME_NEXT;
}

static enum outcome run_decoded(struct emu_thread *thread, const struct instruction *instruction)
{
    return deliver(thread, &instruction->channels, instruction->send.message);
}

/* Once admitted, the access is no longer watched, and may take the fast path. */
static enum outcome run_admitted(struct emu_thread *thread, const struct instruction *instruction,
                                 uint32_t enabled)
{
    const struct message *message = instruction->send.message;
    if (!emu_guard_admits(thread, message, &instruction->channels, enabled))
        return OUTCOME_FAULT;
    unsigned watched = thread->watched;
    thread->watched = 0;
    bool is_done = instruction->send.access(thread, message, instruction->channels.count, enabled);
    thread->watched = watched;
    return is_done ? OUTCOME_NEXT : run_decoded(thread, instruction);
}

static enum outcome run_access(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct isa_channels *channels = &instruction->channels;
    const struct registers *registers = &thread->registers;
    uint32_t enabled = unmasked_channels(registers, channels) & predicate_of(registers, channels);
    const struct emu_guard *guard = thread->watched ? thread->group->setup->guard : NULL;
    if (enabled && guard && guard->admit)
        return run_admitted(thread, instruction, enabled);
    if (enabled &&
        instruction->send.access(thread, instruction->send.message, channels->count, enabled))
        return OUTCOME_NEXT;
    return run_decoded(thread, instruction);
}

static uint32_t descriptor_value(struct emu_thread *thread, const struct operand *operand)
{
    if (operand->kind == OPERAND_IMMEDIATE)
        return operand->value;
    return *(const uint32_t *)register_at(&thread->registers, operand->offset);
}

static struct send_fields fields_now(struct emu_thread *thread, const struct decoded *decoded)
{
    return read_fields(thread->group->setup->program->gpu, decoded,
                       descriptor_value(thread, &decoded->operands[SEND_EXTENDED]),
                       descriptor_value(thread, &decoded->operands[SEND_DESCRIPTOR]));
}

size_t emu_send_result_size(struct emu_thread *thread, const struct decoded *decoded)
{
    struct send_fields send = fields_now(thread, decoded);
    return (size_t)send.result_length * send.gpu->grf_size;
}

static enum outcome refuse(struct emu_thread *thread, const struct instruction *instruction,
                           const struct send_fields *send)
{
    return emu_fault_instruction(thread, "unknown message 0x%x 0x%x in %s", send->extended,
                                 send->descriptor, instruction->text);
}

static enum outcome run_for_image(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct isa_channels *channels = &instruction->channels;
    struct send_fields send = fields_now(thread, instruction->decoded);
    image_handler *handler = find_image_handler(&send);
    unsigned grf_size = send.gpu->grf_size;
    if (!handler || !fits(send.first_payload, descriptor_field(&send, 28, 25) * grf_size) ||
        !fits(send.second_payload, send.data_length * grf_size) ||
        !fits(send.result, send.result_length * grf_size))
        return refuse(thread, instruction, &send);
    struct image_access access = {thread, &send,
                                  .enabled = unmasked_channels(&thread->registers, channels) &
                                             predicate_of(&thread->registers, channels)};
    if (access.enabled && !handler(&access))
        return OUTCOME_FAULT;
    return access.observed ? OUTCOME_OBSERVED : OUTCOME_NEXT;
}

static enum outcome run_indirect(struct emu_thread *thread, const struct instruction *instruction)
{
    struct send_fields send = fields_now(thread, instruction->decoded);
    struct message message;
    if (instruction->decoded->operands[SEND_DESCRIPTOR].kind != OPERAND_IMMEDIATE &&
        find_image_handler(&send))
        return run_for_image(thread, instruction);
    if (!decode_message(&message, send))
        return refuse(thread, instruction, &send);
    return deliver(thread, &instruction->channels, &message);
}

bool emu_decode_send(struct emu_program *program, struct instruction *instruction,
                     struct error *error)
{
    struct decoded *decoded = instruction->decoded;
    /* On skl only sends has a second payload. */
    if (decoded->operand_count == SEND_OPERANDS - 1) {
        struct operand *data = &decoded->operands[SEND_DATA];
        memmove(data + 1, data, 2 * sizeof *data);
        *data = (struct operand){.kind = OPERAND_NULL};
        decoded->operand_count++;
    }
    if (decoded->operand_count != SEND_OPERANDS)
        return error_set(error, "cannot emulate the operands");
    const struct operand *extended = &decoded->operands[SEND_EXTENDED];
    const struct operand *descriptor = &decoded->operands[SEND_DESCRIPTOR];
    instruction->run = run_indirect;
    if (descriptor->kind != OPERAND_IMMEDIATE)
        return true;

    struct send_fields send =
        read_fields(program->gpu, decoded, extended->value, descriptor->value);
    if (find_image_handler(&send)) {
        instruction->run = run_for_image;
        return true;
    }
    struct message message;
    if (!decode_message(&message, send))
        return error_set(error, "unknown message");
    /* A scratch message is the same whatever its extended descriptor holds. */
    if (extended->kind == OPERAND_IMMEDIATE || message.base == BASE_SCRATCH) {
        instruction->send.access = emu_message_direct_access(&message, decoded->channels.count);
        instruction->run = instruction->send.access ? run_access : run_decoded;
        instruction->send.message = arena_copy(&program->arena, &message, sizeof message);
    }
    return true;
}
