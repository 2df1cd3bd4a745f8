/* Liveness of the bytes of a load. The instructions after it are scanned in address order,
 * without following branches, which is enough for the purpose: what is unused on one path is seldom
 * used on another, and a byte that is wrongly called unused is only not checked. */
#include <string.h>

#include "emulator/thread.h"

/* Bytes of registers that one load fills. */
#define MAX_RESULT 2048
#define MAX_INSTRUCTIONS 4096

enum byte_use {
    USE_UNKNOWN,
    USE_READ,
    USE_OVERWRITTEN,
};

struct result {
    int offset, size;
    uint8_t uses[MAX_RESULT];
};

static void note_use(struct result *result, int offset, int size, enum byte_use byte_use)
{
    int begin = offset - result->offset, end = begin + size;
    for (int i = begin > 0 ? begin : 0; i < end && i < result->size; i++)
        if (result->uses[i] == USE_UNKNOWN)
            result->uses[i] = byte_use;
}

static void note_operand(struct result *result, const struct operand *operand, unsigned count,
                         enum byte_use byte_use)
{
    int size = (int)type_size(operand->type);
    if (byte_use == USE_READ &&
        (operand->kind == OPERAND_INDIRECT || operand->kind == OPERAND_INDIRECT_ROWS))
        note_use(result, result->offset, result->size, byte_use);
    for (unsigned i = 0; operand->kind == OPERAND_REGISTER && i < count; i++)
        note_use(result, operand->offset + (int)isa_region_element(operand->region, i) * size, size,
                 byte_use);
}

static int payload_size(const struct message *message, unsigned parts)
{
    return (int)parts * (message->is_block ? message->slot_size : message->pitch);
}

static void follow_send(struct result *result, const struct instruction *send)
{
    const struct message *message = send->send.message;
    if (!message) {
        note_use(result, result->offset, result->size, USE_READ);
        return;
    }
    if (message->action > MESSAGE_ATOMIC)
        return;
    if (message->is_2d_block) {
        note_use(result, message->addresses, MAX_GRF_SIZE, USE_READ);
        if (message->action == MESSAGE_STORE)
            note_use(result, message->data, message->pitch, USE_READ);
        return;
    }
    unsigned parts = __builtin_popcount(message->components);
    note_use(result, message->addresses, send->decoded->channels.count * message->address_size,
             USE_READ);
    if (message->action != MESSAGE_LOAD)
        note_use(result, message->data,
                 payload_size(message, message->action == MESSAGE_STORE
                                           ? parts
                                           : atomic_operand_count(message->atomic)),
                 USE_READ);
    if (message->action != MESSAGE_STORE && message->result)
        note_use(result, message->result, payload_size(message, parts), USE_OVERWRITTEN);
}

/* Each channel for itself. */
static bool computes(const struct decoded *decoded)
{
    return decoded->opcode->kind == ISA_ARITHMETIC && decoded->operand_count > 0 &&
           !(decoded->opcode->traits & ISA_MATRIX);
}

static void follow_matrix(struct result *result, const struct decoded *decoded)
{
    for (unsigned i = decoded->operand_count; i-- > 0;)
        if (decoded->operands[i].kind == OPERAND_REGISTER)
            note_use(result, decoded->operands[i].offset, decoded->operands[i].matrix_size,
                     i == ISA_MATRIX_D ? USE_OVERWRITTEN : USE_READ);
}

static void follow(struct result *result, const struct instruction *instruction)
{
    const struct decoded *decoded = instruction->decoded;
    if (decoded->opcode->kind == ISA_SEND) {
        follow_send(result, instruction);
    } else if (strcmp(decoded->name, "call") == 0 || strcmp(decoded->name, "ret") == 0) {
        note_use(result, result->offset, result->size, USE_READ);
    } else if (decoded->opcode->traits & ISA_MATRIX) {
        follow_matrix(result, decoded);
    } else if (computes(decoded)) {
        for (unsigned i = 1; !emu_only_waits(decoded) && i < decoded->operand_count; i++)
            note_operand(result, &decoded->operands[i], decoded->channels.count, USE_READ);
        if (decoded->channels.predicate == PREDICATE_NONE || strcmp(decoded->name, "sel") == 0)
            note_operand(result, &decoded->operands[0], decoded->channels.count, USE_OVERWRITTEN);
    }
}

uint64_t emu_batch_used_bytes(const struct emu_batch *batch)
{
    const struct message *message = batch->message;
    const struct emu_program *program = batch->thread->group->setup->program;
    const struct instruction *load = emu_program_at(program, batch->offset);
    struct result result = {.offset = message->result,
                            .size = payload_size(message, __builtin_popcount(message->components))};
    if (message->action != MESSAGE_LOAD || batch->access.size > 64 || result.size > MAX_RESULT)
        return UINT64_MAX;
    size_t left = program->instructions + program->instruction_count - load - 1;
    for (size_t i = 1; i <= left && memchr(result.uses, USE_UNKNOWN, result.size); i++) {
        if (i == MAX_INSTRUCTIONS)
            note_use(&result, result.offset, result.size, USE_READ);
        follow(&result, load + i);
    }
    uint64_t used = 0;
    unsigned first = __builtin_ctz(message->components), part = 0;
    unsigned lanes = message->is_block ? 1 : load->decoded->channels.count;
    for (unsigned rest = message->components; rest; rest &= rest - 1, part++)
        for (unsigned i = 0; i < lanes * message->element_size; i++) {
            unsigned byte = i % message->element_size;
            size_t at = part * message->pitch + i / message->element_size * message->slot_size;
            if (at + byte < (size_t)result.size && result.uses[at + byte] == USE_READ)
                used |= UINT64_C(1)
                        << ((__builtin_ctz(rest) - first) * message->element_size + byte);
        }
    return used ? used : UINT64_MAX;
}

static bool is_scalar(const struct operand *operand)
{
    return operand->kind == OPERAND_REGISTER && operand->region.vertical == 0 &&
           operand->region.horizontal == 0;
}

bool emu_load_is_used_from(const struct emu_program *program, const struct instruction *load,
                           size_t byte)
{
    const struct message *message = load->send.message;
    struct result tail = {.offset = message->result + (int)byte,
                          .size = (int)(message->element_size - byte)};
    const struct instruction *end = program->instructions + program->instruction_count;
    for (const struct instruction *at = load + 1; at < end && tail.size <= MAX_RESULT; at++) {
        const struct decoded *decoded = at->decoded;
        if (decoded->opcode->kind == ISA_BRANCH)
            break;
        bool is_sure = computes(decoded) && decoded->operands[0].kind != OPERAND_NULL &&
                       decoded->channels.predicate == PREDICATE_NONE;
        for (unsigned i = 1; is_sure && i < decoded->operand_count; i++)
            if (is_scalar(&decoded->operands[i]))
                note_operand(&tail, &decoded->operands[i], 1, USE_READ);
        if (memchr(tail.uses, USE_READ, tail.size))
            return true;
        /* After any other use of a byte, a later read of it proves nothing. */
        follow(&tail, at);
        if (computes(decoded))
            note_operand(&tail, &decoded->operands[0], decoded->channels.count, USE_OVERWRITTEN);
        for (int i = 0; i < tail.size; i++)
            tail.uses[i] = tail.uses[i] == USE_UNKNOWN ? USE_UNKNOWN : USE_OVERWRITTEN;
    }
    return false;
}
