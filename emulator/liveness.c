/* Which bytes of a load the code goes on to use. The instructions after it are read in the order in
 * which they stand, which is enough for the purpose: what is unused on one path is seldom used on
 * another, and a byte that is wrongly called unused is only not checked. */
#include <string.h>

#include "emulator/salvage.h"

/* Bytes of registers that one load fills. */
#define MAX_RESULT 2048
#define MAX_INSTRUCTIONS 4096

enum fate {
    FATE_OPEN,
    FATE_READ,
    FATE_OVERWRITTEN,
};

struct result {
    int offset, size;
    uint8_t fates[MAX_RESULT];
};

static void settle(struct result *result, int offset, int size, enum fate fate)
{
    int begin = offset - result->offset, end = begin + size;
    for (int i = begin > 0 ? begin : 0; i < end && i < result->size; i++)
        if (result->fates[i] == FATE_OPEN)
            result->fates[i] = fate;
}

static void settle_operand(struct result *result, const struct operand *operand, unsigned count,
                           enum fate fate)
{
    int size = (int)type_size(operand->type);
    if (fate == FATE_READ &&
        (operand->kind == OPERAND_INDIRECT || operand->kind == OPERAND_INDIRECT_ROWS))
        settle(result, result->offset, result->size, fate);
    for (unsigned i = 0; operand->kind == OPERAND_REGISTER && i < count; i++)
        settle(result, operand->offset + (int)isa_region_element(operand->region, i) * size, size,
               fate);
}

static int payload_size(const struct message *message, unsigned parts)
{
    return (int)parts * (message->is_block ? message->slot_size : message->pitch);
}

static void follow_send(struct result *result, const struct instruction *send)
{
    const struct message *message = send->send.message;
    if (!message) {
        settle(result, result->offset, result->size, FATE_READ);
        return;
    }
    if (message->action > MESSAGE_ATOMIC)
        return;
    unsigned parts = __builtin_popcount(message->components);
    settle(result, message->addresses, send->syntax.channels.count * message->address_size,
           FATE_READ);
    if (message->action != MESSAGE_LOAD)
        settle(result, message->data,
               payload_size(message, message->action == MESSAGE_STORE
                                         ? parts
                                         : atomic_operand_count(message->atomic)),
               FATE_READ);
    if (message->action != MESSAGE_STORE && message->result)
        settle(result, message->result, payload_size(message, parts), FATE_OVERWRITTEN);
}

static void follow(struct result *result, const struct instruction *instruction)
{
    const struct syntax *syntax = &instruction->syntax;
    if (emu_send_family.knows(syntax)) {
        follow_send(result, instruction);
    } else if (strcmp(syntax->name, "call") == 0 || strcmp(syntax->name, "ret") == 0) {
        settle(result, result->offset, result->size, FATE_READ);
    } else if (emu_arithmetic_family.knows(syntax) && syntax->operand_count > 0) {
        /* IGC copies a register to nowhere to wait for it. */
        bool only_waits = syntax->operands[0].kind == OPERAND_NULL && !syntax->condition &&
                          strcmp(syntax->name, "mov") == 0;
        for (unsigned i = 1; !only_waits && i < syntax->operand_count; i++)
            settle_operand(result, &syntax->operands[i], syntax->channels.count, FATE_READ);
        if (syntax->channels.predicate == PREDICATE_NONE || strcmp(syntax->name, "sel") == 0)
            settle_operand(result, &syntax->operands[0], syntax->channels.count, FATE_OVERWRITTEN);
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
    for (size_t i = 1; i <= left && memchr(result.fates, FATE_OPEN, result.size); i++) {
        if (i == MAX_INSTRUCTIONS)
            settle(&result, result.offset, result.size, FATE_READ);
        follow(&result, load + i);
    }
    uint64_t used = 0;
    unsigned first = __builtin_ctz(message->components), part = 0;
    unsigned lanes = message->is_block ? 1 : load->syntax.channels.count;
    for (unsigned rest = message->components; rest; rest &= rest - 1, part++)
        for (unsigned i = 0; i < lanes * message->element_size; i++) {
            unsigned byte = i % message->element_size;
            size_t at = part * message->pitch + i / message->element_size * message->slot_size;
            if (at + byte < (size_t)result.size && result.fates[at + byte] == FATE_READ)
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
        const struct syntax *syntax = &at->syntax;
        if (emu_branch_family.knows(syntax))
            break;
        bool is_sure = emu_arithmetic_family.knows(syntax) && syntax->operand_count > 0 &&
                       syntax->operands[0].kind != OPERAND_NULL &&
                       syntax->channels.predicate == PREDICATE_NONE;
        for (unsigned i = 1; is_sure && i < syntax->operand_count; i++)
            if (is_scalar(&syntax->operands[i]))
                settle_operand(&tail, &syntax->operands[i], 1, FATE_READ);
        if (memchr(tail.fates, FATE_READ, tail.size))
            return true;
        /* Whatever else touches a byte leaves it in doubt. */
        follow(&tail, at);
        if (emu_arithmetic_family.knows(syntax) && syntax->operand_count > 0)
            settle_operand(&tail, &syntax->operands[0], syntax->channels.count, FATE_OVERWRITTEN);
        for (int i = 0; i < tail.size; i++)
            tail.fates[i] = tail.fates[i] == FATE_OPEN ? FATE_OPEN : FATE_OVERWRITTEN;
    }
    return false;
}
