/* A parsed instruction in the form that the emulator keeps: small, with each register resolved to
 * its offset in struct registers. */
#ifndef EMULATOR_DECODED_H
#define EMULATOR_DECODED_H

#include "base/error.h"
#include "emulator/registers.h"
#include "isa/access.h"

#define MAX_OPERANDS 5

struct operand {
    enum isa_operand_kind kind;
    /* TYPE_UD if the text gives none. For a vector immediate, that of its elements. */
    enum isa_type type;
    struct isa_region region;
    bool negate, absolute, saturate;
    /* Of a message's second payload, in registers. */
    uint8_t length;
    /* In struct registers: the first element, or the address register. */
    int16_t offset;
    /* The bytes of an operand of dpas. */
    uint16_t matrix_size;
    /* An immediate, extended to 64 bits, or the bytes to add to an address register. */
    uint64_t value;
};

struct decoded {
    struct isa_channels channels;
    const struct isa_opcode *opcode;
    /* "math" and "sqt" for math.sqt. */
    char name[16], function[16];
    enum isa_condition condition;
    /* The options EOT and AccWrEn. */
    bool ends_thread, writes_accumulator;
    /* Of dpas and dpasw. */
    struct isa_matrix matrix;
    unsigned operand_count;
    /* The destination is first, if there is one. */
    struct operand operands[MAX_OPERANDS];
};

/* Fails on a word that cannot be emulated, but fills in the opcode and the names even then. */
bool emu_resolve_operands(struct decoded *decoded, const struct isa_instruction *parsed,
                          uint32_t grf_size, struct error *error);

/* The bytes from an operand's first element to the end of its last. */
int emu_operand_span(const struct operand *operand, unsigned channel_count);

static inline bool emu_operand_is_indirect(const struct operand *operand)
{
    return operand->kind == OPERAND_INDIRECT || operand->kind == OPERAND_INDIRECT_ROWS;
}

/* In struct registers: a channel's address register, for an indirect operand; and its element, or 0
 * if the operand is not in registers. */
size_t emu_operand_address_register(const struct decoded *decoded, const struct operand *operand,
                                    unsigned channel);
size_t emu_operand_place(const struct registers *registers, const struct decoded *decoded,
                         const struct operand *operand, unsigned channel);

/* ---- Which channels are enabled ---- */

/* Each group of a flag register's bits becomes all ones if any of them is set. */
static inline uint32_t any_in_groups(uint32_t flag, unsigned group_size)
{
    uint32_t result = 0;
    for (unsigned first = 0; first < 32; first += group_size)
        if (flag & low_bits(group_size) << first)
            result |= low_bits(group_size) << first;
    return result;
}

/* The channels whose predicate holds; bit 0 is the instruction's first. */
static inline uint32_t predicate_of(const struct registers *registers,
                                    const struct isa_channels *channels)
{
    uint32_t all = low_bits(channels->count);
    if (channels->predicate == PREDICATE_NONE)
        return all;
    uint32_t flag = registers->flags[channels->flag];
    if (channels->predicate == PREDICATE_EACH && !channels->group_size)
        return (flag >> channels->flag_bit ^ -(uint32_t)channels->inverted) & all;
    if (channels->predicate == PREDICATE_EITHER)
        flag = registers->flags[0] | registers->flags[1];
    else if (channels->predicate == PREDICATE_BOTH)
        flag = registers->flags[0] & registers->flags[1];
    else if (channels->group_size)
        flag = channels->predicate == PREDICATE_ANY ? any_in_groups(flag, channels->group_size)
                                                    : ~any_in_groups(~flag, channels->group_size);
    uint32_t bits = flag >> channels->flag_bit & all;
    if ((channels->predicate == PREDICATE_ANY || channels->predicate == PREDICATE_ALL) &&
        !channels->group_size)
        bits = (channels->predicate == PREDICATE_ANY ? bits != 0 : bits == all) ? all : 0;
    return channels->inverted ? bits ^ all : bits;
}

/* The channels that no branch has masked off, in the same form. */
static inline uint32_t unmasked_channels(const struct registers *registers,
                                         const struct isa_channels *channels)
{
    uint32_t all = low_bits(channels->count);
    return channels->unmasked ? all : registers->active >> channels->first & all;
}

#endif
