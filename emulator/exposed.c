/* Finds the registers that a thread may read before it has written them: its upward-exposed uses.
 * Only those need to be cleared when it starts, which for a short kernel is half its time.
 *
 * A write under a mask defines a byte for one lane. The mask is the same throughout a basic block,
 * so that lane may read it there. Beyond its block, only what the entry block defines is trusted:
 * all lanes are enabled in that one, and every path begins with it. */
#include <stdlib.h>
#include <string.h>

#include "emulator/program.h"

#define GRF_BYTES (MAX_GRF_COUNT * MAX_GRF_SIZE)
/* Beside the lanes' own numbers. */
#define ALL_LANES_AT_ONCE EMU_MAX_LANES
#define ENTRY_BLOCK 1

struct scan {
    const struct emu_program *program;
    unsigned simd_width;
    /* Counted from ENTRY_BLOCK. */
    uint32_t block;
    /* For each byte: the block that wrote it last, or 0, and for which lane. */
    uint32_t blocks[GRF_BYTES];
    uint8_t lanes[GRF_BYTES];
    bool exposed[GRF_LINES + 1];
};

/* `count` elements, from an offset in the GRFs. */
struct use {
    size_t offset, size;
    unsigned count;
    struct isa_region region;
    /* NULL if the elements do not belong to channels. */
    const struct isa_channels *channels;
};

static bool is_defined_for_ever(const struct scan *scan, size_t byte)
{
    return scan->blocks[byte] == ENTRY_BLOCK && scan->lanes[byte] == ALL_LANES_AT_ONCE;
}

static void note_byte(struct scan *scan, size_t byte, unsigned lane, bool is_write)
{
    bool is_defined = scan->blocks[byte] == scan->block &&
                      (scan->lanes[byte] == lane || scan->lanes[byte] == ALL_LANES_AT_ONCE);
    if (is_defined || is_defined_for_ever(scan, byte))
        return;
    if (!is_write) {
        scan->exposed[byte / GRF_LINE_SIZE] = true;
        return;
    }
    scan->blocks[byte] = scan->block;
    scan->lanes[byte] =
        scan->block == ENTRY_BLOCK && lane < scan->simd_width ? ALL_LANES_AT_ONCE : lane;
}

static void note(struct scan *scan, struct use use, bool is_write)
{
    for (unsigned i = 0; i < use.count; i++) {
        bool is_lanes = use.channels && !use.channels->unmasked;
        size_t start = use.offset + isa_region_element(use.region, i) * use.size;
        for (size_t byte = start; byte < start + use.size && byte < GRF_BYTES; byte++)
            note_byte(scan, byte, is_lanes ? use.channels->first + i : ALL_LANES_AT_ONCE, is_write);
    }
}

static void note_slots(struct scan *scan, const struct isa_channels *channels, uint16_t place,
                       unsigned size, bool is_write)
{
    note(scan,
         (struct use){place - REGISTER_OFFSET(grf), size, channels->count, {1, 1, 0}, channels},
         is_write);
}

/* False unless each channel has its own address and data. */
static bool scan_message(struct scan *scan, const struct instruction *send)
{
    const struct message *message = send->send.message;
    if (!message || !send->send.access || message->is_block)
        return false;
    const struct isa_channels *channels = &send->channels;
    bool loads = message->action == MESSAGE_LOAD;
    unsigned parts = message->action == MESSAGE_ATOMIC
                         ? atomic_operand_count(message->atomic)
                         : (unsigned)__builtin_popcount(message->components);
    if (message->address_size)
        note_slots(scan, channels, message->addresses, message->address_size, false);
    for (unsigned i = 0; i < parts && !(loads && channels->predicate != PREDICATE_NONE); i++)
        note_slots(scan, channels, (loads ? message->result : message->data) + i * message->pitch,
                   message->slot_size, loads);
    return true;
}

/* Whether every channel that no branch has masked off writes the destination. */
static bool defines(const struct instruction *instruction)
{
    const struct decoded *decoded = instruction->decoded;
    return instruction->block_length && strcmp(decoded->name, "smov") != 0 &&
           (decoded->channels.predicate == PREDICATE_NONE || strcmp(decoded->name, "sel") == 0);
}

static void scan_operands(struct scan *scan, const struct instruction *instruction)
{
    struct isa_instruction parsed;
    isa_parse(&parsed, instruction->text);
    /* The destination is first, and is written last. */
    for (unsigned i = parsed.operand_count; i-- > 0;) {
        const struct isa_operand *operand = &parsed.operands[i];
        bool is_write = operand->role == ROLE_DESTINATION;
        if (!is_write &&
            (operand->kind == OPERAND_INDIRECT || operand->kind == OPERAND_INDIRECT_ROWS))
            memset(scan->exposed, true, GRF_LINES);
        if (operand->kind != OPERAND_REGISTER || operand->file != ISA_GRF ||
            (is_write && !defines(instruction)))
            continue;
        struct isa_access access =
            isa_operand_access(&parsed, operand, scan->program->gpu->grf_size);
        if (!is_write || access.is_per_channel)
            note(scan,
                 (struct use){access.offset, access.size, access.count, access.region,
                              access.is_per_channel ? &instruction->channels : NULL},
                 is_write);
    }
}

/* Its target may be in the middle of what seems to be one block. */
static bool jumps_anywhere(const struct instruction *instruction)
{
    return instruction->decoded->opcode->kind == ISA_BRANCH &&
           instruction->branch.rule == BRANCH_JUMP && !instruction->branch.uip;
}

static void scan_code(struct scan *scan, const struct instruction *entry)
{
    const struct emu_program *program = scan->program;
    size_t first = entry - program->instructions;
    scan->block = ENTRY_BLOCK;
    for (size_t i = 0; i < program->instruction_count; i++) {
        size_t index = (first + i) % program->instruction_count;
        const struct instruction *at = &program->instructions[index];
        scan->block += i > 0 && (index == 0 || at->is_join_point || at[-1].decoded->ends_thread);
        if (jumps_anywhere(at))
            memset(scan->exposed, true, GRF_LINES);
        if (at->decoded->opcode->kind != ISA_SEND || !scan_message(scan, at))
            scan_operands(scan, at);
    }
}

void emu_program_set_entry(struct emu_program *program, uint32_t entry, unsigned simd_width)
{
    const struct instruction *first = emu_program_at(program, entry);
    struct scan *scan = first ? calloc(1, sizeof *scan) : NULL;
    if (!scan)
        return;
    scan->program = program;
    scan->simd_width = simd_width;
    scan_code(scan, first);
    for (size_t line = 0; line < GRF_LINES; line++)
        scan->exposed[line] &= program->is_written[line];
    emu_list_grf_ranges(scan->exposed, program->exposed);
    free(scan);
}
