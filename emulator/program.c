#include "emulator/program.h"

#include <stdlib.h>
#include <string.h>

#include "emulator/disassembler.h"
#include "emulator/lower.h"
#include "emulator/thread.h"

#define CODE_SIZE_LIMIT ((size_t)64 << 20)

static enum outcome run_refused(struct emu_thread *thread, const struct instruction *instruction)
{
    return emu_fault_instruction(thread, "%s", instruction->refusal);
}

bool emu_instruction_is_refused(const struct instruction *instruction)
{
    return instruction->run == run_refused;
}

static void refuse(struct instruction *instruction, const char *refusal)
{
    instruction->run = run_refused;
    instruction->refusal = refusal;
}

/* NULL for an instruction that is not emulated. */
static instruction_decoder *find_decoder(const struct decoded *decoded)
{
    if (decoded->opcode->kind == ISA_BARRIER)
        return emu_decode_barrier;
    if (decoded->opcode->traits & ISA_MATRIX)
        return emu_decode_matrix;
    if (strcmp(decoded->name, "send") == 0 || strcmp(decoded->name, "sends") == 0)
        return emu_decode_send;
    if (decoded->opcode->kind == ISA_BRANCH)
        return emu_branch_knows(decoded) ? emu_decode_branch : NULL;
    return emu_lower_knows(decoded) ? emu_decode_arithmetic : NULL;
}

static void note_writes(const struct isa_instruction *parsed, uint32_t grf_size, bool *lines)
{
    const struct isa_operand *destination = isa_find_operand(parsed, ROLE_DESTINATION);
    if (destination && destination->kind == OPERAND_INDIRECT)
        memset(lines, true, GRF_LINES);
    if (!destination || destination->kind != OPERAND_REGISTER || destination->file != ISA_GRF)
        return;
    struct isa_access write = isa_operand_access(parsed, destination, grf_size);
    size_t elements = write.count ? isa_region_element(write.region, write.count - 1) + 1 : 0;
    size_t end = write.offset + elements * write.size;
    for (size_t line = write.offset / GRF_LINE_SIZE; line * GRF_LINE_SIZE < end && line < GRF_LINES;
         line++)
        lines[line] = true;
}

static void decode(struct emu_program *program, struct instruction *instruction)
{
    struct isa_instruction parsed;
    isa_parse(&parsed, instruction->text);
    struct decoded *decoded = instruction->decoded;
    struct error error;
    bool resolved = emu_resolve_operands(decoded, &parsed, program->gpu->grf_size, &error);
    instruction->channels = decoded->channels;
    instruction_decoder *decoder = find_decoder(decoded);
    if (!decoder)
        refuse(instruction,
               arena_printf(&program->arena, "unknown instruction %s%s%s", decoded->name,
                            decoded->function[0] ? "." : "", decoded->function));
    else if (!resolved || !decoder(program, instruction, &error))
        refuse(instruction,
               arena_printf(&program->arena, "%s in %s", error.message, instruction->text));
    else
        note_writes(&parsed, program->gpu->grf_size, program->is_written);
    program->has_barrier |= decoder == emu_decode_barrier || strcmp(decoded->name, "dpasw") == 0;
}

void emu_list_grf_ranges(const bool *lines, struct grf_range *ranges)
{
    *ranges = (struct grf_range){0};
    for (size_t line = 0; line < GRF_LINES; line++) {
        if (lines[line] && ranges->size == 0)
            ranges->offset = line * GRF_LINE_SIZE;
        ranges->size += lines[line] * GRF_LINE_SIZE;
        if (lines[line] && !lines[line + 1])
            *++ranges = (struct grf_range){0};
    }
}

/* Does not count it. */
static struct instruction *add_instruction(struct emu_program *program, uint32_t offset)
{
    size_t index = program->instruction_count;
    program->instructions[index] =
        (struct instruction){.offset = offset, .decoded = &program->decoded[index]};
    return &program->instructions[index];
}

static bool disassemble(struct emu_program *program, const uint8_t *code, struct error *error)
{
    size_t slots = (program->size + EMU_CODE_ALIGNMENT - 1) / EMU_CODE_ALIGNMENT;
    struct listing listing = {program->gpu, code, program->size, calloc(slots + 1, sizeof(char *)),
                              &program->arena};
    bool ok = listing.texts ? emu_disassemble(&listing, error) : error_no_memory(error);
    for (size_t slot = 0; ok && slot < slots; slot++) {
        if (!listing.texts[slot])
            continue;
        struct instruction *instruction = add_instruction(program, slot * EMU_CODE_ALIGNMENT);
        program->instruction_count++;
        instruction->text = listing.texts[slot];
        program->by_offset[slot] = instruction;
    }
    free(listing.texts);
    return ok;
}

static bool build(struct emu_program *program, const uint8_t *code, struct error *error)
{
    size_t slots = program->size / EMU_CODE_ALIGNMENT + 2;
    program->instructions =
        aligned_alloc(_Alignof(struct instruction), slots * sizeof *program->instructions);
    program->decoded = calloc(slots, sizeof *program->decoded);
    program->by_offset = calloc(slots, sizeof *program->by_offset);
    program->constants = aligned_alloc(_Alignof(struct constants), sizeof *program->constants);
    if (!program->instructions || !program->decoded || !program->by_offset || !program->constants)
        return error_no_memory(error);
    program->constants->used = 0;
    if (!disassemble(program, code, error))
        return false;
    refuse(add_instruction(program, program->size), "the thread ran past the end of its code");
    for (size_t i = 0; i < program->instruction_count; i++)
        decode(program, &program->instructions[i]);
    emu_program_make_blocks(program);
    emu_program_translate(program);
    emu_list_grf_ranges(program->is_written, program->written);
    emu_list_grf_ranges(program->is_written, program->exposed);
    return !program->arena.failed || error_no_memory(error);
}

struct emu_program *emu_program_create(const struct gpu *gpu, const uint8_t *code, size_t size,
                                       uint64_t address, struct error *error)
{
    if (size > CODE_SIZE_LIMIT || address > UINT32_MAX - size) {
        error_format(error, "a kernel's code must be at most %zu MiB and lie below 4 GiB",
                     CODE_SIZE_LIMIT >> 20);
        return NULL;
    }
    struct emu_program *program = malloc(sizeof *program);
    if (!program) {
        error_no_memory(error);
        return NULL;
    }
    *program = (struct emu_program){.gpu = gpu, .address = address, .size = size};
    if (!build(program, code, error)) {
        emu_program_destroy(program);
        return NULL;
    }
    return program;
}

void emu_program_destroy(struct emu_program *program)
{
    if (!program)
        return;
    x86_unmap(&program->host_code);
    arena_deinit(&program->arena);
    free(program->constants);
    free(program->by_offset);
    free(program->decoded);
    free(program->instructions);
    free(program);
}

struct instruction *emu_program_at(const struct emu_program *program, uint32_t offset)
{
    if (offset >= program->size || offset % EMU_CODE_ALIGNMENT != 0)
        return NULL;
    return program->by_offset[offset / EMU_CODE_ALIGNMENT];
}

const char *emu_program_text(const struct emu_program *program, uint32_t offset)
{
    const struct instruction *instruction = emu_program_at(program, offset);
    return instruction ? instruction->text : NULL;
}
