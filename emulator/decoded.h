/* A parsed instruction in the form that the emulator keeps: small, with each register resolved to
 * its offset in struct registers. */
#ifndef EMULATOR_DECODED_H
#define EMULATOR_DECODED_H

#include "emulator/channels.h"
#include "emulator/emulator.h"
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
    unsigned operand_count;
    /* The destination is first, if there is one. */
    struct operand operands[MAX_OPERANDS];
};

/* Fails on a word that cannot be emulated, but fills in the opcode and the names even then. */
bool emu_resolve_operands(struct decoded *decoded, const struct isa_instruction *parsed,
                          uint32_t grf_size, struct error *error);

/* The bytes from an operand's first element to the end of its last. */
int emu_operand_span(const struct operand *operand, unsigned channel_count);

#endif
