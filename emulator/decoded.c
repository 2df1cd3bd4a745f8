#include "emulator/decoded.h"

#include "base/text.h"

/* Where each register file is in struct registers, and how many registers it has. */
static const struct {
    uint16_t offset, count;
} files[ISA_FILE_COUNT] = {
    [ISA_GRF] = {REGISTER_OFFSET(grf), MAX_GRF_COUNT},
    [ISA_ACCUMULATORS] = {REGISTER_OFFSET(accumulators), ACCUMULATOR_COUNT},
    [ISA_ADDRESS] = {REGISTER_OFFSET(address), 1},
    [ISA_FLAGS] = {REGISTER_OFFSET(flags), 4},
    [ISA_CONTROL] = {REGISTER_OFFSET(control), 1},
    [ISA_STATE] = {REGISTER_OFFSET(state), 1},
    [ISA_NOTIFICATION] = {REGISTER_OFFSET(notification), 1},
    [ISA_TIMER] = {REGISTER_OFFSET(timer), 1},
    [ISA_MESSAGE_CONTROL] = {REGISTER_OFFSET(message), 1},
    [ISA_CHANNEL_ENABLE] = {REGISTER_OFFSET(active), 1},
};

int emu_operand_span(const struct operand *operand, unsigned channel_count)
{
    return (int)((isa_region_element(operand->region, channel_count - 1) + 1) *
                 type_size(operand->type));
}

size_t emu_operand_address_register(const struct decoded *decoded, const struct operand *operand,
                                    unsigned channel)
{
    unsigned row = text_is(decoded->name, "movi")           ? channel
                   : operand->kind == OPERAND_INDIRECT_ROWS ? channel / operand->region.width
                                                            : 0;
    return operand->offset + row * sizeof(uint16_t);
}

size_t emu_operand_place(const struct registers *registers, const struct decoded *decoded,
                         const struct operand *operand, unsigned channel)
{
    size_t size = type_size(operand->type);
    if (operand->kind != OPERAND_REGISTER && !emu_operand_is_indirect(operand))
        return 0;
    size_t distance = isa_region_element(operand->region, channel) * size;
    if (operand->kind == OPERAND_REGISTER)
        return operand->offset + distance;
    uint16_t start;
    memcpy(&start,
           (const uint8_t *)registers + emu_operand_address_register(decoded, operand, channel),
           sizeof start);
    size_t address = start + operand->value + (text_is(decoded->name, "movi") ? 0 : distance);
    return REGISTER_OFFSET(grf) + (address % sizeof registers->grf & -size);
}

/* False if the emulator lacks its type, or it runs past the end of its register file. */
static bool resolve_operand(struct operand *operand, const struct isa_operand *parsed,
                            const struct isa_instruction *instruction, uint32_t grf_size)
{
    *operand = (struct operand){
        .kind = parsed->kind,
        .type = parsed->kind == OPERAND_PACKED ? isa_types[parsed->type].element
                : parsed->type                 ? parsed->type
                                               : TYPE_UD,
        .region = parsed->region,
        .negate = parsed->negate,
        .absolute = parsed->absolute,
        .saturate = parsed->saturate,
        .length = parsed->length,
        .value = parsed->value,
    };
    bool is_matrix = instruction->opcode->traits & ISA_MATRIX;
    if (parsed->kind == OPERAND_SYMBOL || !(is_matrix || emu_supports_type(operand->type)))
        return false;
    if (!parsed->name.begin)
        return true;
    struct isa_access access = isa_operand_access(instruction, parsed, grf_size);
    /* A message's payloads are checked when its descriptors are known. */
    unsigned span = parsed->kind == OPERAND_REGISTER && !is_matrix
                        ? emu_operand_span(operand, parsed->type ? instruction->channels.count : 1)
                        : access.count * access.size;
    operand->matrix_size = is_matrix ? span : 0;
    operand->offset = (int16_t)(files[parsed->file].offset + access.offset);
    return access.offset + span <=
           files[parsed->file].count * isa_register_size(parsed->file, grf_size);
}

bool emu_resolve_operands(struct decoded *decoded, const struct isa_instruction *parsed,
                          uint32_t grf_size, struct error *error)
{
    *decoded = (struct decoded){.channels = parsed->channels,
                                .opcode = parsed->opcode,
                                .condition = parsed->condition,
                                .ends_thread = parsed->ends_thread,
                                .writes_accumulator = parsed->writes_accumulator};
    isa_text_copy(decoded->name, sizeof decoded->name, parsed->mnemonic);
    isa_text_copy(decoded->function, sizeof decoded->function, parsed->function);
    if (parsed->opcode->traits & ISA_MATRIX &&
        !isa_matrix_shape(parsed, grf_size, &decoded->matrix))
        return error_set(error, "cannot emulate the shape");
    const char *word = parsed->bad_word;
    if (!word && parsed->condition == CONDITION_UNORDERED)
        word = strstr(parsed->function.end, "(un)");
    for (unsigned i = 0; !word && i < parsed->operand_count; i++)
        if (i == MAX_OPERANDS || !resolve_operand(&decoded->operands[decoded->operand_count++],
                                                  &parsed->operands[i], parsed, grf_size))
            word = parsed->operands[i].word.begin;
    if (word)
        return error_set(error, "cannot emulate %.*s", (int)(text_word_end(word) - word), word);
    if (decoded->channels.flag_bit + decoded->channels.count > 32)
        return error_set(error, "the channels run past the end of their flag register");
    return true;
}
