#include "isa/access.h"

#include <sys/param.h>

/* In registers. */
enum {
    LONGEST_PAYLOAD = 32,
    LARGEST_MATRIX = 8,
    MOST_ACCUMULATORS = 16,
};

static const struct isa_region contiguous = {1, 1, 0};

/* A payload's length is beside it, or else in a descriptor. -1 if that is in a register. */
static int payload_length(const struct isa_instruction *instruction,
                          const struct isa_operand *payload)
{
    if (payload->has_length)
        return payload->length;
    const struct isa_operand *descriptor = &instruction->operands[instruction->operand_count - 1];
    if (payload->role == ROLE_DATA && descriptor > payload)
        descriptor--;
    if (descriptor->role != ROLE_DESCRIPTOR || descriptor->kind != OPERAND_IMMEDIATE)
        return -1;
    return (int)(payload->role == ROLE_DESTINATION ? isa_result_length(descriptor->value)
                 : payload->role == ROLE_DATA      ? isa_data_length(descriptor->value)
                                                   : descriptor->value >> 25 & 15);
}

static struct isa_access reshaped(struct isa_access access, unsigned count, unsigned size,
                                  bool is_upper_bound)
{
    access.count = count;
    access.size = size;
    access.region = contiguous;
    access.is_per_channel = false;
    access.is_upper_bound = is_upper_bound;
    return access;
}

/* `dpas.8x4` has a systolic depth of 8, the only one in any GPU, and 4 rows. At each depth a
 * channel multiplies as many elements as fill a dword, but at most 8. */
bool isa_matrix_shape(const struct isa_instruction *instruction, uint32_t grf_size,
                      struct isa_matrix *matrix)
{
    const char *shape = instruction->function.begin;
    if (instruction->operand_count != ISA_MATRIX_OPERANDS ||
        instruction->function.end - shape != 3 || shape[0] != '8' || shape[1] != 'x' ||
        shape[2] < '1' || shape[2] > '8')
        return false;
    unsigned a_bits = type_bit_size(instruction->operands[ISA_MATRIX_A].type);
    unsigned b_bits = type_bit_size(instruction->operands[ISA_MATRIX_B].type);
    unsigned widest = MAX(MAX(a_bits, b_bits), 4);
    matrix->rows = shape[2] - '0';
    matrix->columns = 8 * (32 / widest);
    matrix->own_size = matrix->rows * matrix->columns * a_bits / 8;
    if (isa_text_is(instruction->mnemonic, "dpasw"))
        matrix->own_size =
            MIN(matrix->own_size, howmany(matrix->own_size, 2 * grf_size) * grf_size);
    return a_bits && b_bits && widest <= 32;
}

static struct isa_access matrix_access(const struct isa_instruction *instruction,
                                       struct isa_access access, uint32_t grf_size)
{
    struct isa_matrix matrix;
    if (!isa_matrix_shape(instruction, grf_size, &matrix))
        return reshaped(access, LARGEST_MATRIX, grf_size, true);
    unsigned bits = type_bit_size(access.operand->type), channels = instruction->channels.count;
    switch (access.operand - instruction->operands) {
    case ISA_MATRIX_A:
        return reshaped(access, matrix.own_size / 8, 8, false);
    case ISA_MATRIX_B:
        return reshaped(access, matrix.columns * bits / 32, 4 * channels, false);
    default:
        return reshaped(access, matrix.rows, channels * bits / 8, false);
    }
}

struct isa_access isa_operand_access(const struct isa_instruction *instruction,
                                     const struct isa_operand *operand, uint32_t grf_size)
{
    const struct isa_opcode *opcode = instruction->opcode;
    unsigned count = instruction->channels.count;
    struct isa_access access = {
        .operand = operand,
        .offset = isa_operand_offset(operand, grf_size),
        .count = count,
        .size = type_size(operand->type),
        .region = operand->region,
        .file = operand->file,
        .is_write = operand->role == ROLE_DESTINATION && operand->kind == OPERAND_REGISTER,
        .is_per_channel = true,
    };
    if (operand->kind != OPERAND_REGISTER) {
        bool has_rows = operand->kind == OPERAND_INDIRECT_ROWS;
        return reshaped(access, 1 + has_rows * (count - 1) / operand->region.width, 2, false);
    }
    if (operand->role == ROLE_DESCRIPTOR || operand->role == ROLE_SURFACE)
        return reshaped(access, 1, 4, false);
    if (isa_is_message(opcode)) {
        int length = payload_length(instruction, operand);
        return reshaped(access, length < 0 ? LONGEST_PAYLOAD : length, grf_size, length < 0);
    }
    /* A call leaves the return address and the caller's lanes, which ret reads. */
    if (opcode->kind == ISA_BRANCH)
        return reshaped(access, access.is_write || opcode->flow == ISA_FLOW_END ? 2 : 1, 4, false);
    if (opcode->traits & ISA_MATRIX)
        return matrix_access(instruction, access, grf_size);
    if (opcode->traits & ISA_TWO_RESULTS && access.is_write)
        return reshaped(access, 2, count * 4 > grf_size ? count * 4 : grf_size, false);
    return access.size ? access : reshaped(access, count, 8, true);
}

/* The bytes that hold the channels' bits. */
static struct isa_access flag_access(const struct isa_channels *channels, bool is_write)
{
    unsigned first = channels->flag_bit, count = channels->count;
    if (!is_write && channels->group_size > count) {
        count = channels->group_size;
        first -= first % count;
    }
    struct isa_access access = {.file = ISA_FLAGS, .is_write = is_write};
    if (!is_write &&
        (channels->predicate == PREDICATE_EITHER || channels->predicate == PREDICATE_BOTH))
        return reshaped(access, 2, 4, true);
    access.offset = 4 * channels->flag + first / 8;
    return reshaped(access, 1, (first % 8 + count + 7) / 8, false);
}

/* It lies in the accumulators as the destination does in its own register. */
static struct isa_access accumulator_access(const struct isa_instruction *instruction,
                                            uint32_t grf_size, bool is_write)
{
    struct isa_access access = {.file = ISA_ACCUMULATORS, .is_write = is_write};
    const struct isa_operand *destination = isa_find_operand(instruction, ROLE_DESTINATION);
    if (!destination || instruction->opcode->traits & ISA_MATH_MACRO)
        return reshaped(access, MOST_ACCUMULATORS, grf_size, true);
    if (destination->kind == OPERAND_REGISTER)
        access.offset = isa_operand_offset(destination, grf_size) % grf_size;
    access.count = instruction->channels.count;
    access.size = type_size(destination->type);
    access.region = destination->region;
    access.is_per_channel = true;
    return access;
}

size_t isa_accesses(const struct isa_instruction *instruction, uint32_t grf_size,
                    struct isa_access accesses[ISA_MAX_ACCESSES])
{
    unsigned traits = instruction->opcode->traits;
    size_t count = 0;
    if (instruction->channels.predicate)
        accesses[count++] = flag_access(&instruction->channels, false);
    if (instruction->condition && !(traits & ISA_SELECTS))
        accesses[count++] = flag_access(&instruction->channels, true);
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].name.begin)
            accesses[count++] =
                isa_operand_access(instruction, &instruction->operands[i], grf_size);
    if (traits & (ISA_READS_ACCUMULATOR | ISA_MATH_MACRO))
        accesses[count++] = accumulator_access(instruction, grf_size, false);
    if (traits & (ISA_WRITES_ACCUMULATOR | ISA_MATH_MACRO) || instruction->writes_accumulator)
        accesses[count++] = accumulator_access(instruction, grf_size, true);
    return count;
}
