/* Only a few fields are decoded, which lie in the same bits from Xe-HP to Xe2. That spares the GDB
 * plugin a dependency on Intel's disassembler. */
#include "dwarf/read/frame-scan.h"

enum {
    OPCODE_ILLEGAL = 0x00,
    OPCODE_CALLA = 0x2b,
    OPCODE_CALL = 0x2c,
    OPCODE_RET = 0x2d,
    OPCODE_SEND = 0x31,
    OPCODE_MOV = 0x61,
    TYPE_UD = 2,
    COMPACTED_SIZE = 8,
};

struct operand {
    bool is_grf;
    /* `part` counts thirty-seconds of the register. */
    uint8_t reg, part;
};

static unsigned opcode(const uint8_t *instruction)
{
    return instruction[0] & 0x7f;
}

static bool is_compacted(const uint8_t *instruction)
{
    return instruction[3] & 0x20;
}

static struct operand operand_at(const uint8_t *bytes)
{
    return (struct operand){.is_grf = bytes[0] & 4, .reg = bytes[1], .part = bytes[0] >> 3};
}

static struct operand destination(const uint8_t *instruction)
{
    struct operand operand = operand_at(instruction + 6);
    /* A message fills whole registers, and uses those bits otherwise. */
    if (opcode(instruction) == OPCODE_SEND)
        operand.part = 0;
    return operand;
}

static struct operand first_source(const uint8_t *instruction)
{
    return operand_at(instruction + 8);
}

int frame_scan_call_link(const uint8_t instruction[INSTRUCTION_SIZE])
{
    bool is_call = opcode(instruction) == OPCODE_CALL || opcode(instruction) == OPCODE_CALLA;
    struct operand link = destination(instruction);
    return is_call && !is_compacted(instruction) && link.is_grf ? link.reg : -1;
}

/* The last register, or the last but two, of 128 or of 256. */
static bool may_be_descriptor(uint8_t reg)
{
    return (reg & 0x7d) == 0x7d;
}

uint32_t frame_scan_far_link(const uint8_t *code, size_t size)
{
    for (size_t at = 0; at + INSTRUCTION_SIZE <= size;
         at += is_compacted(code + at) ? INSTRUCTION_SIZE / 2 : INSTRUCTION_SIZE) {
        int link = opcode(code + at) == OPCODE_CALLA ? frame_scan_call_link(code + at) : -1;
        if (link >= 0 && may_be_descriptor((uint8_t)link))
            return (uint32_t)link;
    }
    return 0;
}

/* "mov r127.3:ud r127.2:ud", for registers of either size. */
static bool sets_frame_pointer(const uint8_t *instruction)
{
    struct operand to = destination(instruction), from = first_source(instruction);
    return opcode(instruction) == OPCODE_MOV && (instruction[4] >> 4) == TYPE_UD && to.is_grf &&
           from.is_grf && to.reg == from.reg && may_be_descriptor(to.reg) &&
           ((to.part == 12 && from.part == 8) || (to.part == 6 && from.part == 4));
}

/* `scan->size` is past the instruction. */
static void take_instruction(struct frame_scan *scan, const uint8_t *instruction)
{
    struct operand written = destination(instruction);
    if (opcode(instruction) == OPCODE_RET) {
        struct operand link = first_source(instruction);
        scan->outcome = link.is_grf ? SCAN_RETURNS : SCAN_NOT_CODE;
        scan->link = link.reg;
        scan->link_part = link.part;
    } else if (opcode(instruction) == OPCODE_SEND && instruction[4] & 4) {
        scan->outcome = SCAN_ENDS_THREAD;
    } else if (!scan->frame_begin && sets_frame_pointer(instruction)) {
        scan->frame_begin = scan->size;
    } else if (written.is_grf && written.part == 0 && frame_scan_call_link(instruction) < 0) {
        scan->last_write[written.reg] = scan->size;
    }
}

/* A compacted instruction names whole registers only, the rest being indices into tables. But the
 * descriptor is always restored from the last register that a callee may overwrite. From Xe-HPC on
 * the destination is in another byte. */
static void take_compacted(struct frame_scan *scan, const uint8_t *instruction)
{
    uint8_t written = instruction[may_be_descriptor(instruction[4]) ? 4 : 2];
    if (opcode(instruction) == OPCODE_MOV && may_be_descriptor(written) &&
        instruction[5] + 1U == frame_scan_first_kept(written))
        scan->last_write[written] = scan->size;
}

uint32_t frame_scan_first_kept(uint32_t link)
{
    /* Half of those that are not reserved. */
    return ((link | 3) + 1 - 8) / 2;
}

void frame_scan_code(struct frame_scan *scan, const uint8_t *code, size_t size)
{
    while (scan->outcome == SCAN_UNFINISHED && size >= COMPACTED_SIZE) {
        size_t length = is_compacted(code) ? COMPACTED_SIZE : INSTRUCTION_SIZE;
        if (length > size)
            return;
        scan->size += length;
        if (opcode(code) == OPCODE_ILLEGAL)
            scan->outcome = SCAN_NOT_CODE;
        else if (length == INSTRUCTION_SIZE)
            take_instruction(scan, code);
        else
            take_compacted(scan, code);
        code += length;
        size -= length;
    }
}

uint32_t frame_scan_link_offset(const struct frame_scan *scan, uint32_t grf_size)
{
    return scan->link_part * grf_size / 32;
}
