/* The one parser of instruction text, for libiga's disassembly and IGC's `.asm` listings alike.
 * instruction.c describes the syntax, and access.h says what a parsed instruction reads and
 * writes. */
#ifndef ISA_INSTRUCTION_H
#define ISA_INSTRUCTION_H

#include <stddef.h>

#include "isa/opcode.h"
#include "isa/type.h"

#define ISA_MAX_CHANNELS 32
#define ISA_MAX_OPERANDS 6
#define ISA_MAX_OPTIONS 8

/* A part of the instruction's text. */
struct isa_text {
    const char *begin, *end;
};

enum __attribute__((packed)) isa_predicate {
    PREDICATE_NONE,
    PREDICATE_EACH,
    PREDICATE_ANY,
    PREDICATE_ALL,
    /* The channel's bit in either of f0 and f1, or in both. */
    PREDICATE_EITHER,
    PREDICATE_BOTH,
};

/* The execution size and channel offset, and what switches channels off. */
struct isa_channels {
    /* At least one, and all below ISA_MAX_CHANNELS. */
    uint8_t count, first;
    /* (W): branches do not mask it. */
    bool unmasked;
    bool inverted;
    enum isa_predicate predicate;
    /* PREDICATE_ANY and PREDICATE_ALL test aligned groups of this many flag bits, or if it is 0
     * those of all the channels. */
    uint8_t group_size;
    /* The flag register, and the bit in it that belongs to the first channel. The predicate and
     * the condition modifier share them. */
    uint8_t flag, flag_bit;
};

enum __attribute__((packed)) isa_condition {
    CONDITION_NONE,
    CONDITION_EQ,
    CONDITION_NE,
    CONDITION_LT,
    CONDITION_LE,
    CONDITION_GT,
    CONDITION_GE,
    /* The exact result does not fit the destination. */
    CONDITION_OVERFLOW,
    /* The first instruction of a division or root has already given the result. */
    CONDITION_EARLY_OUT,
    CONDITION_UNORDERED,
};

enum __attribute__((packed)) isa_file {
    ISA_GRF,
    ISA_ACCUMULATORS,
    ISA_ADDRESS,
    ISA_FLAGS,
    ISA_CONTROL,
    ISA_STATE,
    ISA_NOTIFICATION,
    ISA_TIMER,
    ISA_MESSAGE_CONTROL,
    ISA_CHANNEL_ENABLE,
    ISA_FILE_COUNT,
};

enum __attribute__((packed)) isa_operand_kind {
    /* `null`, or the list of scoreboard tokens that a sync waits for. */
    OPERAND_NULL,
    OPERAND_REGISTER,
    /* In the GRF, at the address that the operand's register holds. */
    OPERAND_INDIRECT,
    /* The same, with the next address register for each row of the region. */
    OPERAND_INDIRECT_ROWS,
    OPERAND_IMMEDIATE,
    /* A vector immediate. */
    OPERAND_PACKED,
    OPERAND_IP,
    /* A label, or a word that is not understood. Only its role and its word are set. */
    OPERAND_SYMBOL,
};

enum __attribute__((packed)) isa_role {
    ROLE_SOURCE,
    ROLE_DESTINATION,
    /* The payloads of a message: the first has its addresses or its header. */
    ROLE_ADDRESSES,
    ROLE_DATA,
    /* The last two operands of a send: the extended descriptor, then the descriptor. */
    ROLE_DESCRIPTOR,
    /* What stands in the brackets of `bti[2]`, `ss[a0.2]` or `bss[a0.0]`. */
    ROLE_SURFACE,
};

/* Channel i is element i / width * vertical + i % width * horizontal. The width is not 0. */
struct isa_region {
    uint8_t vertical, width, horizontal;
};

struct isa_operand {
    /* All of it, and the register in it, such as "r41.0". */
    struct isa_text word, name;
    /* An immediate, extended to 64 bits as its type says. Beside a register: the bytes added to an
     * address, or the bits of a descriptor that are not in the register. */
    uint64_t value;
    enum isa_operand_kind kind;
    enum isa_role role;
    /* TYPE_NONE if the text gives none, as for most operands of messages and branches. */
    enum isa_type type;
    enum isa_file file;
    uint16_t number;
    uint8_t subregister;
    /* Of a payload, in registers: the 2 of `r12:2`. */
    uint8_t length;
    struct isa_region region;
    bool has_subregister, has_length, negate, absolute, saturate;
};

struct isa_instruction {
    const struct isa_opcode *opcode;
    /* "math" and "sqt" for math.sqt. */
    struct isa_text mnemonic, function;
    struct isa_channels channels;
    enum isa_condition condition;
    /* The options EOT and AccWrEn. */
    bool ends_thread, writes_accumulator;
    /* The first predicate, execution size or condition modifier that is not understood, or the
     * first operand too many; null if there is none. It is otherwise left out. */
    const char *bad_word;
    unsigned operand_count, option_count;
    /* The destination is first, if there is one. */
    struct isa_operand operands[ISA_MAX_OPERANDS];
    /* Those in braces that change no result, such as "I@1" and "$3.dst", but for compaction. */
    struct isa_text options[ISA_MAX_OPTIONS];
};

/* Takes any text, up to its NUL or its comment. The result points into it. */
void isa_parse(struct isa_instruction *instruction, const char *text);

/* In place, leaves one space between words and none around them. Returns `text`. */
char *isa_squeeze(char *text);

/* The first operand with that role, or null. */
const struct isa_operand *isa_find_operand(const struct isa_instruction *instruction,
                                           enum isa_role role);
/* The operand that says where the lanes that branch go, or null. */
const struct isa_operand *isa_branch_target(const struct isa_instruction *instruction);

/* Where an operand's register and subregister are, in bytes from the start of their file. */
uint32_t isa_operand_offset(const struct isa_operand *operand, uint32_t grf_size);
uint32_t isa_register_size(enum isa_file file, uint32_t grf_size);

bool isa_text_is(struct isa_text text, const char *string);
/* Cuts the text short if it does not fit. */
void isa_text_copy(char *copy, size_t capacity, struct isa_text text);

static inline unsigned isa_region_element(struct isa_region region, unsigned channel)
{
    return channel / region.width * region.vertical + channel % region.width * region.horizontal;
}

/* The distance in elements from each of that many channels to the next, or -1 if it varies. */
static inline int isa_region_stride(struct isa_region region, unsigned count)
{
    if (region.width == 1)
        return region.vertical;
    bool is_even = region.width >= count || region.vertical == region.width * region.horizontal;
    return is_even ? region.horizontal : -1;
}

#endif
